/* Scatter by nodes: blocks leave the root's node on their own rails, so that all its NICs send. */
#include "models/collective/algorithm.h"

const fc_algorithm fc_scatter_hierarchical = {
    .collective = FC_SCATTER,
    .name = "hierarchical",
    .summary = "scatter in the root's node, then on each rail",
    .idea = "The root deals the blocks out in its node, and each rank there serves those with its "
            "place in the other nodes. All of that node's NICs send.",
    .cost = "(ceil(log2(k)) + ceil(log2(N))) alpha + (P-1) n beta",
    .step = fc_composed_step,
    .phases = {{FC_IN_ROOT_NODE, FC_SCATTER, NULL},
               {FC_ON_RAIL, FC_SCATTER, NULL},
               {FC_IN_TEAM, FC_SCATTER, NULL}},
    .by_node = true,
};
