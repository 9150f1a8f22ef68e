/* Rabenseifner's reduce: a reduce-scatter by recursive halving, then a binomial gather that
 * retraces it. Suits long vectors. */
#include "models/collective/patterns.h"

static bool rabenseifner_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    /* The root must be the one of its pair that takes part, so ranks are numbered from it. */
    fc_fold fold = fc_fold_ranks(call->ranks, 0);
    int self = fc_from_root(call, rank), position = fc_fold_position(fold, self);
    int round = 2 * fold.rounds + 1 - (int)step;
    if (step < fold.rounds + 2)
        fc_halving_step(call, fold, self, (int)step, out);
    else if (round >= 0 && position >= 0 && position >> round <= 1)
        fc_step_add(out, position >> round ? FC_SEND : FC_RECV,
                    fc_fold_rank(fold, position ^ 1 << round),
                    fc_halved(call, position | 1 << round, round + 1));
    for (int i = 0; i < out->count; i++)
        out->messages[i].peer = fc_real_rank(call, out->messages[i].peer);
    return round >= 0;
}

const fc_algorithm fc_reduce_rabenseifner = {
    .collective = FC_REDUCE,
    .name = "rabenseifner",
    .aliases = "reduce-scatter-gather",
    .openmpi_number = 7,
    .summary = "recursive halving, then a binomial gather",
    .idea = "Partners split what is left of the vector and each adds up one half; then the "
            "finished blocks are gathered at the root. All the ranks share the sending and the "
            "adding, so it suits long vectors.",
    .cost = "2 floor(log2(P)) alpha + (1 - 1/pow2(P)) n (2 beta + gamma) + (P > pow2(P))(2 alpha + "
            "n beta + n/2 gamma)",
    .exact = "P == pow2(P) and count % P == 0",
    .step = rabenseifner_step,
};
