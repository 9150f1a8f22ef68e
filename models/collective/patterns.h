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

/* The block that belongs to a rank; `index` may be out of range, and wraps. */
static inline fc_span fc_block(const fc_call *call, int64_t index)
{
    return fc_part(call, fc_everything(call), fc_wrap(index, call->ranks), call->ranks);
}

/* All-to-all's block from one rank to another. */
static inline fc_span fc_parcel(const fc_call *call, int from, int to)
{
    uint64_t bytes = fc_everything(call).bytes / call->ranks;
    return (fc_span){((uint64_t)from * call->ranks + to) * bytes, bytes};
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
