/* What a rank does in one pass of one micro-batch through one part of a transformer. The simulated
 * step and the estimate of a layout are both made from this. */
#pragma once

#include "models/workload/training/layout/schedule.h"
#include "models/workload/training/transformer/costs.h"

typedef struct {
    const char *collective; /* NULL for no call */
    fc_group_kind group;
    double bytes; /* of all the blocks together */
} fc_group_call;

/* The rank computes, waits for the busiest rank of its expert group, and makes up to two calls at
 * once. It may go on computing beside them, and the interval ends when both have. */
typedef struct {
    double compute_s, wait_s;
    fc_group_call calls[2];
    double beside_s;
    bool routes_tokens; /* its calls take tokens to the experts, or back */
} fc_interval;

enum { FC_MOST_INTERVALS = 24 };

typedef struct {
    fc_interval intervals[FC_MOST_INTERVALS];
    int count;
    double device_s, host_s; /* all its computation, and the time to launch that */
} fc_part_pass;

void fc_part_pass_fill(fc_part_pass *pass, const fc_training *job,
                       const fc_transformer_costs *costs, fc_part_kind part, fc_pass_kind kind);

/* The bytes of the residual stream for a micro-batch, in a whole tensor group. */
static inline double fc_activation_bytes(const fc_training *job)
{
    return fc_micro_batch_tokens(job, &job->parallelism) * job->model.shape.hidden *
           job->value_bytes;
}
