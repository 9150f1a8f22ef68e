/* How far apart two nodes are. Whatever chooses a link or a cost for a pair of ranks asks here, and
 * never compares node numbers itself. */
#pragma once

#include "models/platform/platform.h"

/* From near to far. A scale-up domain is the set of nodes that the platform's `internal` link
 * joins, as NVLink may join a rack. So a message takes that link when its distance is at most
 * FC_SAME_DOMAIN, while only ranks of the FC_SAME_NODE share memory, NICs and a disk. */
typedef enum { FC_SAME_NODE, FC_SAME_DOMAIN, FC_ACROSS_NETWORK } fc_distance;

/* The first domain has the first `domain_size` nodes, and so on. Node -1 stands for the network's
 * own switches, which are across the network from every rank. */
static inline fc_distance fc_distance_between(const fc_platform *platform, int node, int other_node)
{
    int size = platform->node.domain_size;
    if (node == other_node)
        return FC_SAME_NODE;
    return size > 1 && MIN(node, other_node) >= 0 && node / size == other_node / size
               ? FC_SAME_DOMAIN
               : FC_ACROSS_NETWORK;
}
