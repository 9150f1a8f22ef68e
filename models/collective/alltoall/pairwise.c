/* Pairwise all-to-all: in step k each rank sends to the one k ahead and receives from the one k
 * behind. One message a NIC at a time keeps congestion low, so it suits large blocks. */
#include "models/collective/patterns.h"

static bool pairwise_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_step_swap_parcels(out, call, rank, step + 1);
    return step < call->ranks - 1;
}

static const char IDEA[] =
    "In step k, each rank sends to the one k ahead and receives from the one k behind. Every block "
    "travels once and each link carries one at a time, which suits large blocks.";

const fc_algorithm fc_alltoall_pairwise = {
    .collective = FC_ALLTOALL,
    .name = "pairwise",
    .openmpi_number = 2,
    .summary = "one partner at a time, at growing distances",
    .idea = IDEA,
    .cost = "(P-1)(alpha + n beta)",
    .exact = "1",
    .step = pairwise_step,
    .symmetry = FC_SYMMETRIC_BY_SHIFT,
};

const fc_algorithm fc_alltoallv_pairwise = {
    .collective = FC_ALLTOALLV,
    .name = "pairwise",
    .openmpi_number = 2,
    .summary = "one partner at a time, at growing distances",
    .idea = IDEA,
    .cost = "(P-1)(alpha + n beta)",
    .step = pairwise_step,
};

const fc_algorithm fc_alltoall_two_ranks = {
    .collective = FC_ALLTOALL,
    .name = "two-ranks",
    .aliases = "two-proc two-procs",
    .openmpi_number = 5,
    .summary = "the two ranks swap a block",
    .idea = "Each of the two ranks sends the other its block. The link carries both directions at "
            "once, so the swap costs one message.",
    .needs = "P <= 2",
    .cost = "(P-1)(alpha + n beta)",
    .exact = "1",
    .step = pairwise_step,
};
