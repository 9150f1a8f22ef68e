/* The scatter of Open MPI's han: the blocks of a node reach it together, at its leader. */
#include "models/collective/algorithm.h"

const fc_algorithm fc_scatter_han = {
    .collective = FC_SCATTER,
    .name = "han",
    .summary = "scatter among leaders, then in the node",
    .idea = "The root sends each leader the blocks of its node, and the leaders deal them out. The "
            "network sees fewer and larger messages, which suits small blocks.",
    .cost = "(ceil(log2(k)) + ceil(log2(N))) alpha + (P-1) n beta",
    .step = fc_composed_step,
    .phases = {{FC_ON_RAIL, FC_SCATTER, NULL}, {FC_IN_TEAM, FC_SCATTER, NULL}},
    .by_node = true,
    .leaders_only = true,
};
