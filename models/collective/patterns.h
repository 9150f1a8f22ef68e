/* The arithmetic of peers and blocks that algorithms share. */
#pragma once

#include "models/collective/algorithm.h"

/* `index` modulo `count`, for negative ones too. */
static inline int fc_wrap(int64_t index, int count)
{
    if (G_LIKELY((uint64_t)index < (uint64_t)count))
        return (int)index;
    if (index >= -count && index < 2 * (int64_t)count) /* a division is slow */
        return (int)(index < 0 ? index + count : index - count);
    int rest = (int)(index % count);
    return rest < 0 ? rest + count : rest;
}

static inline int fc_floor_log2(int number)
{
    return (int)g_bit_storage((gulong)number) - 1;
}

static inline int fc_ceil_log2(int number)
{
    return number <= 1 ? 0 : fc_floor_log2(number - 1) + 1;
}

/* Rooted algorithms renumber the ranks so that the root is 0. */
static inline int fc_relative_rank(const fc_call *call, int rank)
{
    return fc_wrap(rank - call->root, call->ranks);
}

static inline int fc_absolute_rank(const fc_call *call, int relative)
{
    return fc_wrap(relative + call->root, call->ranks);
}

static const fc_span FC_NOTHING = {0, 0};

static inline fc_span fc_everything(const fc_call *call)
{
    return (fc_span){0, call->count * call->element_bytes};
}

/* Part `index` of a span that is cut into `parts` nearly equal ones. If the elements do not divide
 * evenly, the first parts have one more. */
static inline fc_span fc_part(const fc_call *call, fc_span whole, uint64_t index, uint64_t parts)
{
    uint64_t count = whole.bytes / call->element_bytes, least = count / parts,
             spare = count % parts;
    return (fc_span){whole.offset + (index * least + MIN(index, spare)) * call->element_bytes,
                     (least + (index < spare)) * call->element_bytes};
}

/* Where a block starts; block P starts at the array's end. */
static inline uint64_t fc_block_start(const fc_call *call, uint64_t index)
{
    if (call->starts)
        return (call->starts[index] - call->starts[0]) * call->unit * call->element_bytes;
    uint64_t least = call->count / call->ranks, spare = call->count % call->ranks;
    return (index * least + MIN(index, spare)) * call->element_bytes;
}

/* The blocks from `first` up to, but without, `end`. */
static inline fc_span fc_blocks(const fc_call *call, uint64_t first, uint64_t end)
{
    uint64_t offset = fc_block_start(call, first);
    return (fc_span){offset, fc_block_start(call, end) - offset};
}

/* The block that belongs to a rank; `index` may be out of range, and wraps. */
static inline fc_span fc_block(const fc_call *call, int64_t index)
{
    uint64_t own = fc_wrap(index, call->ranks);
    return fc_blocks(call, own, own + 1);
}

/* Adds one message of `count` blocks from `first` on, which wrap from the last block to block 0. */
static inline void fc_step_add_blocks(fc_step *out, fc_action action, int peer, const fc_call *call,
                                      int64_t first, int count)
{
    int start = fc_wrap(first, call->ranks), beyond = MAX(start + count - call->ranks, 0);
    fc_span before = fc_blocks(call, start, start + count - beyond),
            after = fc_blocks(call, 0, beyond);
    fc_step_add_message(out, action, peer, before.bytes + after.bytes);
    fc_step_add_piece(out, before);
    fc_step_add_piece(out, after);
}

/* A parcel is the block of an all-to-all that goes from one rank to another. */
static inline fc_span fc_parcel(const fc_call *call, int from, int to)
{
    uint64_t index = (uint64_t)from * call->ranks + to;
    if (call->starts)
        return fc_blocks(call, index, index + 1);
    uint64_t bytes = fc_everything(call).bytes / call->ranks;
    return (fc_span){index * bytes, bytes};
}

/* Sends a rank's parcel `distance` ranks ahead, and receives from as far behind. */
static inline void fc_step_swap_parcels(fc_step *out, const fc_call *call, int rank,
                                        int64_t distance)
{
    int to = fc_wrap(rank + distance, call->ranks), from = fc_wrap(rank - distance, call->ranks);
    fc_step_send(out, to, fc_parcel(call, rank, to));
    fc_step_recv(out, from, fc_parcel(call, from, rank));
}

/* How many segments a span has. An empty span has one. */
static inline int64_t fc_segments(const fc_call *call, fc_span whole)
{
    uint64_t bytes = call->method->segment_bytes;
    return bytes && whole.bytes > bytes ? (int64_t)((whole.bytes - 1) / bytes + 1) : 1;
}

static inline fc_span fc_segment(const fc_call *call, fc_span whole, int64_t index)
{
    uint64_t bytes = call->method->segment_bytes, offset = index * bytes;
    return bytes ? (fc_span){whole.offset + offset, MIN(bytes, whole.bytes - offset)} : whole;
}

/* In round k of a pipeline, a rank receives segment k while it sends segment k - 1. */
typedef struct {
    bool receives;
    fc_span incoming;
    bool sends; /* beside `receives`, GCC would test the two in one read, which stalls */
    fc_span outgoing;
    int64_t alike; /* as in fc_step; it leaves out the last segment, which may be short */
} fc_pipeline_round;

static inline fc_pipeline_round fc_pipeline_round_of(const fc_call *call, fc_span whole,
                                                     int64_t round)
{
    int64_t segments = fc_segments(call, whole);
    return (fc_pipeline_round){round < segments, fc_segment(call, whole, round),
                               round >= 1 && round <= segments, fc_segment(call, whole, round - 1),
                               round >= 1 ? MAX(segments - 2 - round, 0) : 0};
}

/* The steps of linear algorithms, which post `window` messages at a time. Grouped sends use them
 * too. */
fc_step_function fc_alltoall_linear_step, fc_gather_linear_step, fc_scatter_linear_step,
    fc_sendrecv_shift_step;
