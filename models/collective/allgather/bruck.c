/* Bruck's allgather: in round k each rank sends all that it has to the rank 2^k behind. Takes
 * the fewest rounds at any rank count, so it suits small blocks. */
#include "models/collective/patterns.h"

static bool bruck_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int ranks = call->ranks, distance = 1 << step, count = MIN(distance, ranks - distance);
    if (distance >= ranks)
        return false;
    fc_step_add_blocks(out, FC_SEND, fc_wrap(rank - distance, ranks), call, rank, count);
    fc_step_add_blocks(out, FC_RECV, fc_wrap(rank + distance, ranks), call, rank + distance, count);
    return true;
}

static const char IDEA[] =
    "Each rank sends all that it has to the rank 1, 2, 4, ... behind, so what it holds doubles in "
    "each step. It takes the fewest steps at any rank count, power of two or not.";

const fc_algorithm fc_allgather_bruck = {
    .collective = FC_ALLGATHER,
    .name = "bruck",
    .aliases = "brucks",
    .openmpi_number = 2,
    .summary = "each rank sends all its blocks to the rank 1, 2, 4, ... places before it",
    .idea = IDEA,
    .cost = "ceil(log2(P)) alpha + (P-1) n beta",
    .exact = "1",
    .step = bruck_step,
    .symmetry = FC_SYMMETRIC_BY_SHIFT,
};

const fc_algorithm fc_allgatherv_bruck = {
    .collective = FC_ALLGATHERV,
    .name = "bruck",
    .aliases = "brucks",
    .openmpi_number = 2,
    .summary = "each rank sends all its blocks to the rank 1, 2, 4, ... places before it",
    .idea = IDEA,
    .cost = "ceil(log2(P)) alpha + (P-1) n beta",
    .step = bruck_step,
};
