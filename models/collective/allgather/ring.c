/* Ring allgather: each rank passes on the block that it received last. Moves the least data
 * possible, so it suits large blocks. */
#include "models/collective/patterns.h"

static bool ring_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int ranks = call->ranks;
    if (step >= ranks - 1)
        return false;
    fc_step_send(out, fc_wrap(rank + 1, ranks), fc_block(call, rank - step));
    fc_step_recv(out, fc_wrap(rank - 1, ranks), fc_block(call, rank - step - 1));
    out->alike = call->starts ? 0 : ranks - 2 - step;
    return true;
}

static const char RING_IDEA[] = "In each step, every rank passes on the block that it received "
                                "last. It sends the least possible and only to a neighbour, which "
                                "suits large blocks, but its steps grow with the ranks.";

const fc_algorithm fc_allgather_ring = {
    .collective = FC_ALLGATHER,
    .name = "ring",
    .openmpi_number = 4,
    .summary = "each rank passes on the block that it received last",
    .idea = RING_IDEA,
    .cost = "(P-1)(alpha + n beta)",
    .exact = "1",
    .step = ring_step,
};

const fc_algorithm fc_allgatherv_ring = {
    .collective = FC_ALLGATHERV,
    .name = "ring",
    .openmpi_number = 3,
    .summary = "each rank passes on the block that it received last",
    .idea = RING_IDEA,
    .cost = "(P-1)(alpha + n beta)",
    .step = ring_step,
};

static const char TWO_RANKS_IDEA[] =
    "Each of the two ranks sends the other its block. The link carries both directions at once, so "
    "the swap costs one message.";

const fc_algorithm fc_allgather_two_ranks = {
    .collective = FC_ALLGATHER,
    .name = "two-ranks",
    .aliases = "two-proc two-procs",
    .openmpi_number = 6,
    .summary = "the two ranks swap their blocks",
    .idea = TWO_RANKS_IDEA,
    .needs = "P <= 2",
    .cost = "(P-1)(alpha + n beta)",
    .exact = "1",
    .step = ring_step,
};

const fc_algorithm fc_allgatherv_two_ranks = {
    .collective = FC_ALLGATHERV,
    .name = "two-ranks",
    .aliases = "two-proc two-procs",
    .openmpi_number = 5,
    .summary = "the two ranks swap their blocks",
    .idea = TWO_RANKS_IDEA,
    .needs = "P <= 2",
    .cost = "(P-1)(alpha + n beta)",
    .step = ring_step,
};
