/* Ring reduce-scatter: each block goes round the ring collecting its sum, and ends at its owner.
 * Suits large blocks. */
#include "models/collective/patterns.h"

static bool ring_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int ranks = call->ranks;
    if (step >= ranks - 1)
        return false;
    fc_step_send(out, fc_wrap(rank + 1, ranks), fc_block(call, rank - step - 1));
    fc_step_reduce(out, fc_wrap(rank - 1, ranks), fc_block(call, rank - step - 2));
    out->alike = call->starts ? 0 : ranks - 2 - step;
    return true;
}

const fc_algorithm fc_reduce_scatter_ring = {
    .collective = FC_REDUCE_SCATTER,
    .name = "ring",
    .openmpi_number = 3,
    .summary = "each block collects its sum round a ring",
    .idea = "Each block goes round the ring to collect its sum, and ends at its owner. It sends "
            "the least possible and only to a neighbour, which suits large blocks, but its steps "
            "grow with the ranks.",
    .cost = "(P-1)(alpha + n beta + n gamma)",
    .exact = "1",
    .step = ring_step,
};
