/* Recursive-halving reduce-scatter: partners at distance P/2, P/4, ... each take over half of
 * the blocks that are left. Suits small and medium blocks. */
#include "models/collective/patterns.h"

static bool halving_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_fold fold = fc_fold_ranks(call->ranks, 1);
    int position = fc_fold_position(fold, rank);
    if (step == 0) {
        fc_fold_in(fold, rank, FC_RECV_AND_REDUCE, fc_everything(call), out);
    } else if (step == fold.rounds + 1) {
        fc_fold_out(fold, rank, fc_block(call, rank & ~1), out);
    } else if (step <= fold.rounds && position >= 0) {
        int kept = fold.size >> step, other = position ^ kept;
        fc_step_send(out, fc_fold_rank(fold, other),
                     fc_fold_blocks(call, fold, other & -kept, kept));
        fc_step_reduce(out, fc_fold_rank(fold, other),
                       fc_fold_blocks(call, fold, position & -kept, kept));
    }
    return step <= fold.rounds + 1;
}

const fc_algorithm fc_reduce_scatter_recursive_halving = {
    .collective = FC_REDUCE_SCATTER,
    .name = "recursive-halving",
    .openmpi_number = 2,
    .summary = "partners at halving distances split the blocks",
    .idea = "Partners at distance P/2, P/4, ... each take over half of the blocks that are left, "
            "and add them up. On a power of two of ranks it sends as little as the ring, in the "
            "fewest steps.",
    .cost = "floor(log2(P)) alpha + (P-1) n (beta + gamma) + (P > pow2(P))(2 alpha + P n (beta + "
            "gamma))",
    .exact = "P == pow2(P)",
    .step = halving_step,
};
