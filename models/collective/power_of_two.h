/* Runs an algorithm for a power of two of ranks on any number of ranks.
 *
 * If there are `extras` ranks more than a power of two, the first 2 * extras ranks form pairs. In
 * each pair one rank, the extra, gives its data to the other, the proxy, and gets the result from
 * it at the end. The proxies and the unpaired ranks run the algorithm, and their numbers in it are
 * called positions. On 6 ranks with odd proxies:
 *
 *     rank       0  1  2  3  4  5
 *     position   -  0  -  1  2  3
 */
#pragma once

#include "models/collective/patterns.h"

typedef enum { FC_EVEN_PROXIES, FC_ODD_PROXIES } fc_proxy_parity;

typedef struct {
    int size, rounds; /* size is 2^rounds */
    int extras;
    int proxy_parity;
} fc_pow2;

static inline fc_pow2 fc_pow2_group(int ranks, fc_proxy_parity parity)
{
    int rounds = fc_floor_log2(ranks);
    return (fc_pow2){1 << rounds, rounds, ranks - (1 << rounds), parity};
}

static inline bool fc_pow2_is_paired(fc_pow2 group, int rank)
{
    return rank < 2 * group.extras;
}

/* A rank's position, or -1 for an extra. */
static inline int fc_pow2_position(fc_pow2 group, int rank)
{
    if (!fc_pow2_is_paired(group, rank))
        return rank - group.extras;
    return rank % 2 == group.proxy_parity ? rank / 2 : -1;
}

static inline int fc_pow2_rank(fc_pow2 group, int position)
{
    return position < group.extras ? 2 * position + group.proxy_parity : position + group.extras;
}

/* The blocks of `count` positions from `first` on. A proxy has its extra's block too. */
static inline fc_span fc_pow2_blocks(const fc_call *call, fc_pow2 group, int first, int count)
{
    return fc_blocks(call, first + MIN(first, group.extras),
                     first + count + MIN(first + count, group.extras));
}

/* The first step: an extra sends `span` to its proxy, which takes it with `action`. */
static inline void fc_pow2_extra_to_proxy(fc_pow2 group, int rank, fc_action action, fc_span span,
                                          fc_step *out)
{
    if (fc_pow2_is_paired(group, rank))
        fc_step_add(out, fc_pow2_position(group, rank) < 0 ? FC_SEND : action, rank ^ 1, span);
}

/* The last step: a proxy sends `span` to its extra. */
static inline void fc_pow2_proxy_to_extra(fc_pow2 group, int rank, fc_span span, fc_step *out)
{
    if (fc_pow2_is_paired(group, rank))
        fc_step_add(out, fc_pow2_position(group, rank) < 0 ? FC_RECV : FC_SEND, rank ^ 1, span);
}

/* The part of the vector that `position` keeps after `rounds` of recursive halving. In round k it
 * keeps the upper half if it has bit k, and else the lower. */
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

/* Steps 0 to rounds + 1 of a reduce-scatter by recursive halving, with even proxies.
 *   0:     The ranks of a pair swap halves of their vectors, and each adds up one half.
 *   1:     The extra sends its finished half to the proxy.
 *   2 + k: Positions 2^k apart swap halves of what they have left, and add them up. */
static inline void fc_halving_step(const fc_call *call, fc_pow2 group, int rank, int step,
                                   fc_step *out)
{
    int position = fc_pow2_position(group, rank);
    if (step == 0 && fc_pow2_is_paired(group, rank)) {
        fc_step_send(out, rank ^ 1, fc_halved(call, rank ^ 1, 1));
        fc_step_reduce(out, rank ^ 1, fc_halved(call, rank, 1));
    } else if (step == 1) {
        fc_pow2_extra_to_proxy(group, rank, FC_RECV, fc_halved(call, 1, 1), out);
    } else if (step >= 2 && position >= 0) {
        int other = position ^ 1 << (step - 2);
        fc_step_send(out, fc_pow2_rank(group, other), fc_halved(call, other, step - 1));
        fc_step_reduce(out, fc_pow2_rank(group, other), fc_halved(call, position, step - 1));
    }
}
