/* Bruck's all-to-all: a block that has d ranks to go moves 2^k ahead in round k if d has bit k.
 * Blocks travel several times, but in the fewest rounds, so it suits tiny ones. */
#include "models/collective/patterns.h"

/* Adds one end of the message that `sender` sends in the round of `bit`. It has a parcel for each
 * distance with that bit, which has so far travelled the lower bits of its distance. */
static void add_round(const fc_call *call, fc_action action, int peer, int sender, int bit,
                      fc_step *out)
{
    int ranks = call->ranks, parcels = ranks / (2 * bit) * bit + MAX(ranks % (2 * bit) - bit, 0);
    fc_step_add_message(out, action, peer, parcels * fc_parcel(call, 0, 0).bytes);
    for (int distance = bit; out->pieces && distance < ranks; distance++) {
        int from = fc_wrap(sender - distance % bit, ranks);
        if (distance & bit)
            fc_step_add_piece(out, fc_parcel(call, from, fc_wrap(from + distance, ranks)));
    }
}

static bool bruck_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int bit = 1 << step, from = fc_wrap(rank - bit, call->ranks);
    if (bit >= call->ranks)
        return false;
    add_round(call, FC_SEND, fc_wrap(rank + bit, call->ranks), rank, bit, out);
    add_round(call, FC_RECV, from, from, bit, out);
    return true;
}

const fc_algorithm fc_alltoall_bruck = {
    .collective = FC_ALLTOALL,
    .name = "bruck",
    .aliases = "modified-bruck brucks",
    .openmpi_number = 3,
    .summary = "blocks hop by the bits of their distance",
    .idea = "A block that has d ranks to go moves 1, 2, 4, ... ranks ahead, as the bits of d say. "
            "It takes the fewest steps in which a rank sends one message, but blocks travel "
            "several times, so it suits tiny ones.",
    .cost = "ceil(log2(P))(alpha + P/2 n beta)",
    .exact = "P == pow2(P)",
    .step = bruck_step,
    .symmetry = FC_SYMMETRIC_BY_SHIFT,
    .packs_blocks = true,
};
