/* Reduce up a binary tree whose subtrees are runs of ranks, so that vectors are combined in rank
 * order, as an operation that does not commute needs. The tree ends at the last rank, which
 * hands the result to the root. */
#include "models/collective/trees.h"

/* The last rank of a run is its top. The lower half of the run is one subtree, and the other ranks
 * are the second. This descends from the whole run until `rank` is the top. */
static void find_in_tree(int ranks, int rank, fc_tree_node *tree)
{
    int first = 0, top = ranks - 1, middle = ranks / 2;
    tree->parent = FC_NO_PARENT;
    tree->count = 0;
    while (rank != top) {
        tree->parent = top;
        first = rank < middle ? first : middle;
        top = rank < middle ? middle - 1 : top - 1;
        middle = first + (top - first + 1) / 2;
    }
    if (middle > first)
        tree->children[tree->count++] = middle - 1;
    if (top > middle)
        tree->children[tree->count++] = top - 1;
}

static bool in_order_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_tree_node tree;
    int last = call->ranks - 1;
    find_in_tree(call->ranks, rank, &tree);
    if (fc_tree_reduce(call, &tree, step, out))
        return true;
    /* One more step takes the result from the last rank to the root. */
    bool just_ended = step == fc_segments(call, fc_everything(call)) * MAX(tree.count, 1) + 1;
    if (!just_ended || last == call->root || (rank != last && rank != call->root))
        return false;
    fc_step_add(out, rank == last ? FC_SEND : FC_RECV, last + call->root - rank,
                fc_everything(call));
    return true;
}

const fc_algorithm fc_reduce_in_order_binary = {
    .collective = FC_REDUCE,
    .name = "in-order-binary",
    .openmpi_number = 6,
    .summary = "a binary tree that keeps the order of the ranks",
    .idea = "Sums go up a binary tree whose subtrees are runs of neighbouring ranks, and the last "
            "rank hands the result to the root. The vectors are combined in rank order, as an "
            "operation that does not commute needs.",
    .cost = "2(floor(log2(P)) + S - 1)(alpha + s beta + s gamma) + alpha + n beta",
    .step = in_order_step,
    .uses = FC_USES_SEGMENT,
};
