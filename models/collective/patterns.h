/* The arithmetic of peers and blocks that algorithms share. */
#pragma once

#include "models/collective/algorithm.h"

/* `index` modulo `count`, for negative ones too. */
static inline int fc_wrap(int64_t index, int count)
{
    if (index >= 0 && index < count)
        return (int)index;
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

/* Rooted algorithms number the ranks from the root. */
static inline int fc_from_root(const fc_call *call, int rank)
{
    return fc_wrap(rank - call->root, call->ranks);
}

static inline int fc_real_rank(const fc_call *call, int relative)
{
    return fc_wrap(relative + call->root, call->ranks);
}

static const fc_span FC_NOTHING = {0, 0};

static inline fc_span fc_everything(const fc_call *call)
{
    return (fc_span){0, call->count * call->element_bytes};
}

/* One of `parts` nearly equal parts of a span; the first ones take the spare elements. */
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

/* Adds one message of `count` blocks, which may pass the last one and go on at the first. */
static inline void fc_step_add_blocks(fc_step *out, fc_action action, int peer, const fc_call *call,
                                      int64_t first, int count)
{
    int start = fc_wrap(first, call->ranks), beyond = MAX(start + count - call->ranks, 0);
    fc_span before = fc_blocks(call, start, start + count - beyond),
            after = fc_blocks(call, 0, beyond);
    fc_step_open(out, action, peer, before.bytes + after.bytes);
    fc_step_name(out, before);
    fc_step_name(out, after);
}

/* All-to-all's block from one rank to another. */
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

/* The segments of a span; an empty span is one segment. */
static inline int64_t fc_segments(const fc_call *call, fc_span whole)
{
    uint64_t bytes = call->method->segment_bytes;
    return bytes && whole.bytes ? (int64_t)((whole.bytes - 1) / bytes + 1) : 1;
}

static inline fc_span fc_segment(const fc_call *call, fc_span whole, int64_t index)
{
    uint64_t bytes = call->method->segment_bytes, offset = index * bytes;
    return bytes ? (fc_span){whole.offset + offset, MIN(bytes, whole.bytes - offset)} : whole;
}

/* A stage of a pipeline receives segment k in round k, while it sends segment k - 1. */
typedef struct {
    bool receives, sends;
    fc_span incoming, outgoing;
    int64_t alike; /* as in fc_step; the last segment may be short */
} fc_pipe;

static inline fc_pipe fc_pipe_at(const fc_call *call, fc_span whole, int64_t round)
{
    int64_t segments = fc_segments(call, whole);
    return (fc_pipe){round < segments, round >= 1 && round <= segments,
                     fc_segment(call, whole, round), fc_segment(call, whole, round - 1),
                     round >= 1 ? MAX(segments - 2 - round, 0) : 0};
}

/* Fits any rank count to a power of two: the first 2 * `spare` ranks form pairs, and one of each
 * pair takes part for both. */
typedef struct {
    int size, rounds, spare;
    int survivor; /* which of a pair: 0 the even rank, 1 the odd one */
} fc_fold;

static inline fc_fold fc_fold_ranks(int ranks, int survivor)
{
    int rounds = fc_floor_log2(ranks);
    return (fc_fold){1 << rounds, rounds, ranks - (1 << rounds), survivor};
}

static inline bool fc_fold_is_paired(fc_fold fold, int rank)
{
    return rank < 2 * fold.spare;
}

/* A rank's number among those that take part, or -1. */
static inline int fc_fold_position(fc_fold fold, int rank)
{
    if (!fc_fold_is_paired(fold, rank))
        return rank - fold.spare;
    return rank % 2 == fold.survivor ? rank / 2 : -1;
}

static inline int fc_fold_rank(fc_fold fold, int position)
{
    return position < fold.spare ? 2 * position + fold.survivor : position + fold.spare;
}

/* The blocks of the ranks that `count` positions stand for. */
static inline fc_span fc_fold_blocks(const fc_call *call, fc_fold fold, int first, int count)
{
    return fc_blocks(call, first + MIN(first, fold.spare),
                     first + count + MIN(first + count, fold.spare));
}

/* Of a pair, the one that takes no part gives `span` to the other, which does `action` with it. */
static inline void fc_fold_in(fc_fold fold, int rank, fc_action action, fc_span span, fc_step *out)
{
    if (fc_fold_is_paired(fold, rank))
        fc_step_add(out, fc_fold_position(fold, rank) < 0 ? FC_SEND : action, rank ^ 1, span);
}

static inline void fc_fold_out(fc_fold fold, int rank, fc_span span, fc_step *out)
{
    if (fc_fold_is_paired(fold, rank))
        fc_step_add(out, fc_fold_position(fold, rank) < 0 ? FC_RECV : FC_SEND, rank ^ 1, span);
}

/* What `position` is left with after `rounds` of recursive halving, nearest partner first. */
static inline fc_span fc_halved(const fc_call *call, int position, int rounds)
{
    uint64_t first = 0, count = call->count;
    for (int round = 0; round < rounds; round++) {
        uint64_t lower = count / 2;
        first += position >> round & 1 ? lower : 0;
        count = position >> round & 1 ? count - lower : lower;
    }
    return (fc_span){first * call->element_bytes, count * call->element_bytes};
}

/* The steps of a reduce-scatter by recursive halving. In the first two, each pair adds up half of
 * its two vectors on either side, and the even rank takes both halves. */
static inline void fc_halving_step(const fc_call *call, fc_fold fold, int rank, int step,
                                   fc_step *out)
{
    int position = fc_fold_position(fold, rank);
    if (step == 0 && fc_fold_is_paired(fold, rank)) {
        fc_step_send(out, rank ^ 1, fc_halved(call, rank ^ 1, 1));
        fc_step_reduce(out, rank ^ 1, fc_halved(call, rank, 1));
    } else if (step == 1) {
        fc_fold_in(fold, rank, FC_RECV, fc_halved(call, 1, 1), out);
    } else if (step >= 2 && position >= 0) {
        int other = position ^ 1 << (step - 2);
        fc_step_send(out, fc_fold_rank(fold, other), fc_halved(call, other, step - 1));
        fc_step_reduce(out, fc_fold_rank(fold, other), fc_halved(call, position, step - 1));
    }
}
