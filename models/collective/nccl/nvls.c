/* NVLS: the NVSwitch adds up a node's chunks for one rank, the channel's head, and copies the
 * head's final sum to all. Between nodes the heads use SHARP or, in NVLSTree, the double binary
 * tree. */
#include "models/collective/nccl/channels.h"

/* A chunk passes through these lanes in order. Every rank has the first and the last. Only the head
 * and the switches have UP, which adds up partial sums, and DOWN, which spreads the final one. */
enum { TO_NVSWITCH, UP, DOWN, FROM_NVSWITCH, LANES };

typedef struct {
    fc_pipeline_round round;
    int channel, node, head, nvswitch;
} position;

/* Adds this round's send or receive, if there is one. Final sums cross the NVSwitch on connections
 * of their own, so that a buffer that is full of partial sums cannot block them. */
static void add_chunk(const position *here, fc_action action, int peer, bool is_final, fc_step *out)
{
    out->channel = (uint8_t)(here->channel + (is_final ? FC_MOST_CHANNELS : 0));
    if (action == FC_SEND ? here->round.sends : here->round.receives)
        fc_step_add(out, action, peer,
                    action == FC_SEND ? here->round.outgoing : here->round.incoming);
}

static void nvswitch_step(const fc_layout *layout, const position *here, int lane, fc_step *out)
{
    add_chunk(here, lane == UP ? FC_SEND : FC_RECV, here->head, lane == DOWN, out);
    for (int slot = 0; slot < fc_layout_ranks_on(layout, here->node); slot++)
        add_chunk(here, lane == UP ? FC_RECV_AND_REDUCE : FC_SEND,
                  fc_layout_member(layout, here->node, slot), lane == DOWN, out);
}

/* The root of the tree has the final sum in its UP lane and sends it down from there. It has no
 * DOWN lane. */
static bool head_step(const fc_call *call, const position *here, int lane, fc_step *out)
{
    fc_tree_node tree;
    fc_channel_tree(call->layout, here->channel, here->node, &tree);
    if (call->method->algorithm->in_network && call->layout->nodes > 1) {
        tree.parent = call->ranks;
        tree.count = 0;
    }
    bool is_root = tree.parent == FC_NO_PARENT;
    if (is_root && lane == DOWN)
        return false;
    add_chunk(here, FC_RECV, lane == UP ? here->nvswitch : tree.parent, false, out);
    for (int i = 0; lane == UP && i < tree.count; i++)
        add_chunk(here, FC_RECV_AND_REDUCE, tree.children[i], false, out);
    if (lane == UP && !is_root) {
        add_chunk(here, FC_SEND, tree.parent, false, out);
        return true;
    }
    for (int i = 0; i < tree.count; i++)
        add_chunk(here, FC_SEND, tree.children[i], false, out);
    add_chunk(here, FC_SEND, here->nvswitch, true, out);
    return true;
}

static bool nvls_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    const fc_layout *layout = call->layout;
    int lane = call->lane % LANES,
        first_nvswitch = call->ranks + call->method->algorithm->in_network;
    position here = {.channel = fc_channel_enter(call, out)};
    here.round =
        fc_pipeline_round_of(call, fc_channel_share(call, fc_everything(call), here.channel), step);
    out->alike = here.round.alike;
    if (call->ranks == 1 || (rank >= call->ranks && rank < first_nvswitch))
        return lane == UP && layout->nodes > 1 &&
               fc_channel_aggregate(call, here.channel, here.round, out);
    here.node = rank < call->ranks ? layout->node_of[rank] : rank - first_nvswitch;
    here.nvswitch = first_nvswitch + here.node;
    here.head = layout->nodes > 1 ? fc_channel_rank(layout, here.channel, here.node, 0)
                                  : here.channel % call->ranks;
    bool is_inner = lane == UP || lane == DOWN;
    if (rank == here.nvswitch && is_inner)
        nvswitch_step(layout, &here, lane, out);
    else if (rank != here.nvswitch && !is_inner)
        add_chunk(&here, lane == TO_NVSWITCH ? FC_SEND : FC_RECV, here.nvswitch,
                  lane == FROM_NVSWITCH, out);
    else if (rank != here.head || !head_step(call, &here, lane, out))
        return false;
    return here.round.receives || here.round.sends;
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
