/* Rabenseifner's allreduce: a reduce-scatter by recursive halving, then an allgather that
 * retraces it. Moves as little as the ring in far fewer steps, so it suits long vectors on many
 * ranks. */
#include "models/collective/power_of_two.h"

static bool rabenseifner_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_pow2 group = fc_pow2_group(call->ranks, FC_EVEN_PROXIES);
    int position = fc_pow2_position(group, rank);
    int round = 2 * group.rounds + 1 - (int)step; /* of the allgather, which counts down to 0 */
    if (step < group.rounds + 2) {
        fc_halving_step(call, group, rank, (int)step, out);
    } else if (round >= 0 && position >= 0) {
        int other = position ^ (1 << round), partner = fc_pow2_rank(group, other);
        fc_step_send(out, partner, fc_halved(call, position, round + 1));
        fc_step_recv(out, partner, fc_halved(call, other, round + 1));
    } else if (round == -1) {
        fc_pow2_proxy_to_extra(group, rank, fc_everything(call), out);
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
