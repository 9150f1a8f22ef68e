/* How NCCL's channels divide the data and thread through the ranks of a node. */
#pragma once

#include "models/collective/trees.h"

/* Returns the channel of the call's lane, and puts the step's messages on it and its NIC. */
int fc_channel_enter(const fc_call *call, fc_step *out);

static inline fc_span fc_channel_share(const fc_call *call, fc_span whole, int channel)
{
    return fc_part(call, whole, call->pads_channels ? 0 : channel, call->method->channels);
}

/* A channel visits the ranks of a node in an order of its own, starting with the head of the
 * channel's NIC. These give the rank at a place in that order, and the place of a rank. */
int fc_channel_rank(const fc_layout *layout, int channel, int node, int place);
int fc_channel_place(const fc_layout *layout, int channel, int rank);

/* The same for the channel's ring through all the nodes. `position` wraps. */
int fc_ring_rank(const fc_layout *layout, int channel, int64_t position);
int fc_ring_position(const fc_layout *layout, int channel, int rank);

/* A node's parent and children in the channel's half of the double binary tree. Each is given as
 * the rank at place 0 of its node. */
void fc_channel_tree(const fc_layout *layout, int channel, int node, fc_tree_node *tree);

/* A step of the network's switch: adds up a chunk from every node, and sends back the sum of the
 * previous chunk. */
bool fc_channel_aggregate(const fc_call *call, int channel, fc_pipeline_round round, fc_step *out);
