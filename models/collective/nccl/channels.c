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

/* The slot at which a channel enters a node. A zigzag ends half way round from its start. */
static int head_of(const fc_layout *layout, int channel, int node)
{
    int slot = layout->heads[layout->first_head[node] + channel % fc_layout_heads_on(layout, node)];
    return layout->alternates && node % 2 ? (slot + layout->most / 2) % layout->most : slot;
}

/* Across nodes, a channel zigzags from its head. On a single node the order must close into a ring,
 * so the last rank stays last while the others zigzag, and every second channel runs backwards. */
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

/* Converts between a node and its number in the channel's tree. In the first tree they are equal.
 * The second mirrors the numbers or, for an odd count of nodes, shifts them by one, so that the
 * leaves of one tree are the inner nodes of the other. `direction` is +1 towards a node and -1
 * back. */
static int renumber(const fc_layout *layout, int channel, int number, int direction)
{
    if (channel / nics_in_use(layout) % 2 == 0)
        return number;
    return layout->nodes % 2 ? fc_wrap(number + direction, layout->nodes)
                             : layout->nodes - 1 - number;
}

static int first_rank(const fc_layout *layout, int channel, int number)
{
    return fc_channel_rank(layout, channel, renumber(layout, channel, number, 1), 0);
}

/* The lowest set bit of a node's number gives its height: odd numbers are leaves, and 0 is the
 * root. */
void fc_channel_tree(const fc_layout *layout, int channel, int node, fc_tree_node *tree)
{
    int nodes = layout->nodes, number = renumber(layout, channel, node, -1);
    int bit = number ? number & -number : 1 << fc_ceil_log2(nodes),
        above = (number - bit) | 2 * bit;
    tree->parent =
        number ? first_rank(layout, channel, above < nodes ? above : number - bit) : FC_NO_PARENT;
    tree->count = 0;
    if (number && bit > 1)
        tree->children[tree->count++] = first_rank(layout, channel, number - bit / 2);
    int reach = bit / 2;
    while (number + reach >= nodes)
        reach /= 2;
    if (reach)
        tree->children[tree->count++] = first_rank(layout, channel, number + reach);
}

bool fc_channel_aggregate(const fc_call *call, int channel, fc_pipeline_round round, fc_step *out)
{
    for (int node = 0; node < call->layout->nodes; node++) {
        int head = fc_channel_rank(call->layout, channel, node, 0);
        if (round.receives)
            fc_step_reduce(out, head, round.incoming);
        if (round.sends)
            fc_step_send(out, head, round.outgoing);
    }
    return round.receives || round.sends;
}
