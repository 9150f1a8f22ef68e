/* The reduce of Open MPI's han: the leaders reduce one segment while their nodes add up the next.
 */
#include "models/collective/han.h"

static bool han_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    static const fc_han_stage stages[] = {{.delay = 0}, {.delay = 1}};
    return fc_han_step(call, stages, rank, step, out);
}

const fc_algorithm fc_reduce_han = {
    .collective = FC_REDUCE,
    .name = "han",
    .summary = "segments are reduced in the node, then among leaders",
    .idea =
        "Each node adds a segment up at its leader, while the leaders reduce the segment before "
        "it. The network and the nodes work at once, but only one rank a node uses the network.",
    .cost =
        "(ceil(log2(k)) + ceil(log2(N)) + (S-1) ceil(log2(max(k, N))))(alpha + s beta + s gamma)",
    .step = han_step,
    .uses = FC_USES_SEGMENT,
    .defaults = {.segment_bytes = FC_HAN_SEGMENT_BYTES},
    .phases = {{FC_IN_TEAM, FC_REDUCE, NULL}, {FC_ON_RAIL, FC_REDUCE, FC_LIBNBC}},
    .by_node = true,
    .leaders_only = true,
};
