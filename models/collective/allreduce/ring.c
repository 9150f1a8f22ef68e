/* Ring allreduce: each block goes once round the ring collecting its sum, and once more to reach
 * everyone. Moves the least data possible, so it suits large vectors. The segmented form
 * collects the sums in several passes, a segment of each block at a time. */
#include <math.h>

#include "models/collective/patterns.h"

static bool ring_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int ranks = call->ranks, next = fc_wrap(rank + 1, ranks), previous = fc_wrap(rank - 1, ranks);
    int64_t lap = ranks - 1; /* the steps of the reduce-scatter, and again of the allgather */
    if (step >= 2 * lap)
        return false;
    bool reduces = step < lap;
    fc_step_send(out, next, fc_block(call, rank - step));
    fc_step_add(out, reduces ? FC_RECV_AND_REDUCE : FC_RECV, previous,
                fc_block(call, rank - step - 1));
    out->alike = (reduces ? lap : 2 * lap) - step - 1;
    return true;
}

static bool segmented_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int ranks = call->ranks;
    double segment = (double)call->method->segment_bytes,
           block = (double)fc_everything(call).bytes / ranks;
    int64_t passes = segment > 0 ? (int64_t)MAX(ceil(block / segment - 0.5), 1) : 1;
    int64_t reducing_steps = passes * (ranks - 1);
    if (step >= reducing_steps)
        return ring_step(call, rank, step - reducing_steps + ranks - 1, out);
    int64_t pass = step / (ranks - 1), turn = step % (ranks - 1);
    fc_step_send(out, fc_wrap(rank + 1, ranks),
                 fc_part(call, fc_block(call, rank - turn), pass, passes));
    fc_step_reduce(out, fc_wrap(rank - 1, ranks),
                   fc_part(call, fc_block(call, rank - turn - 1), pass, passes));
    out->alike = reducing_steps - step - 1;
    return true;
}

const fc_algorithm fc_allreduce_ring = {
    .collective = FC_ALLREDUCE,
    .name = "ring",
    .openmpi_number = 4,
    .summary = "reduce-scatter, then allgather, round a ring",
    .idea = "Each block of the vector goes once round the ring to collect its sum, and once more "
            "to reach everyone. No algorithm sends less from a rank, so it suits long vectors, but "
            "its steps grow with the ranks.",
    .cost = "2(P-1)(alpha + n/P beta) + (P-1)/P n gamma",
    .exact = "count % P == 0",
    .step = ring_step,
};

const fc_algorithm fc_allreduce_segmented_ring = {
    .collective = FC_ALLREDUCE,
    .name = "segmented-ring",
    .aliases = "ring-segmented",
    .openmpi_number = 5,
    .summary = "the ring, adding up a segment of each block at a time",
    .idea = "This is the ring, but the sums are collected in several passes, a segment of each "
            "block at a time. That keeps the buffers small for very long vectors, at the price of "
            "more steps.",
    .cost = "(P-1)(max(n/(P s), 1) + 1) alpha + (P-1)/P n (2 beta + gamma)",
    .exact = "n % (P s) == 0",
    .step = segmented_step,
    .uses = FC_USES_SEGMENT,
    .defaults = {.segment_bytes = 1 << 20},
};
