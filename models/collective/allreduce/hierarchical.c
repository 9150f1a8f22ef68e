/* Allreduce by nodes. The hierarchical form divides the vector among a node's ranks, so that
 * each NIC carries its share. With leaders, as in MPICH, one rank of each node carries it all. */
#include "models/collective/algorithm.h"

const fc_algorithm fc_allreduce_hierarchical = {
    .collective = FC_ALLREDUCE,
    .name = "hierarchical",
    .summary = "reduce-scatter in the node, allreduce on each rail, allgather in the node",
    .idea = "The ranks of a node divide the vector among them, each reduces its part with the "
            "other nodes, and then they share the parts. Each byte is added up in the node before "
            "it meets the network, and every NIC carries a share.",
    .cost = "2(ceil(log2(k)) + ceil(log2(N))) alpha + (1 - 1/P) n (2 beta + gamma)",
    .step = fc_composed_step,
    .phases = {{FC_IN_TEAM, FC_REDUCE, NULL},
               {FC_IN_NODE, FC_REDUCE_SCATTER, NULL},
               {FC_ON_RAIL, FC_ALLREDUCE, NULL},
               {FC_IN_NODE, FC_ALLGATHER, NULL},
               {FC_IN_TEAM, FC_BCAST, NULL}},
    .by_node = true,
};

const fc_algorithm fc_allreduce_leaders = {
    .collective = FC_ALLREDUCE,
    .name = "leaders",
    .summary = "reduce in the node, allreduce among leaders, bcast in the node",
    .idea = "Each node adds its vectors up at a leader, the leaders run an allreduce, and each "
            "tells its node. Only one rank a node uses the network, which suits short vectors.",
    .cost = "(2 ceil(log2(k)) + ceil(log2(N)))(alpha + n beta) + (ceil(log2(k)) + ceil(log2(N))) n "
            "gamma",
    .step = fc_composed_step,
    .phases = {{FC_IN_TEAM, FC_REDUCE, NULL},
               {FC_ON_RAIL, FC_ALLREDUCE, NULL},
               {FC_IN_TEAM, FC_BCAST, NULL}},
    .by_node = true,
    .leaders_only = true,
};
