/* Max-min fair rates of flows on links, kept up to date as flows come and go.
 *
 * Rates are max-min fair exactly when each flow is at its own limit or has a bottleneck: a full
 * link on which no flow is faster. An update "opens" the flows that are new or have lost their
 * bottleneck, and solves for those while all others keep their rates. If the result takes the
 * bottleneck from another flow, that one is opened too, and the update solves again. */
#pragma once

#include <stdint.h>

#include "sim/network/solver.h"

enum { FC_NO_BOTTLENECK = -1 };

/* One link of a flow's route. */
typedef struct {
    uint64_t link : 28;
    uint64_t place : 27; /* the flow's index in the link's array of flows */
    uint64_t units : 9;
} fc_crossing;

/* A flow, as the sharing sees it. */
typedef struct {
    double rate_Bps, limit_Bps;
    int bottleneck; /* a link, or FC_NO_BOTTLENECK for a flow at its limit */
    uint16_t crossing_count;
    bool limited;    /* its limit is below what its links allow */
    bool open : 1;   /* its rate is being decided, and counts on no link */
    bool frozen : 1; /* it is open, and this round of filling has fixed its rate */
    fc_crossing crossings[];
} fc_share;

typedef struct fc_sharing fc_sharing;

fc_sharing *fc_sharing_new(const fc_solver_setup *setup);
void fc_sharing_free(fc_sharing *sharing);

/* Adds a flow. Returns true when its links have room for its limit, which is then its rate;
 * otherwise it waits at rate 0 for the next update. */
bool fc_sharing_add(fc_sharing *sharing, fc_share *flow);

/* Removes a flow that is not waiting. Returns true when others can now go faster. */
bool fc_sharing_remove(fc_sharing *sharing, fc_share *flow);

/* The least that a flow will get: an equal share of its most crowded link. */
double fc_sharing_equal_share(const fc_sharing *sharing, const fc_share *flow);

/* Makes the rates fair again. Returns the flows that it decided anew, valid until the next call. */
fc_share **fc_sharing_update(fc_sharing *sharing, size_t *count);

/* Calls `visit` once for each flow. */
void fc_sharing_each(const fc_sharing *sharing, void (*visit)(void *visitor, fc_share *flow),
                     void *visitor);
