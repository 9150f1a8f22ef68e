/* Neighbour exchange allgather (Chen, Zhang, Zhang and Yuan, 2005): ranks turn left and right in
 * turn, and pass on two blocks at a time. Takes half the steps of the ring. */
#include "models/collective/patterns.h"

/* +1 or -1: the way that a rank faces in a step. */
static int facing(int rank, int64_t step)
{
    return (rank + step) % 2 ? -1 : 1;
}

/* The first of the two blocks that a rank gains in a step. After step 0 it has those of its own
 * even-odd pair, and then it gains the next pair out on alternate sides. */
static int64_t gained(int rank, int64_t step)
{
    return (rank & ~1) + 2 * facing(rank, step) * ((step + 1) / 2);
}

static bool neighbor_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int peer = fc_wrap(rank + facing(rank, step), call->ranks);
    if (step >= call->ranks / 2)
        return false;
    if (step == 0) {
        fc_step_send(out, peer, fc_block(call, rank));
        fc_step_recv(out, peer, fc_block(call, peer));
    } else {
        fc_step_add_blocks(out, FC_SEND, peer, call, gained(rank, step - 1), 2);
        fc_step_add_blocks(out, FC_RECV, peer, call, gained(rank, step), 2);
    }
    return true;
}

static const char IDEA[] = "Ranks turn to their left and right neighbours in turn, and pass on the "
                           "two blocks that they received last. It sends as little as the ring in "
                           "half the steps, but needs an even number of ranks.";

const fc_algorithm fc_allgather_neighbor = {
    .collective = FC_ALLGATHER,
    .name = "neighbor",
    .aliases = "neighbour neighbor-exchange",
    .openmpi_number = 5,
    .summary = "two blocks at a time, left and right in turn",
    .idea = IDEA,
    .needs = "P % 2 == 0 or P == 1",
    .cost = "floor(P/2) alpha + (P-1) n beta",
    .exact = "1",
    .step = neighbor_step,
};

const fc_algorithm fc_allgatherv_neighbor = {
    .collective = FC_ALLGATHERV,
    .name = "neighbor",
    .aliases = "neighbour neighbor-exchange",
    .openmpi_number = 4,
    .summary = "two blocks at a time, left and right in turn",
    .idea = IDEA,
    .needs = "P % 2 == 0 or P == 1",
    .cost = "floor(P/2) alpha + (P-1) n beta",
    .step = neighbor_step,
};
