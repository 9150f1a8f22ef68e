/* The chunks that a transformer is cut into for its pipeline. */
#pragma once

#include "models/workload/training/transformer/costs.h"

/* A sequence of consecutive parts. */
typedef struct {
    int first_layer;
    int parts;
    int counts[FC_PART_COUNT]; /* of each kind */
} fc_chunk;

/* The model's `pipeline` x `interleave` chunks in order. The caller frees them. */
fc_chunk *fc_chunks_of(const fc_training *job);

fc_part_kind fc_chunk_part(const fc_shape *shape, const fc_chunk *chunk, int index);

/* The parameters of all the parts that a rank of a stage holds. */
fc_held fc_stage_held(const fc_parallelism *layout, const fc_transformer_costs *costs,
                      const fc_chunk *chunks, int stage);
