/* The parts of a transformer on one rank: what each computes for one micro-batch, and holds. */
#pragma once

#include "models/workload/training/job.h"

typedef enum { FC_EMBEDDING, FC_LAYER, FC_HEAD, FC_PART_COUNT } fc_part_kind;

/* A layer has two blocks, attention and the MLP, and the other parts one. */
typedef struct {
    int blocks;
    double forward_s[2], backward_s[2];
    double parameters, expert_parameters; /* before ZeRO divides them */
} fc_part_costs;

typedef struct {
    fc_part_costs parts[FC_PART_COUNT];
    double update_s_per_parameter;
} fc_transformer_costs;

fc_transformer_costs fc_transformer_costs_of(const fc_training *job);

/* The step of one worker, if the work of a rank alone divided evenly. */
double fc_transformer_alone_s(const fc_training *job);

/* The arithmetic that a step needs on all ranks together, without recomputation. */
double fc_transformer_flops(const fc_training *job);

/* A chunk is a run of parts. Chunk c of stage s is the model's number c * pipeline + s. */
typedef struct {
    int parts, layers;
    bool embeds, predicts;
} fc_chunk;

fc_chunk fc_chunk_of(const fc_training *job, int stage, int chunk);

static inline fc_part_kind fc_chunk_part(fc_chunk chunk, int index)
{
    return chunk.embeds && index == 0                   ? FC_EMBEDDING
           : chunk.predicts && index == chunk.parts - 1 ? FC_HEAD
                                                        : FC_LAYER;
}

/* The sums of the parameters of a stage's parts. */
fc_part_costs fc_stage_parameters(const fc_training *job, const fc_transformer_costs *costs,
                                  int stage);

/* The parameters whose optimiser state one rank keeps. */
double fc_owned_parameters(const fc_training *job, fc_part_costs held);

/* The forward passes through chunks that a stage makes before its first backward one. */
int fc_stage_warm_up(const fc_parallelism *parallelism, int stage);

/* The most that any rank needs. */
double fc_transformer_memory_bytes(const fc_training *job);

/* The pattern's `build`. */
void fc_pipeline_build(const fc_training *job, fc_routine *routine);
