/* Linear scan: each rank adds its vector to the sum of those before it and passes that on. */
#include "models/collective/patterns.h"

static bool linear_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    if (step == 0 && rank > 0)
        fc_step_reduce(out, rank - 1, fc_everything(call));
    if (step == 1 && rank + 1 < call->ranks)
        fc_step_send(out, rank + 1, fc_everything(call));
    return step < 2;
}

const fc_algorithm fc_scan_linear = {
    .collective = FC_SCAN,
    .name = "linear",
    .openmpi_number = 1,
    .summary = "the running sum passes from rank to rank",
    .idea = "Each rank adds its vector to the sum of those before it, and passes that on. It sends "
            "the least possible, but only one rank works at a time.",
    .cost = "(P-1)(alpha + n beta + n gamma)",
    .exact = "1",
    .step = linear_step,
};
