/* Linear gather on invitation: the root calls on one rank at a time, and on the next as soon as
 * the first segment is in, so that it is never flooded. Suits large blocks. */
#include "models/collective/patterns.h"

static fc_span piece(const fc_call *call, int rank, bool first)
{
    fc_span block = fc_block(call, rank), start = fc_segment(call, block, 0);
    return first ? start : (fc_span){block.offset + start.bytes, block.bytes - start.bytes};
}

static bool invited_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    if (rank != call->root) {
        fc_step_add(out, step ? FC_SEND : FC_RECV, call->root,
                    step ? piece(call, rank, step == 1) : FC_NOTHING);
        return step < 3;
    }
    int peer = (int)step + (step >= rank), earlier = (int)step - (step <= rank);
    if (step > 0 && step < call->ranks)
        fc_step_recv(out, earlier, piece(call, earlier, false));
    if (peer < call->ranks) {
        fc_step_send(out, peer, FC_NOTHING);
        fc_step_recv(out, peer, piece(call, peer, true));
    }
    return step < call->ranks;
}

const fc_algorithm fc_gather_linear_sync = {
    .collective = FC_GATHER,
    .name = "linear-sync",
    .openmpi_number = 3,
    .summary = "the root calls on one rank after another",
    .idea = "The root invites one rank at a time to send its block. It is never flooded with "
            "blocks that it has no room for, but each invitation costs a latency.",
    .cost = "(P-1)(2 alpha + n beta)",
    .exact = "S == 1",
    .step = invited_step,
    .uses = FC_USES_SEGMENT,
};
