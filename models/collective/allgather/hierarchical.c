/* Allgather by nodes: each block enters a node once, through the NIC of its own rail, and is
 * shared inside. */
#include "models/collective/algorithm.h"

const fc_algorithm fc_allgather_hierarchical = {
    .collective = FC_ALLGATHER,
    .name = "hierarchical",
    .summary = "allgather on each rail, then in the node",
    .idea = "The ranks with the same place in each node gather their blocks, and then each node "
            "shares what it has. A block enters a node only once, and every NIC carries a share.",
    .cost = "(ceil(log2(k)) + ceil(log2(N))) alpha + (P-1) n beta",
    .step = fc_composed_step,
    .phases = {{FC_IN_TEAM, FC_GATHER, NULL},
               {FC_ON_RAIL, FC_ALLGATHER, NULL},
               {FC_IN_NODE, FC_ALLGATHER, NULL},
               {FC_IN_TEAM, FC_BCAST, NULL}},
    .by_node = true,
};
