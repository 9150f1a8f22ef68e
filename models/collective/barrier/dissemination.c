/* Dissemination barrier: in round k each rank signals the one 2^k ahead, so news of every
 * arrival reaches everyone in the fewest rounds, at any rank count. */
#include "models/collective/patterns.h"

static bool dissemination_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int distance = 1 << step;
    if (distance >= call->ranks)
        return false;
    fc_step_send(out, fc_wrap(rank + distance, call->ranks), FC_NOTHING);
    fc_step_recv(out, fc_wrap(rank - distance, call->ranks), FC_NOTHING);
    return true;
}

const fc_algorithm fc_barrier_dissemination = {
    .collective = FC_BARRIER,
    .name = "dissemination",
    .aliases = "bruck",
    .openmpi_number = 4,
    .summary = "signals travel 1, 2, 4, ... ranks ahead",
    .idea = "Each rank signals the one 1, 2, 4, ... ahead, so each step doubles the arrivals that "
            "it has heard of. It takes the fewest steps at any rank count, power of two or not.",
    .cost = "ceil(log2(P)) alpha",
    .exact = "1",
    .step = dissemination_step,
    .symmetry = FC_SYMMETRIC_BY_SHIFT,
};
