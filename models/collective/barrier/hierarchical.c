/* Barrier by nodes: only one leader of each node uses the network. */
#include "models/collective/algorithm.h"

const fc_algorithm fc_barrier_hierarchical = {
    .collective = FC_BARRIER,
    .name = "hierarchical",
    .aliases = "leaders",
    .summary = "gather in the node, barrier among leaders, release in the node",
    .idea = "The ranks of a node report to a leader, the leaders run a barrier, and each releases "
            "its node. Only one rank a node uses the network.",
    .cost = "(2 ceil(log2(k)) + ceil(log2(N))) alpha",
    .step = fc_composed_step,
    .phases = {{FC_IN_TEAM, FC_REDUCE, NULL},
               {FC_ON_RAIL, FC_BARRIER, NULL},
               {FC_IN_TEAM, FC_BCAST, NULL}},
    .by_node = true,
    .leaders_only = true,
};
