/* In-network allreduce, as InfiniBand's SHARP does it: every rank sends its vector once, and the
 * switches add the vectors up and return the sum as they stream through. Halves the ring's
 * traffic and needs one latency. */
#include "models/collective/patterns.h"

static bool aggregation_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    bool is_switch = rank == call->ranks;
    if (step == 2 || call->ranks == 1)
        return false;
    if (!is_switch)
        fc_step_add(out, step == 0 ? FC_SEND : FC_RECV, call->ranks, fc_everything(call));
    for (int peer = 0; is_switch && peer < call->ranks; peer++)
        fc_step_add(out, step == 0 ? FC_RECV_AND_REDUCE : FC_SEND, peer, fc_everything(call));
    return true;
}

const fc_algorithm fc_allreduce_in_network = {
    .collective = FC_ALLREDUCE,
    .name = "in-network",
    .aliases = "sharp",
    .summary = "the switches add the vectors up",
    .idea = "Every rank sends its vector once, and the switches add the vectors up and return the "
            "sum as they stream through. That halves the ring's traffic and takes one latency, but "
            "needs switches that can add.",
    .needs = "sharp",
    .cost = "alpha + n beta",
    .exact = "P > 1 and k == 1",
    .step = aggregation_step,
    .in_network = true,
};
