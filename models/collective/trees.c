/* Trees over the ranks, and the steps that move a vector along one. */
#include "models/collective/trees.h"

/* These two take ranks as numbered from the root. */
static void begin(const fc_call *call, int parent, fc_tree *tree)
{
    tree->parent = parent < 0 ? FC_NO_PARENT : fc_real_rank(call, parent);
    tree->count = tree->widest = 0;
}

static void adopt(const fc_call *call, int64_t child, fc_tree *tree)
{
    if (child < call->ranks)
        tree->children[tree->count++] = fc_real_rank(call, (int)child);
}

void fc_tree_chains(const fc_call *call, int rank, int count, fc_tree *tree)
{
    int self = fc_from_root(call, rank), others = call->ranks - 1;
    begin(call, FC_NO_PARENT, tree);
    for (int chain = 0, head = 1; chain < MIN(count, others); chain++) {
        int end = head + others / count + (chain < others % count);
        if (self >= head && self < end) {
            begin(call, self == head ? 0 : self - 1, tree);
            adopt(call, self + 1 < end ? self + 1 : call->ranks, tree);
        } else if (self == 0) {
            adopt(call, head, tree);
        }
        head = end;
    }
}

void fc_tree_binary(const fc_call *call, int rank, fc_tree *tree)
{
    int self = fc_from_root(call, rank), width = 1 << fc_floor_log2(self + 1);
    begin(call, self == 0 ? FC_NO_PARENT : width / 2 - 1 + (self + 1) % (width / 2), tree);
    adopt(call, self + width, tree);
    adopt(call, self + 2 * width, tree);
}

void fc_tree_binomial(const fc_call *call, int rank, fc_tree *tree)
{
    int self = fc_from_root(call, rank), distance = self ? 2 << fc_floor_log2(self) : 1;
    begin(call, self ? self - distance / 2 : FC_NO_PARENT, tree);
    tree->widest = call->ranks > 1 ? fc_floor_log2(call->ranks - 1) + 1 : 0;
    for (; self + distance < call->ranks; distance *= 2)
        adopt(call, self + distance, tree);
}

void fc_tree_knomial(const fc_call *call, int rank, int radix, fc_tree *tree)
{
    int self = fc_from_root(call, rank);
    int64_t distance = 1;
    while (distance < call->ranks && self % (distance * radix) == 0)
        distance *= radix;
    begin(call, self ? (int)(self - self % (distance * radix)) : FC_NO_PARENT, tree);
    for (int64_t reach = 1; reach < call->ranks; reach *= radix)
        tree->widest += (int)MIN(radix - 1, (call->ranks - 1) / reach);
    while ((distance /= radix) > 0)
        for (int digit = 1; digit < radix; digit++)
            adopt(call, self + digit * distance, tree);
}

int fc_tree_span(const fc_call *call, int rank)
{
    int self = fc_from_root(call, rank);
    return MIN(self & -self, call->ranks - self);
}

bool fc_tree_bcast(const fc_call *call, const fc_tree *tree, fc_span data, int window, int64_t step,
                   fc_step *out)
{
    int turns = tree->count > window ? fc_divide_up(tree->count, window) : 1;
    int turn = turns > 1 ? (int)(step % turns) : 0;
    fc_pipe pipe = fc_pipe_at(call, data, turns > 1 ? step / turns : step);
    if (turn == 0 && pipe.receives && tree->parent != FC_NO_PARENT)
        fc_step_recv(out, tree->parent, pipe.incoming);
    for (int i = turn * window; pipe.sends && i < tree->count && i - turn * window < window; i++)
        fc_step_send(out, tree->children[i], pipe.outgoing);
    /* A rank that takes turns cannot skip, and what it has sent eagerly must still be received. */
    out->alike = turns == 1 && tree->widest <= window ? pipe.alike : 0;
    return pipe.receives || pipe.sends;
}

bool fc_tree_reduce(const fc_call *call, const fc_tree *tree, int64_t step, fc_step *out)
{
    int turns = MAX(tree->count, 1), turn = (int)(step % turns);
    fc_pipe pipe = fc_pipe_at(call, fc_everything(call), step / turns);
    if (pipe.receives && tree->count)
        fc_step_reduce(out, tree->children[tree->count - 1 - turn], pipe.incoming);
    if (turn == 0 && pipe.sends && tree->parent != FC_NO_PARENT)
        fc_step_send(out, tree->parent, pipe.outgoing);
    out->alike = turns == 1 ? pipe.alike : 0;
    return pipe.receives || (pipe.sends && turn == 0);
}
