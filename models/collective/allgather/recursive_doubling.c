/* Recursive-doubling allgather: partners at distance 1, 2, 4, ... swap all that they have. Suits
 * small blocks on a power of two of ranks; further ranks hand in their block first and get the
 * result last. */
#include "models/collective/patterns.h"

static bool doubling_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_fold fold = fc_fold_ranks(call->ranks, 1);
    int position = fc_fold_position(fold, rank);
    if (step == 0) {
        fc_fold_in(fold, rank, FC_RECV, fc_block(call, rank & ~1), out);
    } else if (step == fold.rounds + 1) {
        fc_fold_out(fold, rank, fc_everything(call), out);
    } else if (step <= fold.rounds && position >= 0) {
        int held = 1 << (step - 1), other = position ^ held;
        fc_step_send(out, fc_fold_rank(fold, other),
                     fc_fold_blocks(call, fold, position & -held, held));
        fc_step_recv(out, fc_fold_rank(fold, other),
                     fc_fold_blocks(call, fold, other & -held, held));
    }
    return step <= fold.rounds + 1;
}

static const char IDEA[] = "Partners at distance 1, 2, 4, ... swap all that they have, so what a "
                           "rank holds doubles in each step. That is the fewest steps on a power "
                           "of two of ranks; further ranks cost a step before and one after.";

const fc_algorithm fc_allgather_recursive_doubling = {
    .collective = FC_ALLGATHER,
    .name = "recursive-doubling",
    .openmpi_number = 3,
    .summary = "partners at doubling distances swap all that they have",
    .idea = IDEA,
    .cost = "floor(log2(P)) alpha + (P-1) n beta + (P > pow2(P))(2 alpha + P n beta)",
    .exact = "P == pow2(P)",
    .step = doubling_step,
};

const fc_algorithm fc_allgatherv_recursive_doubling = {
    .collective = FC_ALLGATHERV,
    .name = "recursive-doubling",
    .summary = "partners at doubling distances swap all that they have",
    .idea = IDEA,
    .cost = "floor(log2(P)) alpha + (P-1) n beta + (P > pow2(P))(2 alpha + P n beta)",
    .step = doubling_step,
};
