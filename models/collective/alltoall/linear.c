/* Linear all-to-all: every send and receive is posted at once, so the latency is paid once.
 * Suits medium blocks.
 * Cost: alpha + (P-1) n beta. */
#include "models/collective/patterns.h"

static bool linear_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    if (step > 0)
        return false;
    for (int distance = 1; distance < call->ranks; distance++) {
        int to = fc_wrap(rank - distance, call->ranks),
            from = fc_wrap(rank + distance, call->ranks);
        fc_step_send(out, to, fc_parcel(call, rank, to));
        fc_step_recv(out, from, fc_parcel(call, from, rank));
    }
    return true;
}

const fc_algorithm fc_alltoall_linear = {
    .collective = FC_ALLTOALL,
    .name = "linear",
    .summary = "everything is posted at once",
    .step = linear_step,
};
