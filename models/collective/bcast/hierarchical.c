/* Broadcast by nodes: over all of a node's NICs, or, as in MPICH, through one leader of each
 * node. */
#include "models/collective/algorithm.h"

const fc_algorithm fc_bcast_hierarchical = {
    .collective = FC_BCAST,
    .name = "hierarchical",
    .summary = "scatter in the root's node, bcast on each rail, allgather in the node",
    .idea = "The root deals the message out in its node, each part is broadcast to the other "
            "nodes, and the ranks of each node share the parts. Each byte enters a node once, and "
            "every NIC carries a share.",
    .cost = "(2 ceil(log2(k)) + ceil(log2(N))) alpha + (2(1 - 1/k) + ceil(log2(N))/k) n beta",
    .step = fc_composed_step,
    .phases = {{FC_IN_ROOT_NODE, FC_SCATTER, NULL},
               {FC_ON_RAIL, FC_BCAST, NULL},
               {FC_IN_NODE, FC_ALLGATHER, NULL},
               {FC_IN_TEAM, FC_BCAST, NULL}},
    .by_node = true,
};

const fc_algorithm fc_bcast_leaders = {
    .collective = FC_BCAST,
    .name = "leaders",
    .summary = "bcast among leaders, then in the node",
    .idea = "The message goes to one leader in each node, who passes it on inside. Only one rank a "
            "node uses the network, which suits short messages.",
    .cost = "(ceil(log2(k)) + ceil(log2(N)))(alpha + n beta)",
    .step = fc_composed_step,
    .phases = {{FC_ON_RAIL, FC_BCAST, NULL}, {FC_IN_TEAM, FC_BCAST, NULL}},
    .by_node = true,
    .leaders_only = true,
};
