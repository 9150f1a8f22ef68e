/* Binomial gather: each rank collects the blocks of its subtrees, smallest first, and hands them
 * on together. Suits small blocks. */
#include "models/collective/trees.h"

static bool binomial_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_tree_node tree;
    fc_tree_knomial(call, rank, 2, &tree);
    if (step < tree.count) {
        int child = tree.children[tree.count - 1 - step];
        fc_step_add_blocks(out, FC_RECV, child, call, child, fc_subtree_ranks(call, child));
    } else if (tree.parent != FC_NO_PARENT) {
        fc_step_add_blocks(out, FC_SEND, tree.parent, call, rank, fc_subtree_ranks(call, rank));
    }
    return step <= tree.count;
}

const fc_algorithm fc_gather_binomial = {
    .collective = FC_GATHER,
    .name = "binomial",
    .openmpi_number = 2,
    .summary = "blocks join up a binomial tree",
    .idea = "Each rank collects the blocks of its subtrees and hands them on together. The root "
            "gets the same bytes in the fewest messages, which suits small blocks.",
    .cost = "ceil(log2(P)) alpha + (P-1) n beta",
    .exact = "P == pow2(P)",
    .step = binomial_step,
};
