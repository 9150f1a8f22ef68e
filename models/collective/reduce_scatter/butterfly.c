/* Butterfly reduce-scatter (Traff, 2005): recursive halving with the nearest partner first, so that
 * the largest messages go the shortest way. That leaves the sums of a position at the position with
 * its bits reversed, so a last step sends them to their owners. */
#include "models/collective/power_of_two.h"

static int reverse_bits(fc_pow2 group, int position)
{
    int reversed = 0;
    for (int bit = 0; bit < group.rounds; bit++)
        reversed = reversed << 1 | (position >> bit & 1);
    return reversed;
}

static void send_to_owners(const fc_call *call, fc_pow2 group, int rank, fc_step *out)
{
    int position = fc_pow2_position(group, rank);
    if (position >= 0) {
        int reversed = reverse_bits(group, position), last = fc_pow2_rank(group, reversed);
        for (int owner = last - (reversed < group.extras); owner <= last; owner++)
            if (owner != rank)
                fc_step_send(out, owner, fc_blocks(call, owner, owner + 1));
    }
    int holder = fc_pow2_rank(group, reverse_bits(group, position >= 0 ? position : rank / 2));
    if (holder != rank)
        fc_step_recv(out, holder, fc_blocks(call, rank, rank + 1));
}

static bool butterfly_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_pow2 group = fc_pow2_group(call->ranks, FC_ODD_PROXIES);
    int position = fc_pow2_position(group, rank);
    if (step == 0) {
        fc_pow2_extra_to_proxy(group, rank, FC_RECV_AND_REDUCE, fc_everything(call), out);
    } else if (step == group.rounds + 1) {
        send_to_owners(call, group, rank, out);
    } else if (step <= group.rounds && position >= 0) {
        int kept = group.size >> step, first = reverse_bits(group, position) & -kept;
        int partner = fc_pow2_rank(group, position ^ 1 << (step - 1));
        fc_step_send(out, partner, fc_pow2_blocks(call, group, first ^ kept, kept));
        fc_step_reduce(out, partner, fc_pow2_blocks(call, group, first, kept));
    }
    return step <= group.rounds + 1;
}

const fc_algorithm fc_reduce_scatter_butterfly = {
    .collective = FC_REDUCE_SCATTER,
    .name = "butterfly",
    .openmpi_number = 4,
    .summary = "recursive halving from the nearest partner out",
    .idea = "Partners at distance 1, 2, 4, ... each take over half of the blocks that are left, "
            "and a last step hands each sum to its owner. The largest messages go the shortest "
            "way, at the price of that step.",
    .cost = "(floor(log2(P)) + 1) alpha + P n beta + (P-1) n gamma + (P > pow2(P))(alpha + P n "
            "(beta + gamma))",
    .exact = "P == pow2(P) and P > 2",
    .step = butterfly_step,
};
