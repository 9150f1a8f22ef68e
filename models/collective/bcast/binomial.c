/* Binomial broadcast: in round k every rank that has the data sends it 2^k ranks further on,
 * which serves the largest subtree first. Suits short messages. */
#include "models/collective/trees.h"

static bool binomial_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_tree_node tree;
    fc_tree_binomial(call, rank, &tree);
    return fc_tree_bcast(call, &tree, fc_everything(call), call->method->window, step, out);
}

const fc_algorithm fc_bcast_binomial = {
    .collective = FC_BCAST,
    .name = "binomial",
    .openmpi_number = 6,
    .summary = "the ranks that have the data double in each round",
    .idea = "In each round, every rank that has the data sends it to one that has not, so their "
            "number doubles. It takes the fewest rounds, which suits short messages, but the root "
            "sends the whole message in each.",
    .cost = "ceil(log2(P))(alpha + n beta)",
    .exact = "P == pow2(P) and S == 1 and w == 1",
    .step = binomial_step,
    .uses = FC_USES_SEGMENT | FC_USES_WINDOW,
    .defaults = {.window = 1},
};
