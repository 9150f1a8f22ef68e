/* How NCCL's channels thread through the ranks of a node, and the trees between nodes. */
#include "models/collective/nccl/channels.h"

static int nics_in_use(const fc_layout *layout)
{
    return fc_layout_heads_on(layout, 0) * layout->nics_per_rank;
}

int fc_channel_enter(const fc_call *call, fc_step *out)
{
    const fc_layout *layout = call->layout;
    int channel = call->lane / fc_lanes_per_channel(call->method);
    out->channel = (uint8_t)channel;
    if (layout->nics_per_rank > 1)
        out->nic = (uint8_t)(channel / fc_layout_heads_on(layout, 0) % layout->nics_per_rank);
    return channel;
}

/* Walecki's zigzag: 0, 1, -1, 2, -2, ... Its rotations use every pair of ranks equally, which keeps
 * all the links of a mesh busy. */
static int zigzag(int start, int place, int count)
{
    return fc_wrap(place % 2 ? start + (place + 1) / 2 : start - place / 2, count);
}

static int zigzag_place(int start, int slot, int count)
{
    int ahead = fc_wrap(slot - start, count);
    return ahead && ahead <= count / 2 ? 2 * ahead - 1 : 2 * fc_wrap(-ahead, count);
}

static int head_of(const fc_layout *layout, int channel, int node)
{
    return layout->heads[layout->first_head[node] + channel % fc_layout_heads_on(layout, node)];
}

/* On one node the ring closes on itself, so its last rank stays put while the others zigzag, and
 * every second channel runs backwards. */
int fc_channel_rank(const fc_layout *layout, int channel, int node, int place)
{
    int count = fc_layout_ranks_on(layout, node);
    if (layout->nodes > 1)
        return fc_layout_member(layout, node, zigzag(head_of(layout, channel, node), place, count));
    place = channel % 2 ? count - 1 - place : place;
    return fc_layout_member(layout, node,
                            place == count - 1 ? place : zigzag(channel / 2, place, count - 1));
}

int fc_channel_place(const fc_layout *layout, int channel, int rank)
{
    int node = layout->node_of[rank], slot = layout->slot_of[rank],
        count = fc_layout_ranks_on(layout, node);
    if (layout->nodes > 1)
        return zigzag_place(head_of(layout, channel, node), slot, count);
    int place = slot == count - 1 ? slot : zigzag_place(channel / 2, slot, count - 1);
    return channel % 2 ? count - 1 - place : place;
}

int fc_ring_rank(const fc_layout *layout, int channel, int64_t position)
{
    int at = fc_wrap(position, layout->ranks), node = layout->node_of[layout->members[at]];
    return fc_channel_rank(layout, channel, node, at - layout->first[node]);
}

int fc_ring_position(const fc_layout *layout, int channel, int rank)
{
    return layout->first[layout->node_of[rank]] + fc_channel_place(layout, channel, rank);
}

/* The second tree mirrors the first's numbers, or shifts them when the nodes are odd, so that the
 * leaves of one are the inner nodes of the other. `way` is +1 from a number to a node, -1 back. */
static int renumber(const fc_layout *layout, int channel, int number, int way)
{
    if (channel / nics_in_use(layout) % 2 == 0)
        return number;
    return layout->nodes % 2 ? fc_wrap(number + way, layout->nodes) : layout->nodes - 1 - number;
}

static int first_rank(const fc_layout *layout, int channel, int number)
{
    return fc_channel_rank(layout, channel, renumber(layout, channel, number, 1), 0);
}

/* A node stands as high in the tree as its lowest set bit. */
void fc_channel_tree(const fc_layout *layout, int channel, int node, fc_tree *tree)
{
    int nodes = layout->nodes, self = renumber(layout, channel, node, -1);
    int bit = self ? self & -self : 1 << fc_ceil_log2(nodes), above = (self - bit) | 2 * bit;
    tree->parent =
        self ? first_rank(layout, channel, above < nodes ? above : self - bit) : FC_NO_PARENT;
    tree->count = 0;
    if (self && bit > 1)
        tree->children[tree->count++] = first_rank(layout, channel, self - bit / 2);
    int reach = bit / 2;
    while (self + reach >= nodes)
        reach /= 2;
    if (reach)
        tree->children[tree->count++] = first_rank(layout, channel, self + reach);
}

bool fc_channel_aggregate(const fc_call *call, int channel, fc_pipe pipe, fc_step *out)
{
    for (int node = 0; node < call->layout->nodes; node++) {
        int head = fc_channel_rank(call->layout, channel, node, 0);
        if (pipe.receives)
            fc_step_reduce(out, head, pipe.incoming);
        if (pipe.sends)
            fc_step_send(out, head, pipe.outgoing);
    }
    return pipe.receives || pipe.sends;
}
