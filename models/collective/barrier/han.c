/* The barrier of Open MPI's han: a whole barrier in the node stands before and after that of the
 * leaders. */
#include "models/collective/algorithm.h"

const fc_algorithm fc_barrier_han = {
    .collective = FC_BARRIER,
    .name = "han",
    .summary = "barriers in the node, among leaders, and in the node again",
    .idea = "The ranks of a node meet in a barrier, then the leaders do, and a second barrier in "
            "the node releases its ranks. Only one rank a node uses the network.",
    .cost = "(2 ceil(log2(k)) + ceil(log2(N))) alpha",
    .step = fc_composed_step,
    .phases = {{FC_IN_TEAM, FC_BARRIER, NULL},
               {FC_ON_RAIL, FC_BARRIER, NULL},
               {FC_IN_TEAM, FC_BARRIER, NULL}},
    .by_node = true,
    .leaders_only = true,
};
