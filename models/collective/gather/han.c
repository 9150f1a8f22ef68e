/* The gather of Open MPI's han: the blocks of a node leave it together, from its leader. */
#include "models/collective/algorithm.h"

const fc_algorithm fc_gather_han = {
    .collective = FC_GATHER,
    .name = "han",
    .summary = "gather in the node, then among leaders",
    .idea = "Each leader gathers its node's blocks, and the root gathers them from the leaders. "
            "The network sees fewer and larger messages, which suits small blocks.",
    .cost = "(ceil(log2(k)) + ceil(log2(N))) alpha + (P-1) n beta",
    .step = fc_composed_step,
    .phases = {{FC_IN_TEAM, FC_GATHER, NULL}, {FC_ON_RAIL, FC_GATHER, NULL}},
    .by_node = true,
    .leaders_only = true,
};
