/* Reduce by nodes: over all of a node's NICs, or, as in MPICH, through one leader of each node. */
#include "models/collective/algorithm.h"

const fc_algorithm fc_reduce_hierarchical = {
    .collective = FC_REDUCE,
    .name = "hierarchical",
    .summary = "reduce-scatter in the node, reduce on each rail, gather at the root",
    .idea = "The ranks of a node divide the vector among them, each part is reduced across the "
            "nodes, and the root gathers the parts. Each byte is added up in the node before it "
            "meets the network, and every NIC carries a share.",
    .cost = "(2 ceil(log2(k)) + ceil(log2(N))) alpha + (1 - 1/k) n (2 beta + gamma) + "
            "ceil(log2(N)) n/k (beta + gamma)",
    .step = fc_composed_step,
    .phases = {{FC_IN_TEAM, FC_REDUCE, NULL},
               {FC_IN_NODE, FC_REDUCE_SCATTER, NULL},
               {FC_ON_RAIL, FC_REDUCE, NULL},
               {FC_IN_ROOT_NODE, FC_GATHER, NULL}},
    .by_node = true,
};

const fc_algorithm fc_reduce_leaders = {
    .collective = FC_REDUCE,
    .name = "leaders",
    .summary = "reduce in the node, then among leaders",
    .idea = "Each node adds its vectors up at a leader, and the leaders reduce to the root. Only "
            "one rank a node uses the network, which suits short vectors.",
    .cost = "(ceil(log2(k)) + ceil(log2(N)))(alpha + n beta + n gamma)",
    .step = fc_composed_step,
    .phases = {{FC_IN_TEAM, FC_REDUCE, NULL}, {FC_ON_RAIL, FC_REDUCE, NULL}},
    .by_node = true,
    .leaders_only = true,
};
