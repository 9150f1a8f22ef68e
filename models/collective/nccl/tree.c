/* NCCL's double binary tree: chunks are added up along a chain in each node and up a binary tree
 * of the nodes, and the sums flow back at the same time. Each tree has half of the channels.
 * CollNet keeps the chains, and has the network's switches in place of the trees. */
#include "models/collective/nccl/channels.h"

enum { UP, DOWN };

static void find_in_tree(const fc_call *call, int channel, int rank, fc_tree_node *tree)
{
    const fc_layout *layout = call->layout;
    int node = layout->node_of[rank], place = fc_channel_place(layout, channel, rank);
    tree->count = 0;
    if (place > 0)
        tree->parent = fc_channel_rank(layout, channel, node, place - 1);
    else if (call->method->algorithm->in_network)
        tree->parent = call->ranks;
    else
        fc_channel_tree(layout, channel, node, tree);
    if (place + 1 < fc_layout_ranks_on(layout, node))
        tree->children[tree->count++] = fc_channel_rank(layout, channel, node, place + 1);
}

static bool tree_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int channel = fc_channel_enter(call, out), direction = call->lane % 2;
    fc_pipeline_round round =
        fc_pipeline_round_of(call, fc_channel_share(call, fc_everything(call), channel), step);
    out->alike = round.alike;
    if (rank == call->ranks)
        return direction == UP && fc_channel_aggregate(call, channel, round, out);
    fc_tree_node tree;
    find_in_tree(call, channel, rank, &tree);
    /* The root has no DOWN lane: it sends the final sum down from its UP lane. */
    bool is_root = tree.parent == FC_NO_PARENT;
    if (is_root && direction == DOWN)
        return false;
    for (int i = 0; i < tree.count; i++) {
        if (round.receives && direction == UP)
            fc_step_reduce(out, tree.children[i], round.incoming);
        if (round.sends && (direction == DOWN || is_root))
            fc_step_send(out, tree.children[i], round.outgoing);
    }
    if (round.sends && direction == UP && !is_root)
        fc_step_send(out, tree.parent, round.outgoing);
    if (round.receives && direction == DOWN)
        fc_step_recv(out, tree.parent, round.incoming);
    return round.receives || round.sends;
}

const fc_algorithm fc_allreduce_nccl_tree = {
    .collective = FC_ALLREDUCE,
    .name = "nccl-tree",
    .aliases = "double-binary-tree",
    .summary = "NCCL's double binary tree, with a chain in each node",
    .idea = "Chunks are added up along a chain in each node and up a binary tree of the nodes, "
            "while finished sums flow back down. A second tree, whose inner nodes are leaves of "
            "the first, carries the other half, so few steps come with nearly full bandwidth.",
    .cost = "2(k - 1 + ceil(log2(N)))(alpha + s beta) + 2 n beta",
    .step = tree_step,
    .by_node = true,
    .rotates = true,
    .nccl = "tree",
    .lanes = 2,
};

const fc_algorithm fc_allreduce_nccl_collnet = {
    .collective = FC_ALLREDUCE,
    .name = "nccl-collnet",
    .aliases = "collnet-chain collnetchain",
    .summary = "a chain in each node, and SHARP between the nodes",
    .idea = "Chunks are added up along a chain in each node, and the network's switches add up the "
            "nodes' sums. The steps no longer grow with the nodes, but the switches must be able "
            "to add.",
    .needs = "sharp",
    .cost = "(2k - 1)(alpha + s beta) + n beta",
    .step = tree_step,
    .by_node = true,
    .rotates = true,
    .nccl = "collnet",
    .lanes = 2,
    .in_network = true,
};
