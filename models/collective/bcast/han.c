/* The broadcast of Open MPI's han: one segment goes to the leaders while they pass the one before
 * on in their nodes. The first segment has nothing to overlap, and crosses in a blocking call. */
#include "models/collective/han.h"

static bool han_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    static const fc_han_stage stages[] = {
        {.takes = FC_FIRST_SEGMENT}, {.takes = FC_LATER_SEGMENTS}, {.delay = 1}};
    return fc_han_step(call, stages, rank, step, out);
}

const fc_algorithm fc_bcast_han = {
    .collective = FC_BCAST,
    .name = "han",
    .summary = "segments go to the leaders, then on in the node",
    .idea =
        "A segment goes to one leader in each node, while the leaders pass the segment before it "
        "on inside. The network and the nodes work at once, but only one rank a node uses the "
        "network.",
    .cost = "(ceil(log2(k)) + ceil(log2(N)) + (S-1) ceil(log2(max(k, N))))(alpha + s beta)",
    .step = han_step,
    .uses = FC_USES_SEGMENT,
    .defaults = {.segment_bytes = FC_HAN_SEGMENT_BYTES},
    .phases = {{FC_ON_RAIL, FC_BCAST, NULL},
               {FC_ON_RAIL, FC_BCAST, FC_LIBNBC},
               {FC_IN_TEAM, FC_BCAST, NULL}},
    .by_node = true,
    .leaders_only = true,
};
