/* Recursive-doubling scan: partners swap the sums of their halves of a growing group, and only
 * the upper one adds what it gets to its result. */
#include "models/collective/patterns.h"

static bool doubling_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int partner = rank ^ 1 << step;
    if (partner < call->ranks) {
        fc_step_send(out, partner, fc_everything(call));
        fc_step_add(out, partner < rank ? FC_RECV_AND_REDUCE : FC_RECV_TO_PASS_ON, partner,
                    fc_everything(call));
    }
    return 1 << step < call->ranks;
}

const fc_algorithm fc_scan_recursive_doubling = {
    .collective = FC_SCAN,
    .name = "recursive-doubling",
    .openmpi_number = 2,
    .summary = "partners at doubling distances swap partial sums",
    .idea =
        "Partners at distance 1, 2, 4, ... swap the sums of their groups, and only the upper one "
        "adds what it gets to its result. It takes the fewest steps, each with the whole vector.",
    .cost = "ceil(log2(P))(alpha + n beta + n gamma)",
    .exact = "P == pow2(P)",
    .step = doubling_step,
};
