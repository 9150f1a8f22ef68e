/* Streaming: each rank of the first half sends a window of messages to its partner in the
 * second, which then acknowledges them, as in osu_bw and osu_mbw_mr; or both send, as in
 * osu_bibw. The time reported is that for one message of the window. */
#include "models/collective/patterns.h"

static bool one_way_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int pairs = call->ranks / 2, partner = (rank + pairs) % call->ranks;
    bool sends = (rank < pairs) == (step == 0);
    for (int i = 0; i < (step == 0 ? call->method->window : 1); i++)
        fc_step_add(out, sends ? FC_SEND : FC_RECV, partner,
                    step == 0 ? fc_everything(call) : FC_NOTHING);
    return step < 2;
}

static bool two_way_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int partner = (rank + call->ranks / 2) % call->ranks;
    for (int i = 0; i < call->method->window; i++) {
        fc_step_send(out, partner, fc_everything(call));
        fc_step_recv(out, partner, fc_everything(call));
    }
    return step == 0;
}

const fc_algorithm fc_stream_one_way = {
    .collective = FC_STREAM,
    .name = "one-way",
    .summary = "a window of messages and an acknowledgement, between each pair",
    .idea = "A rank sends a window of messages without waiting, and its partner acknowledges them "
            "all. The latency is shared among the window, so what is left shows the bandwidth.",
    .needs = "P % 2 == 0 and w <= 65536",
    .cost = "2 alpha / w + n beta",
    .exact = "1",
    .step = one_way_step,
    .uses = FC_USES_WINDOW,
    .defaults = {.window = 64},
};

const fc_algorithm fc_stream_two_way = {
    .collective = FC_STREAM,
    .name = "two-way",
    .aliases = "bidirectional",
    .summary = "a window of messages in both directions at once",
    .idea = "Both ranks send a window of messages at the same time. On a link with a lane for each "
            "direction, that takes no longer than one way.",
    .needs = "P % 2 == 0 and w <= 65536",
    .cost = "alpha / w + n beta",
    .exact = "1",
    .step = two_way_step,
    .uses = FC_USES_WINDOW,
    .defaults = {.window = 64},
};
