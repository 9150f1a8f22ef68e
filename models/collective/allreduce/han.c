/* The allreduce of Open MPI's han: a pipeline of segments through four phases, in which the
 * leaders reduce to one of them and broadcast from it. */
#include "models/collective/han.h"

static bool han_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    static const fc_han_stage stages[] = {{.delay = 0}, {.delay = 1}, {.delay = 2}, {.delay = 3}};
    return fc_han_step(call, stages, rank, step, out);
}

const fc_algorithm fc_allreduce_han = {
    .collective = FC_ALLREDUCE,
    .name = "han",
    .summary = "segments are reduced in the node and among leaders, and broadcast back",
    .idea =
        "Each segment is added up in the node and then among the leaders, and the sum goes back "
        "the same way. The four phases work on different segments at once, but only one rank a "
        "node uses the network.",
    .cost = "S((2 ceil(log2(k)) + 2 ceil(log2(N)))(alpha + s beta) + (ceil(log2(k)) + "
            "ceil(log2(N))) s gamma)",
    .step = han_step,
    .uses = FC_USES_SEGMENT,
    .defaults = {.segment_bytes = FC_HAN_SEGMENT_BYTES},
    .phases = {{FC_IN_TEAM, FC_REDUCE, NULL},
               {FC_ON_RAIL, FC_REDUCE, FC_LIBNBC},
               {FC_ON_RAIL, FC_BCAST, FC_LIBNBC},
               {FC_IN_TEAM, FC_BCAST, NULL}},
    .by_node = true,
    .leaders_only = true,
};
