/* Recursive-halving reduce-scatter: partners at distance P/2, P/4, ... each take over half of
 * the blocks that are left. Suits small and medium blocks. */
#include "models/collective/power_of_two.h"

static bool halving_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_pow2 group = fc_pow2_group(call->ranks, FC_ODD_PROXIES);
    int position = fc_pow2_position(group, rank);
    if (step == 0) {
        fc_pow2_extra_to_proxy(group, rank, FC_RECV_AND_REDUCE, fc_everything(call), out);
    } else if (step == group.rounds + 1) {
        fc_pow2_proxy_to_extra(group, rank, fc_block(call, rank & ~1), out);
    } else if (step <= group.rounds && position >= 0) {
        /* Each side keeps the blocks of the aligned run of `kept` positions that it is in. */
        int kept = group.size >> step, other = position ^ kept;
        fc_step_send(out, fc_pow2_rank(group, other),
                     fc_pow2_blocks(call, group, other & -kept, kept));
        fc_step_reduce(out, fc_pow2_rank(group, other),
                       fc_pow2_blocks(call, group, position & -kept, kept));
    }
    return step <= group.rounds + 1;
}

const fc_algorithm fc_reduce_scatter_recursive_halving = {
    .collective = FC_REDUCE_SCATTER,
    .name = "recursive-halving",
    .openmpi_number = 2,
    .summary = "partners at halving distances split the blocks",
    .idea = "Partners at distance P/2, P/4, ... each take over half of the blocks that are left, "
            "and add them up. On a power of two of ranks it sends as little as the ring, in the "
            "fewest steps.",
    .cost = "floor(log2(P)) alpha + (P-1) n (beta + gamma) + (P > pow2(P))(2 alpha + P n (beta + "
            "gamma))",
    .exact = "P == pow2(P)",
    .step = halving_step,
};
