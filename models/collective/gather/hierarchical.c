/* Gather by nodes: blocks reach the root's node on their own rails, so that all its NICs take
 * them in. */
#include "models/collective/algorithm.h"

const fc_algorithm fc_gather_hierarchical = {
    .collective = FC_GATHER,
    .name = "hierarchical",
    .summary = "gather on each rail, then in the root's node",
    .idea = "The ranks with the same place in each node gather their blocks in the root's node, "
            "where the root collects them. All of that node's NICs take blocks in.",
    .cost = "(ceil(log2(k)) + ceil(log2(N))) alpha + (P-1) n beta",
    .step = fc_composed_step,
    .phases = {{FC_IN_TEAM, FC_GATHER, NULL},
               {FC_ON_RAIL, FC_GATHER, NULL},
               {FC_IN_ROOT_NODE, FC_GATHER, NULL}},
    .by_node = true,
};
