/* Recursive-doubling allgather: partners at distance 1, 2, 4, ... swap all that they have. Suits
 * small blocks on a power of two of ranks; further ranks hand in their block first and get the
 * result last. */
#include "models/collective/power_of_two.h"

static bool doubling_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_pow2 group = fc_pow2_group(call->ranks, FC_ODD_PROXIES);
    int position = fc_pow2_position(group, rank);
    if (step == 0) {
        fc_pow2_extra_to_proxy(group, rank, FC_RECV, fc_block(call, rank & ~1), out);
    } else if (step == group.rounds + 1) {
        fc_pow2_proxy_to_extra(group, rank, fc_everything(call), out);
    } else if (step <= group.rounds && position >= 0) {
        /* Each side has the blocks of an aligned run of `count` positions. */
        int count = 1 << (step - 1), other = position ^ count;
        fc_step_send(out, fc_pow2_rank(group, other),
                     fc_pow2_blocks(call, group, position & -count, count));
        fc_step_recv(out, fc_pow2_rank(group, other),
                     fc_pow2_blocks(call, group, other & -count, count));
    }
    return step <= group.rounds + 1;
}

static const char IDEA[] = "Partners at distance 1, 2, 4, ... swap all that they have, so what a "
                           "rank holds doubles in each step. That is the fewest steps on a power "
                           "of two of ranks; further ranks cost a step before and one after.";

const fc_algorithm fc_allgather_recursive_doubling = {
    .collective = FC_ALLGATHER,
    .name = "recursive-doubling",
    .openmpi_number = 3,
    .summary = "partners at doubling distances swap all that they have",
    .idea = IDEA,
    .cost = "floor(log2(P)) alpha + (P-1) n beta + (P > pow2(P))(2 alpha + P n beta)",
    .exact = "P == pow2(P)",
    .step = doubling_step,
    .symmetry = FC_SYMMETRIC_BY_XOR,
};

const fc_algorithm fc_allgatherv_recursive_doubling = {
    .collective = FC_ALLGATHERV,
    .name = "recursive-doubling",
    .summary = "partners at doubling distances swap all that they have",
    .idea = IDEA,
    .cost = "floor(log2(P)) alpha + (P-1) n beta + (P > pow2(P))(2 alpha + P n beta)",
    .step = doubling_step,
};
