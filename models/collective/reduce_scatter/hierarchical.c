/* Reduce-scatter by nodes: a node's own contributions are added up inside it, so each block
 * leaves it once. */
#include "models/collective/algorithm.h"

const fc_algorithm fc_reduce_scatter_hierarchical = {
    .collective = FC_REDUCE_SCATTER,
    .name = "hierarchical",
    .summary = "reduce-scatter in the node, then on each rail",
    .idea = "Each node first adds up its own contributions, and then the ranks with the same place "
            "in each node finish the sums. A block leaves a node only once, and every NIC carries "
            "a share.",
    .cost = "(ceil(log2(k)) + ceil(log2(N))) alpha + (P-1) n (beta + gamma)",
    .step = fc_composed_step,
    .phases = {{FC_IN_TEAM, FC_REDUCE, NULL},
               {FC_IN_NODE, FC_REDUCE_SCATTER, NULL},
               {FC_ON_RAIL, FC_REDUCE_SCATTER, NULL},
               {FC_IN_TEAM, FC_SCATTER, NULL}},
    .by_node = true,
};
