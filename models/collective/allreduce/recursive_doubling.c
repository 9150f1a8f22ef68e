/* Recursive-doubling allreduce: partners at distance 1, 2, 4, ... swap and add their whole
 * vectors. Takes the fewest steps, so it suits short vectors. Ranks beyond a power of two hand
 * their vector to a neighbour first and get the result last. Without data, it is a barrier. */
#include "models/collective/power_of_two.h"

static bool doubling_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_pow2 group = fc_pow2_group(call->ranks, FC_ODD_PROXIES);
    int position = fc_pow2_position(group, rank);
    fc_span vector = fc_everything(call);
    if (step == 0) {
        fc_pow2_extra_to_proxy(group, rank, FC_RECV_AND_REDUCE, vector, out);
    } else if (step == group.rounds + 1) {
        fc_pow2_proxy_to_extra(group, rank, vector, out);
    } else if (step <= group.rounds && position >= 0) {
        int partner = fc_pow2_rank(group, position ^ 1 << (step - 1));
        fc_step_send(out, partner, vector);
        fc_step_reduce(out, partner, vector);
    }
    return step <= group.rounds + 1;
}

const fc_algorithm fc_allreduce_recursive_doubling = {
    .collective = FC_ALLREDUCE,
    .name = "recursive-doubling",
    .openmpi_number = 3,
    .summary = "partners at doubling distances swap whole vectors",
    .idea = "Partners at distance 1, 2, 4, ... swap their whole vectors and add them, so each step "
            "doubles the ranks in every sum. It takes the fewest steps, which suits short vectors, "
            "but every step sends the whole vector.",
    .cost = "(ceil(log2(P)) + (P > pow2(P)))(alpha + n beta) + ceil(log2(P)) n gamma",
    .exact = "P == pow2(P)",
    .step = doubling_step,
    .symmetry = FC_SYMMETRIC_BY_XOR,
};

const fc_algorithm fc_barrier_recursive_doubling = {
    .collective = FC_BARRIER,
    .name = "recursive-doubling",
    .openmpi_number = 3,
    .summary = "partners at doubling distances signal each other",
    .idea = "Partners at distance 1, 2, 4, ... signal each other, so each step doubles the "
            "arrivals that a rank has heard of. That is the fewest steps on a power of two of "
            "ranks; further ranks cost a step before and one after.",
    .cost = "(ceil(log2(P)) + (P > pow2(P))) alpha",
    .exact = "P == pow2(P)",
    .step = doubling_step,
    .symmetry = FC_SYMMETRIC_BY_XOR,
};

const fc_algorithm fc_barrier_two_ranks = {
    .collective = FC_BARRIER,
    .name = "two-ranks",
    .aliases = "two-proc two-procs",
    .openmpi_number = 5,
    .summary = "the two ranks signal each other",
    .idea = "Each of the two ranks signals the other. The signals cross on the way, so it takes "
            "one latency.",
    .needs = "P <= 2",
    .cost = "(P-1) alpha",
    .exact = "1",
    .step = doubling_step,
};
