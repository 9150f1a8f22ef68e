/* Pairwise reduce-scatter: in step k each rank sends its share of a block straight to the owner,
 * k ranks ahead. MPICH's choice for large blocks. */
#include "models/collective/patterns.h"

static bool pairwise_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    if (step >= call->ranks - 1)
        return false;
    fc_step_send(out, fc_wrap(rank + step + 1, call->ranks), fc_block(call, rank + step + 1));
    fc_step_reduce(out, fc_wrap(rank - step - 1, call->ranks), fc_block(call, rank));
    return true;
}

const fc_algorithm fc_reduce_scatter_pairwise = {
    .collective = FC_REDUCE_SCATTER,
    .name = "pairwise",
    .summary = "each share goes straight to its owner",
    .idea = "In step k, each rank sends its share of a block straight to the owner, k ranks ahead. "
            "It sends as little as the ring, and only a block's owner adds it up.",
    .cost = "(P-1)(alpha + n beta + n gamma)",
    .exact = "1",
    .step = pairwise_step,
    .symmetry = FC_SYMMETRIC_BY_SHIFT,
};
