/* Rabenseifner's allreduce: a reduce-scatter by recursive halving, then an allgather that retraces
 * it. Moves as little as the ring in far fewer steps, so it suits long vectors on many ranks.
 * Cost: 2 log2 P alpha + 2(P-1)/P n beta + (P-1)/P n gamma. */
#include "models/collective/patterns.h"

/* Beyond a power of two, neighbours add up half of their two vectors each, and the even one
 * takes both halves. */
static void fold_in(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    if (step == 0) {
        fc_step_send(out, rank ^ 1, fc_halved(call, rank ^ 1, 1));
        fc_step_reduce(out, rank ^ 1, fc_halved(call, rank, 1));
    } else {
        fc_step_add(out, rank % 2 ? FC_SEND : FC_RECV, rank ^ 1, fc_halved(call, 1, 1));
    }
}

static bool rabenseifner_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_fold fold = fc_fold_ranks(call->ranks, 0);
    int position = fc_fold_position(fold, rank), exchange = (int)step - 2;
    bool paired = fc_fold_is_paired(fold, rank);
    if (exchange < 0 && paired) {
        fold_in(call, rank, step, out);
    } else if (exchange == 2 * fold.rounds && paired) {
        fc_step_add(out, position < 0 ? FC_RECV : FC_SEND, rank ^ 1, fc_everything(call));
    } else if (exchange >= 0 && exchange < 2 * fold.rounds && position >= 0) {
        bool halving = exchange < fold.rounds;
        int round = halving ? exchange : 2 * fold.rounds - 1 - exchange;
        int other = position ^ 1 << round, partner = fc_fold_rank(fold, other);
        fc_span mine = fc_halved(call, position, round + 1),
                theirs = fc_halved(call, other, round + 1);
        fc_step_send(out, partner, halving ? theirs : mine);
        fc_step_add(out, halving ? FC_RECV_AND_REDUCE : FC_RECV, partner, halving ? mine : theirs);
    }
    return exchange <= 2 * fold.rounds;
}

const fc_algorithm fc_allreduce_rabenseifner = {
    .collective = FC_ALLREDUCE,
    .name = "rabenseifner",
    .summary = "recursive halving, then recursive doubling",
    .step = rabenseifner_step,
};
