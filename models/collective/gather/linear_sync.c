/* Linear gather on invitation: the root asks one rank at a time, and the next as soon as
 * the first segment is in, so that it is never flooded. Suits large blocks. */
#include "models/collective/patterns.h"

static fc_span first_segment(const fc_call *call, int rank)
{
    return fc_segment(call, fc_block(call, rank), 0);
}

static fc_span rest_of_block(const fc_call *call, int rank)
{
    fc_span block = fc_block(call, rank), first = first_segment(call, rank);
    return (fc_span){block.offset + first.bytes, block.bytes - first.bytes};
}

static bool invited_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    if (rank != call->root) {
        if (step == 0)
            fc_step_recv(out, call->root, FC_NOTHING);
        else
            fc_step_send(out, call->root,
                         step == 1 ? first_segment(call, rank) : rest_of_block(call, rank));
        return step < 3;
    }
    /* The root invites the other ranks in order, one in each step. */
    int peer = (int)step + (step >= rank), previous = (int)step - (step <= rank);
    if (step > 0 && step < call->ranks)
        fc_step_recv(out, previous, rest_of_block(call, previous));
    if (peer < call->ranks) {
        fc_step_send(out, peer, FC_NOTHING);
        fc_step_recv(out, peer, first_segment(call, peer));
    }
    return step < call->ranks;
}

const fc_algorithm fc_gather_linear_sync = {
    .collective = FC_GATHER,
    .name = "linear-sync",
    .openmpi_number = 3,
    .summary = "the root asks one rank after another for its block",
    .idea = "The root invites one rank at a time to send its block. It is never flooded with "
            "blocks that it has no room for, but each invitation costs a latency.",
    .cost = "(P-1)(2 alpha + n beta)",
    .exact = "S == 1",
    .step = invited_step,
    .uses = FC_USES_SEGMENT,
};
