/* Rabenseifner's allreduce: a reduce-scatter by recursive halving, then an allgather that
 * retraces it. Moves as little as the ring in far fewer steps, so it suits long vectors on many
 * ranks. */
#include "models/collective/patterns.h"

static bool rabenseifner_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_fold fold = fc_fold_ranks(call->ranks, 0);
    int position = fc_fold_position(fold, rank), round = 2 * fold.rounds + 1 - (int)step;
    if (step < fold.rounds + 2) {
        fc_halving_step(call, fold, rank, (int)step, out);
    } else if (round >= 0 && position >= 0) {
        int other = position ^ 1 << round;
        fc_step_send(out, fc_fold_rank(fold, other), fc_halved(call, position, round + 1));
        fc_step_recv(out, fc_fold_rank(fold, other), fc_halved(call, other, round + 1));
    } else if (round == -1) {
        fc_fold_out(fold, rank, fc_everything(call), out);
    }
    return round >= -1;
}

const fc_algorithm fc_allreduce_rabenseifner = {
    .collective = FC_ALLREDUCE,
    .name = "rabenseifner",
    .aliases = "reduce-scatter-allgather",
    .openmpi_number = 6,
    .summary = "recursive halving, then recursive doubling",
    .idea = "Partners split what is left of the vector and each adds up one half, until every rank "
            "has one finished block; then they retrace their steps to share the blocks. On a power "
            "of two of ranks it sends as little as the ring, in far fewer steps.",
    .cost = "2 floor(log2(P)) alpha + (1 - 1/pow2(P)) n (2 beta + gamma) + (P > pow2(P))(3 alpha + "
            "2 n beta + n/2 gamma)",
    .exact = "P == pow2(P) and count % P == 0",
    .step = rabenseifner_step,
};
