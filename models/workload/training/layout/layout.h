/* A layout: how a transformer is divided over the ranks, and which ranks form its groups.
 *
 * The ranks of one pipeline stage are numbered twice, as in Megatron. For attention and the dense
 * MLPs the order is tensor, context, data. For the routed experts the same ranks are grouped again
 * as expert tensor, expert, and the experts' own replicas. */
#pragma once

#include "models/workload/training/model/shape.h"

typedef struct fc_pipeline_schedule fc_pipeline_schedule;

/* The key table in layout.c explains the fields. */
typedef struct {
    int tensor, context, pipeline, data, expert, expert_tensor; /* the ranks along each axis */
    int interleave;
    const fc_pipeline_schedule *schedule;
    bool pipeline_is_inner; /* stages lie closer together than replicas */
    bool splits_evenly;
    int zero;
    bool calls_per_tensor;
    int micro_batch, micro_batches; /* the samples in one, and how many a replica has in a step */
    enum { FC_RECOMPUTE_NONE, FC_RECOMPUTE_SELECTIVE, FC_RECOMPUTE_FULL } recompute;
    bool sequence_parallel, flash_attention, fused_loss, overlaps_tensor, overlaps_experts;
    bool dispatches_by_node;
    int local_expert_ranks; /* those of an expert group that share a scale-up domain */
    double expert_spread;
} fc_parallelism;

extern const fc_key_table fc_layout_keys;

/* Reads and checks a layout of `workers` ranks. `own_keys` are those of `keys` that the user
 * wrote. It leaves `micro_batches` and `local_expert_ranks` to the caller. */
void fc_parallelism_read(fc_diagnostics *diagnostics, const fc_value *keys,
                         const fc_value *own_keys, const fc_shape *shape, int sequence, int workers,
                         fc_parallelism *layout);

/* Such as "tp8 cp2 pp16x8 dp4 zero1". The caller frees it. */
char *fc_parallelism_name(const fc_parallelism *layout);

/* The kinds of group that make collective calls. */
typedef enum {
    FC_TENSOR_GROUP,
    FC_CONTEXT_GROUP,
    FC_REPLICA_GROUP, /* ranks that hold the same dense parameters: context and data together */
    FC_EXPERT_TENSOR_GROUP,
    FC_EXPERT_GROUP,
    FC_EXPERT_NODE_GROUP, /* the part of an expert group in one scale-up domain */
    FC_EXPERT_RAIL_GROUP, /* one rank of an expert group in each of its domains */
    FC_EXPERT_REPLICA_GROUP,
    FC_GROUP_KIND_COUNT
} fc_group_kind;

/* A group's members are `stride` apart among the ranks of their stage. */
typedef struct {
    int size, stride;
} fc_axis;

fc_axis fc_axis_of(const fc_parallelism *layout, fc_group_kind kind);

static inline int fc_stage_ranks(const fc_parallelism *layout)
{
    return layout->tensor * layout->context * layout->data;
}

/* From a worker to its counterpart on the next stage. */
static inline int fc_pipeline_stride(const fc_parallelism *layout)
{
    return layout->pipeline_is_inner ? layout->tensor * layout->context : fc_stage_ranks(layout);
}

/* The worker that is number `index` among the ranks of a stage. */
static inline int fc_worker_of(const fc_parallelism *layout, int stage, int index)
{
    int stride = fc_pipeline_stride(layout);
    return index % stride + stride * (stage + layout->pipeline * (index / stride));
}
