/* A pipeline schedule: the order in which each stage runs its passes. A new one is a file in this
 * folder and a row in schedule.c.
 *
 * The model is cut into chunks of consecutive layers, and a pass takes one micro-batch through one
 * chunk. A backward pass may be split: the previous chunk waits only for the gradients of the
 * input, so those of the weights can be left for a time when the stage would idle. */
#pragma once

#include "models/workload/training/layout/layout.h"

typedef enum {
    FC_FORWARD,
    FC_BACKWARD,
    FC_INPUT_GRADIENTS,
    FC_WEIGHT_GRADIENTS,
    FC_PASS_KIND_COUNT
} fc_pass_kind;

/* The micro-batches pass through each chunk in order, so a pass need not name its own. */
typedef struct {
    fc_pass_kind kind;
    int chunk; /* among those of its stage */
    /* This forward pass and the backward pass after it run together: both inputs are received
     * first, and both outputs are sent last. */
    bool is_paired;
} fc_pass;

struct fc_pipeline_schedule {
    const char *name;
    /* Half of the micro-batches enter at the last stage, and go through a second copy of the model
     * in the opposite direction. That copy is each stage's chunk 1. */
    bool runs_both_ways;
    /* Why it cannot run a layout, or NULL. The caller frees the text. */
    char *(*refuse)(const fc_parallelism *layout);
    /* Appends the passes of a stage to an array of fc_pass. */
    void (*order)(const fc_parallelism *layout, int stage, GArray *passes);
    /* The time that a stage idles if all are equal and messages are free. It is given the times of
     * a micro-batch in a whole stage, by fc_pass_kind. */
    double (*bubble_s)(const fc_parallelism *layout, const double *pass_s);
};

extern const fc_pipeline_schedule fc_schedule_1f1b, fc_schedule_zero_bubble, fc_schedule_dualpipe;

/* Space-separated. The caller frees them. */
char *fc_pipeline_schedule_names(void);

/* Reads the key `schedule`. Never NULL. */
const fc_pipeline_schedule *fc_pipeline_schedule_read(fc_diagnostics *diagnostics,
                                                      const fc_value *keys);

/* A new array of fc_pass. */
GArray *fc_stage_passes(const fc_parallelism *layout, int stage);

static inline void fc_pass_append(GArray *passes, fc_pass_kind kind, int chunk, bool is_paired)
{
    g_array_append_vals(passes, &(fc_pass){kind, chunk, is_paired}, 1);
}

/* The copies of the model in one pipeline. */
static inline int fc_model_copies(const fc_parallelism *layout)
{
    return layout->schedule->runs_both_ways ? 2 : 1;
}

static inline int fc_stage_chunks(const fc_parallelism *layout)
{
    return fc_model_copies(layout) * layout->interleave;
}

static inline bool fc_chunk_is_reversed(const fc_parallelism *layout, int chunk)
{
    return layout->schedule->runs_both_ways && chunk == 1;
}

/* The number in the whole model of one of a stage's chunks. */
static inline int fc_chunk_number(const fc_parallelism *layout, int stage, int chunk)
{
    return fc_chunk_is_reversed(layout, chunk) ? layout->pipeline - 1 - stage
                                               : chunk * layout->pipeline + stage;
}
