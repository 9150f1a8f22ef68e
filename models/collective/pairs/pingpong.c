/* Ping-pong: each rank of the first half sends to its partner in the second, which answers, as
 * in osu_latency and osu_multi_lat. The time reported is one way. */
#include "models/collective/patterns.h"

static bool pingpong_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int pairs = call->ranks / 2;
    bool sends = (rank < pairs) == (step == 0);
    fc_step_add(out, sends ? FC_SEND : FC_RECV, (rank + pairs) % call->ranks, fc_everything(call));
    return step < 2;
}

const fc_algorithm fc_pingpong_blocking = {
    .collective = FC_PINGPONG,
    .name = "blocking",
    .summary = "a message and its answer, between each pair",
    .idea = "A rank sends a message, and its partner sends it back. Half of the round trip is the "
            "time of one message, measured on one clock.",
    .needs = "P % 2 == 0",
    .cost = "alpha + n beta",
    .exact = "1",
    .step = pingpong_step,
};
