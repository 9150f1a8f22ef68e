/* Recursive-doubling allreduce: partners at distance 1, 2, 4, ... swap and add their whole vectors.
 * Takes the fewest steps, so it suits short vectors. Ranks beyond a power of two hand their vector
 * to a neighbour first and get the result last.
 * Cost: log2 P (alpha + n beta + n gamma). */
#include "models/collective/patterns.h"

static bool doubling_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_fold fold = fc_fold_ranks(call->ranks, 1);
    int position = fc_fold_position(fold, rank);
    bool paired = fc_fold_is_paired(fold, rank);
    fc_span vector = fc_everything(call);
    if (step == 0 && paired) {
        fc_step_add(out, position < 0 ? FC_SEND : FC_RECV_AND_REDUCE, rank ^ 1, vector);
    } else if (step == fold.rounds + 1 && paired) {
        fc_step_add(out, position < 0 ? FC_RECV : FC_SEND, rank ^ 1, vector);
    } else if (step >= 1 && step <= fold.rounds && position >= 0) {
        int partner = fc_fold_rank(fold, position ^ 1 << (step - 1));
        fc_step_send(out, partner, vector);
        fc_step_reduce(out, partner, vector);
    }
    return step <= fold.rounds + 1;
}

const fc_algorithm fc_allreduce_recursive_doubling = {
    .collective = FC_ALLREDUCE,
    .name = "recursive-doubling",
    .summary = "partners at doubling distances swap whole vectors",
    .step = doubling_step,
};
