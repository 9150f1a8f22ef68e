/* All-to-all by nodes: blocks first move inside the node to the rank on their receiver's rail,
 * and then cross in one message for each node. */
#include "models/collective/algorithm.h"

const fc_algorithm fc_alltoall_hierarchical = {
    .collective = FC_ALLTOALL,
    .name = "hierarchical",
    .summary = "all-to-all in the node, then on each rail",
    .idea = "Blocks first move inside the node to the rank with their receiver's place, and then "
            "cross in one message for each node. The network sees fewer and larger messages, but "
            "most blocks travel twice.",
    .needs = "P == N k",
    .cost = "(k + N - 2) alpha + (2P - k - N) n beta",
    .step = fc_composed_step,
    .phases = {{FC_IN_NODE, FC_ALLTOALL, NULL}, {FC_ON_RAIL, FC_ALLTOALL, NULL}},
    .by_node = true,
};
