/* Reduce up a binary tree, in segments. Suits short and medium vectors. */
#include "models/collective/trees.h"

static bool binary_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_tree_node tree;
    fc_tree_binary(call, rank, &tree);
    return fc_tree_reduce(call, &tree, step, out);
}

const fc_algorithm fc_reduce_binary = {
    .collective = FC_REDUCE,
    .name = "binary",
    .aliases = "binary-tree",
    .openmpi_number = 4,
    .summary = "segments flow up a binary tree",
    .idea = "Each rank adds the segments of its two children to its own, and sends the sum to its "
            "parent. The tree is shallow and its levels work at once, but each parent takes in the "
            "vector twice.",
    .cost = "2(floor(log2(P)) + S - 1)(alpha + s beta + s gamma)",
    .exact = "S == 1 and P + 1 == pow2(P + 1)",
    .step = binary_step,
    .uses = FC_USES_SEGMENT,
};
