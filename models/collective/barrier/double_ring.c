/* Double-ring barrier: a token goes round once to see that everyone has arrived, and once more
 * to say so. Has the fewest messages in flight. */
#include "models/collective/patterns.h"

static bool ring_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    /* In each lap rank 0 sends and then receives, and the others receive and then send. */
    bool sends = (step % 2 == 0) == (rank == 0);
    fc_step_add(out, sends ? FC_SEND : FC_RECV, fc_wrap(sends ? rank + 1 : rank - 1, call->ranks),
                FC_NOTHING);
    return step < 4 && call->ranks > 1;
}

const fc_algorithm fc_barrier_double_ring = {
    .collective = FC_BARRIER,
    .name = "double-ring",
    .openmpi_number = 2,
    .summary = "a token goes twice round a ring",
    .idea = "A token goes round the ring once to see that everyone has arrived, and once more to "
            "say so. Only one message is ever in flight, which makes it the slowest barrier.",
    .cost = "2 P alpha",
    .exact = "P > 1",
    .step = ring_step,
};
