/* Linear reduce: the root takes one vector after another, from the last rank down. Suits a few
 * ranks. */
#include "models/collective/patterns.h"

static bool linear_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int peer = call->ranks - 1 - (int)step;
    if (rank != call->root) {
        fc_step_send(out, call->root, fc_everything(call));
        return step == 0;
    }
    if (peer >= 0 && peer != rank)
        fc_step_reduce(out, peer, fc_everything(call));
    return peer >= 0;
}

const fc_algorithm fc_reduce_linear = {
    .collective = FC_REDUCE,
    .name = "linear",
    .aliases = "basic-linear",
    .openmpi_number = 1,
    .summary = "the root takes one vector after another",
    .idea = "The root takes one vector after another and adds each to its sum. Everything crosses "
            "the root's link, so it suits only a few ranks.",
    .cost = "(P-1)(alpha + n beta + n gamma)",
    .exact = "1",
    .step = linear_step,
};
