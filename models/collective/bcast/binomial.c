/* Binomial broadcast: in round k every rank that has the data sends it 2^k ranks further on, which
 * serves the largest subtree first. Suits short messages.
 * Cost: ceil(log2 P)(alpha + n beta). */
#include "models/collective/patterns.h"

static bool binomial_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int self = fc_from_root(call, rank);
    int distance = 1 << ((self ? fc_floor_log2(self) : 0) + step);
    if (distance <= self)
        fc_step_recv(out, fc_real_rank(call, self - distance), fc_everything(call));
    else if (self + distance < call->ranks)
        fc_step_send(out, fc_real_rank(call, self + distance), fc_everything(call));
    else
        return false;
    return true;
}

const fc_algorithm fc_bcast_binomial = {
    .collective = FC_BCAST,
    .name = "binomial",
    .summary = "the ranks that have the data double in each round",
    .step = binomial_step,
};
