/* Split binary tree broadcast: each half of the message goes down one side of a binary tree, and
 * then ranks on the two sides swap halves. Suits medium and long messages. */
#include "models/collective/trees.h"

static fc_span half(const fc_call *call, int side)
{
    return fc_part(call, fc_everything(call), side, 2);
}

/* Odd ranks have the first half, even ranks the second, and they pair up as 1-2, 3-4 and so on.
 * If that leaves the last rank without a partner, the root sends it the second half. */
static void swap_halves(const fc_call *call, int relative, fc_step *out)
{
    int partner = relative == 0 ? call->ranks - 1
                                : fc_wrap(relative % 2 ? relative + 1 : relative - 1, call->ranks);
    if (relative == 0 && call->ranks % 2)
        return;
    if (partner != 0)
        fc_step_send(out, fc_absolute_rank(call, partner), half(call, 1 - relative % 2));
    if (relative != 0)
        fc_step_recv(out, fc_absolute_rank(call, partner), half(call, relative % 2));
}

static bool split_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int relative = fc_relative_rank(call, rank);
    int64_t rounds = fc_segments(call, half(call, 0)) + 1;
    fc_tree_node tree;
    fc_tree_binary(call, rank, &tree);
    if (step == rounds)
        swap_halves(call, relative, out);
    else if (relative != 0)
        fc_tree_bcast(call, &tree, half(call, 1 - relative % 2), FC_ALL_AT_ONCE, step, out);
    for (int side = 0; relative == 0 && side < tree.count; side++) {
        fc_pipeline_round round = fc_pipeline_round_of(call, half(call, side), step);
        if (round.sends)
            fc_step_send(out, tree.children[side], round.outgoing);
        out->alike = round.alike;
    }
    return step <= rounds;
}

const fc_algorithm fc_bcast_split_binary_tree = {
    .collective = FC_BCAST,
    .name = "split-binary-tree",
    .aliases = "split-binary",
    .openmpi_number = 4,
    .summary = "a half down each side of a binary tree, then a swap",
    .idea = "Each half of the message goes down one side of a binary tree, and then ranks on the "
            "two sides swap halves. The leaves, which send nothing in a plain tree, do a share of "
            "the work.",
    .cost = "(floor(log2(P)) + ceil(S/2) - 1)(alpha + min(2 s, n) beta) + alpha + n/2 beta",
    .exact = "P > 1 and P + 1 == pow2(P + 1) and S == 1 and count % 2 == 0",
    .step = split_step,
    .uses = FC_USES_SEGMENT,
};
