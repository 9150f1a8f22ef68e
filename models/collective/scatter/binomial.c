/* Binomial scatter: each rank passes on the blocks of its subtrees, largest first. Suits small
 * blocks. */
#include "models/collective/trees.h"

static bool binomial_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_tree_node tree;
    fc_tree_knomial(call, rank, 2, &tree);
    if (step == 0 && tree.parent != FC_NO_PARENT) {
        fc_step_add_blocks(out, FC_RECV, tree.parent, call, rank, fc_subtree_ranks(call, rank));
    } else if (step > 0 && step <= tree.count) {
        int child = tree.children[step - 1];
        fc_step_add_blocks(out, FC_SEND, child, call, child, fc_subtree_ranks(call, child));
    }
    return step <= tree.count;
}

const fc_algorithm fc_scatter_binomial = {
    .collective = FC_SCATTER,
    .name = "binomial",
    .openmpi_number = 2,
    .summary = "blocks divide down a binomial tree",
    .idea = "Each rank passes on half of the blocks that it has left, until it has only its own. "
            "The root sends the same bytes in the fewest messages, which suits small blocks.",
    .cost = "ceil(log2(P)) alpha + (P-1) n beta",
    .exact = "P == pow2(P)",
    .step = binomial_step,
};
