/* Reduce up a binomial tree, in which half of the ranks that are left hand in their sums in each
 * round. Suits short vectors. */
#include "models/collective/trees.h"

static bool binomial_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_tree_node tree;
    fc_tree_knomial(call, rank, 2, &tree);
    return fc_tree_reduce(call, &tree, step, out);
}

const fc_algorithm fc_reduce_binomial = {
    .collective = FC_REDUCE,
    .name = "binomial",
    .openmpi_number = 5,
    .summary = "the ranks that hold a sum halve in each round",
    .idea = "In each round, half of the ranks that are left hand their sums to the other half. It "
            "takes the fewest rounds, which suits short vectors.",
    .cost = "S ceil(log2(P))(alpha + s beta + s gamma)",
    .exact = "P == pow2(P) and S == 1",
    .step = binomial_step,
    .uses = FC_USES_SEGMENT,
};
