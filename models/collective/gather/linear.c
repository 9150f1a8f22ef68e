/* Linear gather: every block goes straight to the root, which serves a window of ranks at a
 * time. No block travels twice, so it suits large ones. */
#include "models/collective/patterns.h"

bool fc_gather_linear_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    if (rank != call->root) {
        fc_step_send(out, call->root, fc_block(call, rank));
        return step == 0;
    }
    int64_t window = call->method->window, first = step * window;
    for (int64_t other = first; other < MIN(first + window, call->ranks - 1); other++) {
        int peer = (int)other + (other >= rank); /* skips the root */
        fc_step_recv(out, peer, fc_block(call, peer));
    }
    return first < call->ranks - 1;
}

const fc_algorithm fc_gather_linear = {
    .collective = FC_GATHER,
    .name = "linear",
    .summary = "every rank sends straight to the root",
    .idea = "Every rank sends its block straight to the root, which serves a window of ranks at a "
            "time. No block travels twice, which suits large ones.",
    .cost = "ceil((P-1)/w) alpha + (P-1) n beta",
    .exact = "1",
    .step = fc_gather_linear_step,
    .uses = FC_USES_WINDOW,
    .defaults = {.window = FC_ALL_AT_ONCE},
};

const fc_algorithm fc_gather_basic_linear = {
    .collective = FC_GATHER,
    .name = "basic-linear",
    .openmpi_number = 1,
    .summary = "the root takes one block after another",
    .idea = "The root takes one block after another. No block travels twice, but the root waits a "
            "latency for each.",
    .cost = "(P-1)(alpha + n beta)",
    .exact = "P > 1",
    .step = fc_gather_linear_step,
    .defaults = {.window = 1},
};

const fc_algorithm fc_incast_at_once = {
    .collective = FC_INCAST,
    .name = "at-once",
    .summary = "everyone sends to the root at the same time",
    .idea = "Everyone sends to the root at the same time. The messages share the root's link, so "
            "each gets only a part of its bandwidth.",
    .cost = "alpha + (P-1) n beta",
    .exact = "P > 1",
    .step = fc_gather_linear_step,
    .defaults = {.window = FC_ALL_AT_ONCE},
};
