/* Linear scatter: every block goes straight from the root, which serves a window of ranks at a
 * time. No block travels twice, so it suits large ones. */
#include "models/collective/patterns.h"

bool fc_scatter_linear_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    if (rank != call->root) {
        fc_step_recv(out, call->root, fc_block(call, rank));
        return step == 0;
    }
    int64_t window = call->method->window, first = step * window;
    for (int64_t other = first; other < MIN(first + window, call->ranks - 1); other++) {
        int peer = (int)other + (other >= rank); /* skips the root */
        fc_step_send(out, peer, fc_block(call, peer));
    }
    return first < call->ranks - 1;
}

const fc_algorithm fc_scatter_linear = {
    .collective = FC_SCATTER,
    .name = "linear",
    .aliases = "linear-nb",
    .openmpi_number = 3,
    .summary = "the root sends every block at once",
    .idea = "The root sends every block straight to its owner, all at once. No block travels "
            "twice, and the root's link sets the pace.",
    .cost = "alpha + (P-1) n beta",
    .exact = "P > 1",
    .step = fc_scatter_linear_step,
    .uses = FC_USES_WINDOW,
    .defaults = {.window = FC_ALL_AT_ONCE},
};

const fc_algorithm fc_scatter_basic_linear = {
    .collective = FC_SCATTER,
    .name = "basic-linear",
    .openmpi_number = 1,
    .summary = "the root sends one block after another",
    .idea = "The root sends one block after another, each straight to its owner. No block travels "
            "twice, but the root handles a message for every rank.",
    .cost = "alpha + (P-1) n beta",
    .exact = "P > 1",
    .step = fc_scatter_linear_step,
    .defaults = {.window = 1},
};
