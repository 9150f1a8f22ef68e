/* The allgather of Open MPI's han: the leaders gather their nodes' blocks, exchange them, and
 * broadcast the whole array in their nodes. */
#include "models/collective/algorithm.h"

const fc_algorithm fc_allgather_han = {
    .collective = FC_ALLGATHER,
    .name = "han",
    .summary = "gather in the node, allgather among leaders, bcast in the node",
    .idea = "Each leader gathers its node's blocks, the leaders exchange them, and each tells its "
            "node. A block enters a node only once, but the whole array is then broadcast inside.",
    .cost = "(2 ceil(log2(k)) + ceil(log2(N))) alpha + (P - 1 + ceil(log2(k)) P) n beta",
    .step = fc_composed_step,
    .phases = {{FC_IN_TEAM, FC_GATHER, NULL},
               {FC_ON_RAIL, FC_ALLGATHER, NULL},
               {FC_IN_TEAM, FC_BCAST, NULL}},
    .by_node = true,
    .leaders_only = true,
};
