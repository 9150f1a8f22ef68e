/* What the parts of a transformer cost on one rank: the embedding, the layers and the head. */
#pragma once

#include "models/workload/training/job/job.h"

typedef enum { FC_EMBEDDING, FC_DENSE_LAYER, FC_EXPERT_LAYER, FC_HEAD, FC_PART_COUNT } fc_part_kind;

static inline bool fc_part_is_layer(fc_part_kind kind)
{
    return kind == FC_DENSE_LAYER || kind == FC_EXPERT_LAYER;
}

/* The blocks of a layer. The embedding and the head have only the first. In a layer with experts,
 * FC_MLP is the router and the shared experts. */
typedef enum { FC_PROJECTIONS, FC_SCORES, FC_MLP, FC_EXPERTS, FC_BLOCK_COUNT } fc_block_kind;

/* The device's time for one micro-batch. The backward pass computes the gradients of the block's
 * input, and those of its weights. */
typedef struct {
    double forward_s, input_s, weight_s;
} fc_block_costs;

/* The parameters on one rank, before ZeRO divides them. */
typedef struct {
    double common, of_experts;
    int tensors; /* that the common ones consist of */
} fc_held;

/* The equal calls in which the replicas sum or gather the common parameters. */
static inline int fc_common_calls(const fc_parallelism *layout, fc_held held)
{
    return layout->calls_per_tensor ? held.tensors : 1;
}

typedef struct {
    fc_block_costs blocks[FC_BLOCK_COUNT];
    double launches_s; /* the host's time to launch the kernels of a forward pass */
    fc_held held;
} fc_part_costs;

typedef struct {
    fc_part_costs parts[FC_PART_COUNT];
    double update_s_per_parameter;
} fc_transformer_costs;

/* A backward pass has this many times the kernels of a forward pass. */
enum { FC_BACKWARD_KERNELS = 2 };

/* The tokens of a micro-batch on one rank of a context group. */
static inline double fc_micro_batch_tokens(const fc_training *job, const fc_parallelism *layout)
{
    return (double)job->model.sequence * layout->micro_batch / layout->context;
}

/* The values of one token's keys and values on one rank. A head of theirs is not divided, so a
 * large tensor group holds copies of it. */
static inline double fc_key_value_width(const fc_shape *shape, int tensor)
{
    return MAX((double)shape->kv_heads / tensor, 1) * (shape->head_dim + shape->value_dim);
}

fc_transformer_costs fc_transformer_costs_of(const fc_training *job);

/* A rank's share of the parameters that it holds, once ZeRO divides them among their replicas. */
double fc_sharded_parameters(const fc_parallelism *layout, fc_held held);

/* The parameters whose optimiser state one rank keeps. */
double fc_owned_parameters(const fc_parallelism *layout, fc_held held);

/* The job's `alone_s`. */
double fc_transformer_alone_s(const fc_training *job);

/* The arithmetic of one micro-batch's forward pass through a whole part. */
double fc_part_flops(const fc_training *job, fc_part_kind kind);

/* The time that one device would take for a step's arithmetic at its peak rates, without
 * recomputation. The device must have such rates. */
double fc_transformer_at_peak_s(const fc_training *job);
