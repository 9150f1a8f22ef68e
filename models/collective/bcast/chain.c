/* Broadcast along chains that start at the root, in segments. One chain is a pipeline, which
 * suits long messages: every link is busy at once. */
#include "models/collective/trees.h"

static bool chain_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    fc_tree_node tree;
    fc_tree_chains(call, rank, call->method->radix, &tree);
    return fc_tree_bcast(call, &tree, fc_everything(call), FC_ALL_AT_ONCE, step, out);
}

const fc_algorithm fc_bcast_chain = {
    .collective = FC_BCAST,
    .name = "chain",
    .openmpi_number = 2,
    .summary = "segments flow down several chains",
    .idea = "The ranks form several chains that start at the root, and each passes a segment on as "
            "soon as it has it. More chains are shorter, but they share the root's link.",
    .cost = "S(alpha + min(r, P-1) s beta) + (ceil((P-1)/r) - 1)(alpha + s beta)",
    .exact = "S == 1 and P > 1",
    .step = chain_step,
    .uses = FC_USES_SEGMENT | FC_USES_RADIX,
    .defaults = {.radix = 4},
};

const fc_algorithm fc_bcast_pipeline = {
    .collective = FC_BCAST,
    .name = "pipeline",
    .openmpi_number = 3,
    .summary = "segments flow down one chain",
    .idea = "The ranks form one chain, and each passes a segment on while it receives the next. "
            "Once the chain is full every link is busy, so a long message costs little more than "
            "sending it once.",
    .cost = "(P - 2 + S)(alpha + s beta)",
    .exact = "P > 1 and n % s == 0",
    .step = chain_step,
    .uses = FC_USES_SEGMENT,
    .defaults = {.segment_bytes = 64 << 10, .radix = 1},
};
