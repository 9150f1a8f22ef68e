/* Linear broadcast: the root sends to everyone at once. Suits a few ranks. */
#include "models/collective/patterns.h"

static bool linear_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    if (rank != call->root)
        fc_step_recv(out, call->root, fc_everything(call));
    for (int peer = 0; rank == call->root && peer < call->ranks; peer++)
        if (peer != rank)
            fc_step_send(out, peer, fc_everything(call));
    return step == 0;
}

const fc_algorithm fc_bcast_linear = {
    .collective = FC_BCAST,
    .name = "linear",
    .aliases = "basic-linear",
    .openmpi_number = 1,
    .summary = "the root sends to everyone at once",
    .idea = "The root sends the whole message to everyone at once. It pays the latency only once, "
            "but every copy crosses the root's link.",
    .cost = "alpha + (P-1) n beta",
    .exact = "P > 1",
    .step = linear_step,
};
