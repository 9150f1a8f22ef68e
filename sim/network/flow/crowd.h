/* The flows and links of the stepping solver. A step visits every flow, so they are packed into one
 * array in the order of their starts. An ended flow stays there until the array is next compacted.
 */
#pragma once

#include <stdint.h>

#include "sim/network/solver.h"

enum { FC_CROWD_LINK_BITS = 23 };

typedef struct {
    uint32_t link : FC_CROWD_LINK_BITS, units : 32 - FC_CROWD_LINK_BITS;
} fc_crowd_hop;

/* Rates are in bytes a tick. */
typedef struct {
    void *owner;
    float left;       /* the bytes that it had to go when the step began */
    float byte_share; /* of the whole flow, in one byte */
    float rate, limit;
    float waited; /* for its first step, in ticks; 0 after that */
    uint32_t hop_count;
    fc_crowd_hop hops[];
} fc_crowd_flow;

typedef struct {
    double units;                  /* of all its flows; see fc_hop */
    double capacity;               /* multiplied by the units of a whole flow */
    uint32_t *flows, length, room; /* their cells; some may have ended */
} fc_crowd_link;

typedef struct {
    fc_solver_setup setup;
    /* A flow takes as many cells as it needs, and is known by the number of its first. */
    fc_crowd_flow *cells;
    uint32_t cell_count, cell_room, ended_cells;
    uint64_t *has_ended; /* a bit for each cell */
    size_t count;        /* of flows */
    fc_crowd_link *links;
    GArray *used; /* the numbers of the links that have had a flow */
} fc_crowd;

void fc_crowd_init(fc_crowd *self, const fc_solver_setup *setup);
void fc_crowd_clear(fc_crowd *self);

/* Returns the flow's cell. */
uint32_t fc_crowd_add(fc_crowd *self, const fc_flow *flow);
void fc_crowd_remove(fc_crowd *self, uint32_t cell);

/* The cell of the first flow from `cell` on that has not ended, or `cell_count`. */
uint32_t fc_crowd_next(const fc_crowd *self, uint32_t cell);

/* Drops the ended flows, if they are many. Returns whether it did, which renumbers the others. */
bool fc_crowd_compact(fc_crowd *self);

static inline int fc_crowd_used_link(const fc_crowd *self, guint index)
{
    return g_array_index(self->used, int, index);
}

static inline uint32_t fc_crowd_cells_of(const fc_crowd_flow *flow)
{
    enum { HOPS_IN_CELL = sizeof(fc_crowd_flow) / sizeof(fc_crowd_hop) };
    return 1 + (flow->hop_count + HOPS_IN_CELL - 1) / HOPS_IN_CELL;
}

static inline size_t fc_bit_words(uint32_t bits)
{
    return bits / 64 + 1;
}

static inline bool fc_bit(const uint64_t *bits, uint32_t index)
{
    return bits[index / 64] >> index % 64 & 1;
}

static inline void fc_set_bit(uint64_t *bits, uint32_t index)
{
    bits[index / 64] |= UINT64_C(1) << index % 64;
}
