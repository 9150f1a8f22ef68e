/* Pairwise all-to-all: in step k each rank sends to the one k ahead and receives from the one k
 * behind. One message a NIC at a time keeps congestion low, so it suits large blocks.
 * Cost: (P-1)(alpha + n beta). */
#include "models/collective/patterns.h"

static bool pairwise_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    if (step == call->ranks - 1)
        return false;
    int to = fc_wrap(rank + step + 1, call->ranks), from = fc_wrap(rank - step - 1, call->ranks);
    fc_step_send(out, to, fc_parcel(call, rank, to));
    fc_step_recv(out, from, fc_parcel(call, from, rank));
    return true;
}

const fc_algorithm fc_alltoall_pairwise = {
    .collective = FC_ALLTOALL,
    .name = "pairwise",
    .summary = "one partner at a time, at growing distances",
    .step = pairwise_step,
};
