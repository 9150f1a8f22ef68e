/* Ring allgather: each rank passes on the block that it received last.
 * Moves the least data possible, so it suits large blocks.
 * Cost: (P-1)(alpha + n beta). */
#include "models/collective/patterns.h"

static bool ring_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int ranks = call->ranks;
    if (step == ranks - 1)
        return false;
    fc_step_send(out, fc_wrap(rank + 1, ranks), fc_block(call, rank - step));
    fc_step_recv(out, fc_wrap(rank - 1, ranks), fc_block(call, rank - step - 1));
    return true;
}

const fc_algorithm fc_allgather_ring = {
    .collective = FC_ALLGATHER,
    .name = "ring",
    .summary = "each rank passes on the block that it received last",
    .step = ring_step,
};
