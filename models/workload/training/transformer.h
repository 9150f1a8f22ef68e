/* The costs of a transformer that is given by its shape. It is a sequence of parts: the embedding,
 * the layers and the head. */
#pragma once

#include "models/workload/training/job.h"

typedef enum { FC_EMBEDDING, FC_LAYER, FC_HEAD, FC_PART_COUNT } fc_part_kind;

/* What a part computes for one micro-batch on one rank, and the parameters that it has there.
 * A layer has two blocks, attention and the MLP. The other parts have one. */
typedef struct {
    int blocks;
    double forward_s[2], backward_s[2];
    double parameters, expert_parameters; /* before ZeRO divides them */
} fc_part_costs;

typedef struct {
    fc_part_costs parts[FC_PART_COUNT];
    double update_s_per_parameter;
} fc_transformer_costs;

/* Reads the layout, which decides the job's number of replicas. */
void fc_parallelism_read(fc_diagnostics *diagnostics, fc_training *job);

fc_transformer_costs fc_transformer_costs_of(const fc_training *job);

/* The job's `alone_s`. */
double fc_transformer_alone_s(const fc_training *job);

/* The arithmetic that a step needs on all ranks together, without recomputation. */
double fc_transformer_flops(const fc_training *job);

/* A chunk is a sequence of consecutive parts, and each stage has `interleave` of them. Chunk c of
 * stage s is number c * pipeline + s in the whole model. */
typedef struct {
    int parts, layers;
    bool has_embedding, has_head;
} fc_chunk;

fc_chunk fc_chunk_of(const fc_training *job, int stage, int chunk);

static inline fc_part_kind fc_chunk_part(fc_chunk chunk, int index)
{
    return chunk.has_embedding && index == 0            ? FC_EMBEDDING
           : chunk.has_head && index == chunk.parts - 1 ? FC_HEAD
                                                        : FC_LAYER;
}

/* The sums of the parameters of a stage's parts. */
fc_part_costs fc_stage_parameters(const fc_training *job, const fc_transformer_costs *costs,
                                  int stage);

/* A rank's share of the parameters that it `held`, once ZeRO divides them among the replicas. */
double fc_sharded_parameters(const fc_parallelism *layout, fc_part_costs held);

/* The parameters whose optimiser state one rank keeps. */
double fc_owned_parameters(const fc_training *job, fc_part_costs held);

/* The forward passes through chunks that a stage makes before its first backward one. */
int fc_stage_warm_up(const fc_parallelism *parallelism, int stage);

/* The memory of the rank that needs most. */
double fc_transformer_memory_bytes(const fc_training *job);

/* The `build` of the transformers' pattern. */
void fc_pipeline_build(const fc_training *job, fc_routine *routine);
