/* Linear gather: every rank sends its block straight to the root, which posts all its receives at
 * once. No block travels twice, so it suits large blocks.
 * Cost: alpha + (P-1) n beta. */
#include "models/collective/patterns.h"

static bool linear_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    if (step > 0)
        return false;
    if (rank != call->root)
        fc_step_send(out, call->root, fc_block(call, rank));
    for (int peer = 0; rank == call->root && peer < call->ranks; peer++)
        if (peer != rank)
            fc_step_recv(out, peer, fc_block(call, peer));
    return true;
}

const fc_algorithm fc_gather_linear = {
    .collective = FC_GATHER,
    .name = "linear",
    .summary = "every rank sends straight to the root",
    .step = linear_step,
};
