/* How NCCL's channels divide the data and thread through the ranks of a node. */
#pragma once

#include "models/collective/trees.h"

/* A rank's lanes go channel by channel. */
static inline int fc_lanes_per_channel(const fc_method *method)
{
    return MAX(method->algorithm->lanes, 1) * MAX(method->slices, 1);
}

/* The channel of the call's lane, which this also puts the step's messages on. */
int fc_channel_enter(const fc_call *call, fc_step *out);

static inline fc_span fc_channel_share(const fc_call *call, fc_span whole, int channel)
{
    return fc_part(call, whole, channel, call->method->channels);
}

/* A channel visits all the ranks of a node in an order of its own. The first is next to the
 * channel's NIC. These give the rank at a place in that order, and a rank's place. */
int fc_channel_rank(const fc_layout *layout, int channel, int node, int place);
int fc_channel_place(const fc_layout *layout, int channel, int rank);

/* The same through all the nodes, as a ring; `position` wraps. */
int fc_ring_rank(const fc_layout *layout, int channel, int64_t position);
int fc_ring_position(const fc_layout *layout, int channel, int rank);

/* A node's place in the channel's one of the two binary trees, with the first ranks of its parent
 * and children. */
void fc_channel_tree(const fc_layout *layout, int channel, int node, fc_tree *tree);

/* The step of the network's switch: it adds up a chunk from every node and returns the last sum. */
bool fc_channel_aggregate(const fc_call *call, int channel, fc_pipe pipe, fc_step *out);
