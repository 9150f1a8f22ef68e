/* NCCL's parallel aggregated trees (PAT): Bruck's pattern with the farthest partner first, so
 * that the most blocks go the shortest way. The reduce-scatter runs it backwards. */
#include "models/collective/nccl/channels.h"

/* Adds a message with the blocks of the ranks 0, 2d, 4d, ... behind `holder`, where d is
 * `distance`. It leaves out those that would pass their owner again if they moved d further. */
static void add_blocks(const fc_call *call, fc_action action, int peer, int holder, int distance,
                       fc_step *out)
{
    int count = (call->ranks + distance - 1) / (2 * distance);
    fc_step_add_message(out, action, peer,
                        count * fc_channel_share(call, fc_block(call, 0), out->channel).bytes);
    for (int i = 0; out->pieces && i < count; i++)
        fc_step_add_piece(
            out, fc_channel_share(call, fc_block(call, holder - 2 * i * distance), out->channel));
}

static bool pat_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int ranks = call->ranks, rounds = fc_ceil_log2(ranks);
    bool reduces = call->method->algorithm->collective == FC_REDUCE_SCATTER;
    if (step == rounds)
        return false;
    fc_channel_enter(call, out);
    int distance = 1 << (reduces ? step : rounds - 1 - step),
        behind = fc_wrap(rank - distance, ranks);
    add_blocks(call, reduces ? FC_RECV_AND_REDUCE : FC_SEND, fc_wrap(rank + distance, ranks), rank,
               distance, out);
    add_blocks(call, reduces ? FC_SEND : FC_RECV, behind, behind, distance, out);
    return true;
}

const fc_algorithm fc_allgather_nccl_pat = {
    .collective = FC_ALLGATHER,
    .name = "nccl-pat",
    .summary = "NCCL's logarithmic trees, for one GPU a node",
    .idea = "What a rank holds doubles in each step as in Bruck's algorithm, but the farthest "
            "partner comes first. The steps are few, and the largest messages go the shortest way.",
    .cost = "ceil(log2(P)) alpha + (P-1) n beta",
    .step = pat_step,
    .by_node = true,
    .nccl = "pat",
};

const fc_algorithm fc_reduce_scatter_nccl_pat = {
    .collective = FC_REDUCE_SCATTER,
    .name = "nccl-pat",
    .summary = "NCCL's logarithmic trees, for one GPU a node",
    .idea = "The blocks that a rank has left halve in each step, and the nearest partner comes "
            "first. The steps are few, and the largest messages go the shortest way.",
    .cost = "ceil(log2(P)) alpha + (P-1) n beta",
    .step = pat_step,
    .by_node = true,
    .nccl = "pat",
};
