/* K-nomial broadcast: a rank serves r - 1 subtrees in each round, so there are fewer rounds than
 * in the binomial tree. Suits short messages on NICs that can send many at once. */
#include "models/collective/trees.h"

static bool knomial_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    const fc_method *method = call->method;
    fc_tree_node tree;
    fc_tree_knomial(call, rank, MAX(method->radix, 2), &tree);
    return fc_tree_bcast(call, &tree, fc_everything(call),
                         method->window ? method->window : MAX(method->radix - 1, 1), step, out);
}

const fc_algorithm fc_bcast_knomial = {
    .collective = FC_BCAST,
    .name = "knomial",
    .aliases = "k-nomial",
    .openmpi_number = 7,
    .summary = "the ranks that have the data grow r-fold in each round",
    .idea = "In each round, every rank that has the data sends it to r - 1 others at once. There "
            "are fewer rounds than in the binomial tree, but those sends share one link, so it "
            "suits short messages.",
    .needs = "r >= 2",
    .cost = "ceil(log2(P)/log2(r))(alpha + (r-1) n beta)",
    .exact = "P == r^ceil(log2(P)/log2(r)) and S == 1 and w == 0",
    .step = knomial_step,
    .uses = FC_USES_SEGMENT | FC_USES_WINDOW | FC_USES_RADIX,
    .defaults = {.radix = 4},
};
