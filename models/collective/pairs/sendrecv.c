/* Sendrecv: every rank sends to the next and receives from the one before, as in IMB's Sendrecv
 * and nccl-tests' sendrecv_perf. */
#include "models/collective/patterns.h"

bool fc_sendrecv_shift_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_step_send(out, fc_wrap(rank + 1, call->ranks), fc_everything(call));
    fc_step_recv(out, fc_wrap(rank - 1, call->ranks), fc_everything(call));
    return step == 0 && call->ranks > 1;
}

const fc_algorithm fc_sendrecv_shift = {
    .collective = FC_SENDRECV,
    .name = "shift",
    .summary = "everyone sends to the next rank",
    .idea = "Every rank sends to the next and receives from the one before. All the links are busy "
            "at once, as in one step of a ring.",
    .cost = "alpha + n beta",
    .exact = "P > 1",
    .step = fc_sendrecv_shift_step,
};
