/* Broadcast down a binary tree, in segments. Suits medium messages. */
#include "models/collective/trees.h"

static bool binary_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_tree_node tree;
    fc_tree_binary(call, rank, &tree);
    return fc_tree_bcast(call, &tree, fc_everything(call), FC_ALL_AT_ONCE, step, out);
}

const fc_algorithm fc_bcast_binary_tree = {
    .collective = FC_BCAST,
    .name = "binary-tree",
    .aliases = "binary",
    .openmpi_number = 5,
    .summary = "segments flow down a binary tree",
    .idea = "Each rank passes every segment on to its two children. The tree is shallow and its "
            "levels work at once, but each parent sends the message twice.",
    .cost = "(floor(log2(P)) + S - 1)(alpha + 2 s beta)",
    .exact = "P > 1 and P + 1 == pow2(P + 1) and n % s == 0",
    .step = binary_step,
    .uses = FC_USES_SEGMENT,
};
