/* Ring allreduce: each block goes once round the ring collecting its sum, and once more to reach
 * everyone. Moves the least data possible, so it suits large vectors.
 * Cost: 2(P-1)(alpha + n/P beta) + (P-1)/P n gamma. */
#include "models/collective/patterns.h"

static bool ring_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int ranks = call->ranks;
    if (step == 2 * (int64_t)(ranks - 1))
        return false;
    fc_step_send(out, fc_wrap(rank + 1, ranks), fc_block(call, rank - step));
    fc_step_add(out, step < ranks - 1 ? FC_RECV_AND_REDUCE : FC_RECV, fc_wrap(rank - 1, ranks),
                fc_block(call, rank - step - 1));
    return true;
}

const fc_algorithm fc_allreduce_ring = {
    .collective = FC_ALLREDUCE,
    .name = "ring",
    .summary = "reduce-scatter, then allgather, round a ring",
    .step = ring_step,
};
