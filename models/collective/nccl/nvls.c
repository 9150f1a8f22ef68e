/* NVLS: the NVSwitch adds up a node's chunks for one rank, the channel's head, and copies the
 * head's final sum to all. Between nodes the heads use SHARP or, in NVLSTree, the double binary
 * tree. */
#include "models/collective/nccl/channels.h"

/* Every rank feeds the NVSwitch and drains it; only the head has the two lanes between. */
enum { FEED, UP, DOWN, DRAIN, LANES };

typedef struct {
    fc_pipe pipe;
    int channel, node, head, nvswitch;
} stage;

/* Final sums cross the NVSwitch on connections of their own, where no full buffer of partial ones
 * can block them. */
static void pass(const stage *own, fc_action action, int peer, bool is_final, fc_step *out)
{
    out->channel = (uint8_t)(own->channel + (is_final ? FC_MOST_CHANNELS : 0));
    if (action == FC_SEND ? own->pipe.sends : own->pipe.receives)
        fc_step_add(out, action, peer, action == FC_SEND ? own->pipe.outgoing : own->pipe.incoming);
}

static void switch_over(const fc_layout *layout, const stage *own, int lane, fc_step *out)
{
    pass(own, lane == UP ? FC_SEND : FC_RECV, own->head, lane == DOWN, out);
    for (int slot = 0; slot < fc_layout_ranks_on(layout, own->node); slot++)
        pass(own, lane == UP ? FC_RECV_AND_REDUCE : FC_SEND,
             fc_layout_member(layout, own->node, slot), lane == DOWN, out);
}

/* The root of the tree turns each chunk round in its upward lane. */
static bool lead(const fc_call *call, const stage *own, int lane, fc_step *out)
{
    fc_tree tree;
    fc_channel_tree(call->layout, own->channel, own->node, &tree);
    if (call->method->algorithm->in_network && call->layout->nodes > 1) {
        tree.parent = call->ranks;
        tree.count = 0;
    }
    bool is_root = tree.parent == FC_NO_PARENT;
    if (is_root && lane == DOWN)
        return false;
    pass(own, FC_RECV, lane == UP ? own->nvswitch : tree.parent, false, out);
    for (int i = 0; lane == UP && i < tree.count; i++)
        pass(own, FC_RECV_AND_REDUCE, tree.children[i], false, out);
    if (lane == UP && !is_root) {
        pass(own, FC_SEND, tree.parent, false, out);
        return true;
    }
    for (int i = 0; i < tree.count; i++)
        pass(own, FC_SEND, tree.children[i], false, out);
    pass(own, FC_SEND, own->nvswitch, true, out);
    return true;
}

static bool nvls_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    const fc_layout *layout = call->layout;
    int lane = call->lane % LANES,
        first_nvswitch = call->ranks + call->method->algorithm->in_network;
    stage own = {.channel = fc_channel_enter(call, out)};
    own.pipe = fc_pipe_at(call, fc_channel_share(call, fc_everything(call), own.channel), step);
    out->alike = own.pipe.alike;
    if (call->ranks == 1 || (rank >= call->ranks && rank < first_nvswitch))
        return lane == UP && layout->nodes > 1 &&
               fc_channel_aggregate(call, own.channel, own.pipe, out);
    own.node = rank < call->ranks ? layout->node_of[rank] : rank - first_nvswitch;
    own.nvswitch = first_nvswitch + own.node;
    own.head = layout->nodes > 1 ? fc_channel_rank(layout, own.channel, own.node, 0)
                                 : own.channel % call->ranks;
    bool is_inner = lane == UP || lane == DOWN;
    if (rank == own.nvswitch && is_inner)
        switch_over(layout, &own, lane, out);
    else if (rank != own.nvswitch && !is_inner)
        pass(&own, lane == FEED ? FC_SEND : FC_RECV, own.nvswitch, lane == DRAIN, out);
    else if (rank != own.head || !lead(call, &own, lane, out))
        return false;
    return own.pipe.receives || own.pipe.sends;
}

const fc_algorithm fc_allreduce_nccl_nvls = {
    .collective = FC_ALLREDUCE,
    .name = "nccl-nvls",
    .summary = "the NVSwitch reduces in the node, and SHARP between nodes",
    .idea = "The NVSwitch adds up a node's chunks and copies the final sum to all its GPUs, and "
            "the network's switches add between nodes. Each GPU sends its vector about once, half "
            "of what a ring sends.",
    .needs = "nvls and (N == 1 or sharp)",
    .cost = "4(alpha + s beta) + (1 + 1/k) n beta",
    .step = nvls_step,
    .by_node = true,
    .rotates = true,
    .nccl = "nvls",
    .lanes = LANES,
    .in_network = true,
    .in_nvswitch = true,
};

const fc_algorithm fc_allreduce_nccl_nvls_tree = {
    .collective = FC_ALLREDUCE,
    .name = "nccl-nvls-tree",
    .aliases = "nvlstree",
    .summary = "the NVSwitch reduces in the node, and a double binary tree between nodes",
    .idea = "The NVSwitch adds up a node's chunks, and two binary trees add between the nodes. It "
            "keeps the NVSwitch's saving on a network whose switches cannot add.",
    .needs = "nvls",
    .cost = "(4 + 2 ceil(log2(N)))(alpha + s beta) + 2 n/k beta",
    .step = nvls_step,
    .by_node = true,
    .rotates = true,
    .nccl = "nvls-tree",
    .lanes = LANES,
    .in_nvswitch = true,
};
