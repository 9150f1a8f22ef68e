/* Rabenseifner's reduce: a reduce-scatter by recursive halving, then a binomial gather that
 * retraces it. Suits long vectors. */
#include "models/collective/power_of_two.h"

static bool rabenseifner_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    /* The root must be position 0 and no extra, so this works on relative ranks. */
    fc_pow2 group = fc_pow2_group(call->ranks, FC_EVEN_PROXIES);
    int relative = fc_relative_rank(call, rank), position = fc_pow2_position(group, relative);
    int round = 2 * group.rounds + 1 - (int)step; /* of the gather, which counts down to 0 */
    if (step < group.rounds + 2)
        fc_halving_step(call, group, relative, (int)step, out);
    else if (round >= 0 && position >= 0 && position >> round <= 1)
        fc_step_add(out, position >> round ? FC_SEND : FC_RECV,
                    fc_pow2_rank(group, position ^ 1 << round),
                    fc_halved(call, position | 1 << round, round + 1));
    for (int i = 0; i < out->count; i++)
        out->messages[i].peer = fc_absolute_rank(call, out->messages[i].peer);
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
