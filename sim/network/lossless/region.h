/* The part of a lossless network whose rates a change can move: the congestion trees that it
 * touches. Opening a flow opens its tight links, and opening a link opens all its flows. The other
 * links of those flows take part with what the flows outside leave of them; if one of those then
 * turns out tight, it is opened too, and the region is solved again. */
#pragma once

#include "sim/network/lossless/balance.h"
#include "sim/network/lossless/traffic.h"

typedef struct {
    GPtrArray *flows;   /* that are open, in the balance's order */
    GPtrArray *touched; /* the wires that they cross, and those that are open */
    GPtrArray *lanes;   /* of the balance's queues */
    guint flooded;      /* how many of the flows have opened their links */
    fc_balance balance;
} fc_region;

void fc_region_init(fc_region *self);
void fc_region_clear(fc_region *self);

void fc_region_open_flow(fc_region *self, fc_lossless_flow *flow);
void fc_region_open_wire(fc_region *self, fc_wire *wire);

/* Finds the steady state, in `balance`. False if it does not converge. */
bool fc_region_solve(fc_region *self, double precision);

static inline double fc_region_rate(const fc_region *self, guint flow)
{
    return FC_ITEMS(self->balance.flows, fc_demand)[flow].rate_Bps;
}

/* Gives the lanes their waits, and counts the flows again, which must have their new rates. */
void fc_region_close(fc_region *self, fc_ticks now);
