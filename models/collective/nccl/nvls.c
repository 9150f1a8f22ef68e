/* NVLS: some ranks of a node are heads, and each has a part of the data. The NVSwitch adds up the
 * node's chunks for their heads, and copies the heads' final sums to all. Between nodes the heads
 * use SHARP or, in NVLSTree, the double binary tree. */
#include "models/collective/nccl/channels.h"

/* A round of chunks, one for each head, passes through these lanes in order. Every rank has the
 * first and the last. Only the heads and the switches have UP, which adds up partial sums, and
 * DOWN, which spreads the final ones. */
enum { TO_NVSWITCH, UP, DOWN, FROM_NVSWITCH, LANES };

typedef struct {
    const fc_call *call;
    fc_pipeline_round round;
    int channel, heads;
} position;

enum { ALL_HEADS = -1 };

/* Adds this round's send or receive, if there is one, of one head's chunk or of all. Final sums
 * cross the NVSwitch on connections of their own, so that a buffer that is full of partial sums
 * cannot block them. */
static void add_chunk(const position *here, fc_action action, int peer, int head, bool is_final,
                      fc_step *out)
{
    fc_span chunks = action == FC_SEND ? here->round.outgoing : here->round.incoming;
    out->channel = (uint8_t)(here->channel + (is_final ? here->call->method->channels : 0));
    if (action == FC_SEND ? here->round.sends : here->round.receives)
        fc_step_add(out, action, peer,
                    head == ALL_HEADS ? chunks : fc_part(here->call, chunks, head, here->heads));
}

static void nvswitch_step(const position *here, int node, int lane, fc_step *out)
{
    const fc_layout *layout = here->call->layout;
    bool is_folded = here->call->is_folded;
    for (int head = 0; head < (is_folded ? 1 : here->heads); head++)
        add_chunk(here, lane == UP ? FC_SEND : FC_RECV, fc_layout_head(layout, node, head), head,
                  lane == DOWN, out);
    for (int slot = 0; slot < (is_folded ? 1 : fc_layout_ranks_on(layout, node)); slot++)
        add_chunk(here, lane == UP ? FC_RECV_AND_REDUCE : FC_SEND,
                  fc_layout_member(layout, node, slot), ALL_HEADS, lane == DOWN, out);
}

static void network_switch_step(const position *here, fc_step *out)
{
    const fc_layout *layout = here->call->layout;
    for (int node = 0; node < layout->nodes; node++)
        for (int head = 0; head < here->heads; head++) {
            int rank = fc_layout_head(layout, node, head);
            add_chunk(here, FC_RECV_AND_REDUCE, rank, head, false, out);
            add_chunk(here, FC_SEND, rank, head, false, out);
        }
}

/* The channels take the two trees in turn, and then the head's next NIC. */
static void find_in_tree(const position *here, int node, int head, fc_tree_node *tree, fc_step *out)
{
    const fc_layout *layout = here->call->layout;
    bool uses_sharp = here->call->method->algorithm->in_network;
    out->nic = (uint8_t)(here->channel / (uses_sharp ? 1 : 2) % layout->nics_per_rank);
    tree->parent = layout->nodes > 1 ? here->call->ranks : FC_NO_PARENT;
    tree->count = 0;
    if (!uses_sharp)
        fc_channel_tree(layout, head + here->channel % 2 * here->heads * layout->nics_per_rank,
                        node, tree);
}

/* The root of the tree has the final sum in its UP lane and sends it down from there. It has no
 * DOWN lane. */
static bool head_step(const position *here, int rank, int nvswitch, int lane, fc_step *out)
{
    const fc_layout *layout = here->call->layout;
    int node = layout->node_of[rank], head = 0;
    while (head < here->heads && fc_layout_head(layout, node, head) != rank)
        head++;
    if (head == here->heads)
        return false;
    fc_tree_node tree;
    find_in_tree(here, node, head, &tree, out);
    bool is_root = tree.parent == FC_NO_PARENT;
    if (is_root && lane == DOWN)
        return false;
    add_chunk(here, FC_RECV, lane == UP ? nvswitch : tree.parent, head, false, out);
    for (int i = 0; lane == UP && i < tree.count; i++)
        add_chunk(here, FC_RECV_AND_REDUCE, tree.children[i], head, false, out);
    if (lane == UP && !is_root) {
        add_chunk(here, FC_SEND, tree.parent, head, false, out);
        return true;
    }
    for (int i = 0; i < tree.count; i++)
        add_chunk(here, FC_SEND, tree.children[i], head, false, out);
    add_chunk(here, FC_SEND, nvswitch, head, true, out);
    return true;
}

/* The method's segment is one head's chunk. */
static fc_pipeline_round round_of(const fc_call *call, int channel, int heads, int64_t step)
{
    fc_method method = *call->method;
    fc_call of_all_heads = *call;
    method.segment_bytes *= heads;
    of_all_heads.method = &method;
    return fc_pipeline_round_of(&of_all_heads, fc_channel_share(call, fc_everything(call), channel),
                                step);
}

static bool nvls_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    const fc_layout *layout = call->layout;
    int lane = call->lane % LANES,
        first_nvswitch = call->ranks + call->method->algorithm->in_network;
    position here = {call, .channel = call->lane / LANES, .heads = fc_layout_heads_on(layout, 0)};
    here.round = round_of(call, here.channel, here.heads, step);
    out->alike = here.round.alike;
    bool is_inner = lane == UP || lane == DOWN, is_rank = rank < call->ranks;
    if (call->ranks == 1 || (!is_rank && !is_inner))
        return false;
    int nvswitch = is_rank ? first_nvswitch + layout->node_of[rank] : rank;
    if (rank >= first_nvswitch)
        nvswitch_step(&here, rank - first_nvswitch, lane, out);
    else if (!is_rank && lane == UP && layout->nodes > 1)
        network_switch_step(&here, out);
    else if (is_rank && !is_inner)
        add_chunk(&here, lane == TO_NVSWITCH ? FC_SEND : FC_RECV, nvswitch, ALL_HEADS,
                  lane == FROM_NVSWITCH, out);
    else if (!is_rank || !head_step(&here, rank, nvswitch, lane, out))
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
    .nccl = "nvls-tree",
    .has_alike_ranks = true,
    .lanes = LANES,
    .in_nvswitch = true,
};
