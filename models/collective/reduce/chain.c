/* Reduce along chains that end at the root, in segments. One chain is a pipeline, which suits
 * long vectors: every link is busy at once. */
#include "models/collective/trees.h"

static bool chain_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_tree_node tree;
    fc_tree_chains(call, rank, call->method->radix, &tree);
    return fc_tree_reduce(call, &tree, step, out);
}

const fc_algorithm fc_reduce_chain = {
    .collective = FC_REDUCE,
    .name = "chain",
    .openmpi_number = 2,
    .summary = "segments flow up several chains",
    .idea = "The ranks form several chains that end at the root, and each adds its own segment to "
            "the one that it passes on. More chains are shorter, but they share the root's link.",
    .cost = "(ceil((P-1)/r) - 1 + r S)(alpha + s beta + s gamma)",
    .exact = "S == 1 and P > 1 and (P-1) % r == 0",
    .step = chain_step,
    .uses = FC_USES_SEGMENT | FC_USES_RADIX,
    .defaults = {.radix = 4},
};

const fc_algorithm fc_reduce_pipeline = {
    .collective = FC_REDUCE,
    .name = "pipeline",
    .openmpi_number = 3,
    .summary = "segments flow up one chain",
    .idea = "The ranks form one chain, and each adds its own segment to the one that it passes on. "
            "Once the chain is full every link is busy, so it suits long vectors.",
    .cost = "(P - 2 + S)(alpha + s beta + s gamma)",
    .exact = "P > 1 and n % s == 0",
    .step = chain_step,
    .uses = FC_USES_SEGMENT,
    .defaults = {.segment_bytes = 64 << 10, .radix = 1},
};
