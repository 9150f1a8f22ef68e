/* Butterfly reduce-scatter (Traff, 2005): recursive halving with the nearest partner first, so
 * that the largest messages stay close. It leaves each sum at the mirror image of its owner's
 * number, and a last step hands it over. */
#include "models/collective/patterns.h"

static int mirror(fc_fold fold, int position)
{
    int image = 0;
    for (int bit = 0; bit < fold.rounds; bit++)
        image = image << 1 | (position >> bit & 1);
    return image;
}

static void hand_over(const fc_call *call, fc_fold fold, int rank, fc_step *out)
{
    int position = fc_fold_position(fold, rank);
    if (position >= 0) {
        int image = mirror(fold, position), last = fc_fold_rank(fold, image);
        for (int owner = last - (image < fold.spare); owner <= last; owner++)
            if (owner != rank)
                fc_step_send(out, owner, fc_blocks(call, owner, owner + 1));
    }
    int holder = fc_fold_rank(fold, mirror(fold, position >= 0 ? position : rank / 2));
    if (holder != rank)
        fc_step_recv(out, holder, fc_blocks(call, rank, rank + 1));
}

static bool butterfly_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_fold fold = fc_fold_ranks(call->ranks, 1);
    int position = fc_fold_position(fold, rank);
    if (step == 0) {
        fc_fold_in(fold, rank, FC_RECV_AND_REDUCE, fc_everything(call), out);
    } else if (step == fold.rounds + 1) {
        hand_over(call, fold, rank, out);
    } else if (step <= fold.rounds && position >= 0) {
        int kept = fold.size >> step, first = mirror(fold, position) & -kept;
        int partner = fc_fold_rank(fold, position ^ 1 << (step - 1));
        fc_step_send(out, partner, fc_fold_blocks(call, fold, first ^ kept, kept));
        fc_step_reduce(out, partner, fc_fold_blocks(call, fold, first, kept));
    }
    return step <= fold.rounds + 1;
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
