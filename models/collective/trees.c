/* Trees over the ranks, and the steps that move a vector along one. */
#include "models/collective/trees.h"

/* This and add_child take relative ranks. A child beyond the last rank is left out. */
static void set_parent(const fc_call *call, int parent, fc_tree_node *tree)
{
    tree->parent = parent < 0 ? FC_NO_PARENT : fc_absolute_rank(call, parent);
    tree->count = tree->widest = 0;
}

static void add_child(const fc_call *call, int64_t child, fc_tree_node *tree)
{
    if (child < call->ranks)
        tree->children[tree->count++] = fc_absolute_rank(call, (int)child);
}

void fc_tree_chains(const fc_call *call, int rank, int count, fc_tree_node *tree)
{
    int relative = fc_relative_rank(call, rank), others = call->ranks - 1;
    set_parent(call, FC_NO_PARENT, tree);
    for (int chain = 0, head = 1; chain < MIN(count, others); chain++) {
        int end = head + others / count + (chain < others % count);
        if (relative >= head && relative < end) {
            set_parent(call, relative == head ? 0 : relative - 1, tree);
            add_child(call, relative + 1 < end ? relative + 1 : call->ranks, tree);
        } else if (relative == 0) {
            add_child(call, head, tree);
        }
        head = end;
    }
}

void fc_tree_binary(const fc_call *call, int rank, fc_tree_node *tree)
{
    int relative = fc_relative_rank(call, rank), width = 1 << fc_floor_log2(relative + 1);
    set_parent(call, relative == 0 ? FC_NO_PARENT : width / 2 - 1 + (relative + 1) % (width / 2),
               tree);
    add_child(call, relative + width, tree);
    add_child(call, relative + 2 * width, tree);
}

void fc_tree_binomial(const fc_call *call, int rank, fc_tree_node *tree)
{
    int relative = fc_relative_rank(call, rank),
        distance = relative ? 2 << fc_floor_log2(relative) : 1;
    set_parent(call, relative ? relative - distance / 2 : FC_NO_PARENT, tree);
    tree->widest = call->ranks > 1 ? fc_floor_log2(call->ranks - 1) + 1 : 0;
    for (; relative + distance < call->ranks; distance *= 2)
        add_child(call, relative + distance, tree);
}

void fc_tree_knomial(const fc_call *call, int rank, int radix, fc_tree_node *tree)
{
    int relative = fc_relative_rank(call, rank);
    int64_t distance = 1;
    while (distance < call->ranks && relative % (distance * radix) == 0)
        distance *= radix;
    set_parent(call, relative ? (int)(relative - relative % (distance * radix)) : FC_NO_PARENT,
               tree);
    for (int64_t reach = 1; reach < call->ranks; reach *= radix)
        tree->widest += (int)MIN(radix - 1, (call->ranks - 1) / reach);
    while ((distance /= radix) > 0)
        for (int digit = 1; digit < radix; digit++)
            add_child(call, relative + digit * distance, tree);
}

int fc_subtree_ranks(const fc_call *call, int rank)
{
    int relative = fc_relative_rank(call, rank);
    return MIN(relative & -relative, call->ranks - relative);
}

bool fc_tree_bcast(const fc_call *call, const fc_tree_node *tree, fc_span data, int window,
                   int64_t step, fc_step *out)
{
    /* With more children than the window, a round of the pipeline takes several steps, or turns. */
    int turns = tree->count > window ? (tree->count - 1) / window + 1 : 1;
    int turn = turns > 1 ? (int)(step % turns) : 0;
    fc_pipeline_round round = fc_pipeline_round_of(call, data, turns > 1 ? step / turns : step);
    if (turn == 0 && round.receives && tree->parent != FC_NO_PARENT)
        fc_step_recv(out, tree->parent, round.incoming);
    for (int i = turn * window; round.sends && i < tree->count && i - turn * window < window; i++)
        fc_step_send(out, tree->children[i], round.outgoing);
    /* Steps repeat only if no rank of the tree takes turns. Such a rank cannot skip steps, so the
     * messages that it sends must still find their receives. */
    out->alike = turns == 1 && tree->widest <= window ? round.alike : 0;
    return round.receives || round.sends;
}

bool fc_tree_reduce(const fc_call *call, const fc_tree_node *tree, int64_t step, fc_step *out)
{
    int turns = MAX(tree->count, 1), turn = (int)(step % turns);
    fc_pipeline_round round = fc_pipeline_round_of(call, fc_everything(call), step / turns);
    if (round.receives && tree->count)
        fc_step_reduce(out, tree->children[tree->count - 1 - turn], round.incoming);
    if (turn == 0 && round.sends && tree->parent != FC_NO_PARENT)
        fc_step_send(out, tree->parent, round.outgoing);
    out->alike = turns == 1 ? round.alike : 0;
    return round.receives || (round.sends && turn == 0);
}
