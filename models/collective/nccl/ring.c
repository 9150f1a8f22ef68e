/* NCCL's rings. Each channel has a ring of its own and a share of the data, which goes round in
 * loops of one chunk for each rank. A chunk's slices are lanes of their own, so that one travels
 * while the other is waited for. */
#include "models/collective/nccl/channels.h"

typedef struct {
    int channel, slice, position, next, previous;
} ring_lane;

static ring_lane enter_ring(const fc_call *call, int rank, fc_step *out)
{
    int channel = fc_channel_enter(call, out),
        position = fc_ring_position(call->layout, channel, rank);
    out->tag = (uint8_t)(call->lane % call->method->slices);
    return (ring_lane){channel, out->tag, position,
                       fc_ring_rank(call->layout, channel, position + 1),
                       fc_ring_rank(call->layout, channel, position - 1)};
}

/* NCCL's last loop is shorter than the others. Here all loops are equal, which takes as long and
 * lets the runtime skip steps. */
static int64_t count_loops(const fc_call *call, uint64_t bytes_per_rank)
{
    return fc_segments(call, (fc_span){0, bytes_per_rank});
}

static bool allreduce_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    ring_lane own = enter_ring(call, rank, out);
    int ranks = call->ranks, slices = call->method->slices;
    fc_span share = fc_channel_share(call, fc_everything(call), own.channel);
    int64_t steps = 2 * (int64_t)(ranks - 1), loops = count_loops(call, share.bytes / ranks);
    if (step >= steps * loops)
        return false;
    int64_t turn = step % steps;
    fc_span data = fc_part(call, share, step / steps * slices + own.slice, loops * slices);
    fc_step_send(out, own.next, fc_part(call, data, fc_wrap(own.position - turn, ranks), ranks));
    fc_step_add(out, turn < ranks - 1 ? FC_RECV_AND_REDUCE : FC_RECV, own.previous,
                fc_part(call, data, fc_wrap(own.position - turn - 1, ranks), ranks));
    out->alike = steps * loops - step - 1;
    return true;
}

/* The channel's share of the block whose owner is at a position of the ring. */
static fc_span share_at(const fc_call *call, const ring_lane *own, int64_t position)
{
    int owner = fc_ring_rank(call->layout, own->channel, position);
    return fc_channel_share(call, fc_block(call, owner), own->channel);
}

/* Allgather and reduce-scatter. A reduce-scatter starts each block one rank after its owner, so
 * that it ends there. */
static bool blocks_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    ring_lane own = enter_ring(call, rank, out);
    bool reduces = call->method->algorithm->collective == FC_REDUCE_SCATTER;
    int slices = call->method->slices;
    int64_t steps = call->ranks - 1,
            loops =
                count_loops(call, fc_everything(call).bytes / call->ranks / call->method->channels);
    if (step >= steps * loops)
        return false;
    int64_t sent = own.position - step % steps - reduces, part = step / steps * slices + own.slice;
    fc_step_send(out, own.next, fc_part(call, share_at(call, &own, sent), part, loops * slices));
    fc_step_add(out, reduces ? FC_RECV_AND_REDUCE : FC_RECV, own.previous,
                fc_part(call, share_at(call, &own, sent - 1), part, loops * slices));
    out->alike = call->starts ? 0 : steps * loops - step - 1;
    return true;
}

/* A broadcast starts at the root, and a reduce ends there. */
static bool rooted_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    ring_lane own = enter_ring(call, rank, out);
    bool reduces = call->method->algorithm->collective == FC_REDUCE;
    fc_pipeline_round round =
        fc_pipeline_round_of(call, fc_channel_share(call, fc_everything(call), own.channel), step);
    if (round.receives && (reduces ? own.previous : rank) != call->root)
        fc_step_add(out, reduces ? FC_RECV_AND_REDUCE : FC_RECV, own.previous, round.incoming);
    if (round.sends && (reduces ? rank : own.next) != call->root)
        fc_step_send(out, own.next, round.outgoing);
    out->alike = round.alike;
    return round.receives || round.sends;
}

const fc_algorithm fc_allreduce_nccl_ring = {
    .collective = FC_ALLREDUCE,
    .name = "nccl-ring",
    .summary = "NCCL's ring on each channel",
    .idea = "Each channel runs a ring allreduce on its share of the vector, a chunk at a time. The "
            "rings cross between nodes through different NICs, so together they use all of the "
            "bandwidth.",
    .cost = "2(P-1)(alpha + n/P beta)",
    .step = allreduce_step,
    .by_node = true,
    .rotates = true,
    .nccl = "ring",
};

static const char IDEA[] =
    "Each channel passes its share of every block round a ring of its own, a chunk at a time. The "
    "rings cross between nodes through different NICs, so together they use all of the bandwidth.";

const fc_algorithm fc_allgather_nccl_ring = {
    .collective = FC_ALLGATHER,
    .name = "nccl-ring",
    .summary = "NCCL's ring on each channel",
    .idea = IDEA,
    .cost = "(P-1)(alpha + n beta)",
    .step = blocks_step,
    .by_node = true,
    .rotates = true,
    .nccl = "ring",
};

const fc_algorithm fc_allgatherv_nccl_ring = {
    .collective = FC_ALLGATHERV,
    .name = "nccl-ring",
    .summary = "NCCL's ring on each channel, with uneven blocks",
    .idea = IDEA,
    .cost = "(P-1)(alpha + n beta)",
    .step = blocks_step,
    .by_node = true,
    .nccl = "ring",
};

const fc_algorithm fc_reduce_scatter_nccl_ring = {
    .collective = FC_REDUCE_SCATTER,
    .name = "nccl-ring",
    .summary = "NCCL's ring on each channel",
    .idea = "Each channel takes its share of every block round a ring of its own to collect the "
            "sum. The rings cross between nodes through different NICs, so together they use all "
            "of the bandwidth.",
    .cost = "(P-1)(alpha + n beta)",
    .step = blocks_step,
    .by_node = true,
    .rotates = true,
    .nccl = "ring",
};

const fc_algorithm fc_bcast_nccl_ring = {
    .collective = FC_BCAST,
    .name = "nccl-ring",
    .summary = "chunks flow round NCCL's rings from the root",
    .idea = "Chunks flow from the root round each channel's ring. All the links are busy at once, "
            "but the first chunk must visit every rank.",
    .cost = "(P-1)(alpha + s beta) + n beta",
    .step = rooted_step,
    .by_node = true,
    .nccl = "ring",
};

const fc_algorithm fc_reduce_nccl_ring = {
    .collective = FC_REDUCE,
    .name = "nccl-ring",
    .summary = "chunks flow round NCCL's rings to the root",
    .idea = "Chunks flow round each channel's ring to the root, and every rank adds its own on the "
            "way. All the links are busy at once, but the first chunk must visit every rank.",
    .cost = "(P-1)(alpha + s beta) + n beta",
    .step = rooted_step,
    .by_node = true,
    .nccl = "ring",
};
