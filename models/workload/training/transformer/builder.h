/* The state while the tracks of a transformer's step are built, and what its files share.
 *
 *     pipeline.c  the groups of ranks, and each stage's schedule, messages and update
 *     pass.c      the tasks of one pass through a chunk, or of a pair of passes */
#pragma once

#include "models/workload/training/transformer/layer.h"
#include "models/workload/training/transformer/rounds.h"
#include "models/workload/training/transformer/stages.h"

typedef struct {
    const fc_training *job;
    const fc_parallelism *layout; /* with only the micro-batches that are simulated */
    fc_rounds rounds;
    fc_routine *routine;
    fc_transformer_costs costs;
    fc_chunk *chunks;
    fc_part_pass part_passes[FC_PART_COUNT][FC_PASS_KIND_COUNT];
    fc_call_site
        *sites[FC_PART_COUNT][FC_PASS_KIND_COUNT][FC_MOST_INTERVALS][2]; /* of their calls */
    const fc_grouping *groupings[FC_GROUP_KIND_COUNT];
    const fc_grouping *ends; /* pairs of the first and last stage; NULL without a tied embedding */
    double launch_s;         /* of a send to another stage */

    /* The stage that is being built, and its tracks. Without overlap, `gradients` is the main one.
     */
    int stage;
    fc_track *main, *gradients;
    fc_track *beside;  /* the calls of a layer that overlap its own computation */
    fc_track *routing; /* the all-to-alls that overlap another pass */
    fc_track *host;    /* launches the kernels */
} fc_step_builder;

/* NULL where there is nothing to send. */
fc_call_site *fc_builder_site(const fc_step_builder *builder, const fc_grouping *grouping,
                              const char *collective, double bytes, const fc_value *choices);

/* Adds a collective among the ranks that hold the same parameters. It starts once the main track
 * has got this far. */
void fc_builder_call_replicas(const fc_step_builder *builder, fc_track *track,
                              const char *collective, fc_held held, int bytes_each);

void fc_builder_sum_gradients(const fc_step_builder *builder, fc_held held);

/* A pass that a stage is to run. */
typedef struct {
    const fc_chunk *chunk;
    fc_pass_kind kind;
    bool sums_gradients; /* of each part, as it has them */
} fc_chunk_pass;

/* Adds one pass or, with a `count` of 2, a pair. */
void fc_builder_run(const fc_step_builder *builder, const fc_chunk_pass *passes, int count);

static inline void fc_call_if_any(fc_track *track, fc_call_site *site)
{
    if (site)
        fc_track_call(track, site, FC_COMMUNICATING);
}

/* The `build` of the transformers' pattern. */
void fc_pipeline_build(const fc_training *job, fc_routine *routine);
