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

/* A flow, as the sharing sees it, or several alike that each have this rate. */
typedef struct {
    double rate_Bps, limit_Bps;
    int bottleneck; /* a link, or FC_NO_BOTTLENECK for a flow at its limit */
    int weight;     /* how many flows it stands for */
    uint16_t crossing_count;
    /* After those crossings: the links that only some subflows of a joined flow cross, while they
     * have room. See unlisted.h. */
    uint16_t unlisted_count;
    bool limited;     /* its limit is below what its links allow */
    bool reservation; /* it only keeps room on its links; see fc_sharing_reserve */
    bool open : 1;    /* its rate is being decided, and counts on no link */
    bool frozen : 1;  /* it is open, and this round of filling has fixed its rate */
    fc_crossing crossings[];
} fc_share;

/* The place of a flow's bottleneck in its route. */
static inline int fc_bottleneck_index(const fc_share *flow)
{
    int i = 0;
    while (flow->crossings[i].link != flow->bottleneck)
        i++;
    return i;
}

typedef struct fc_sharing fc_sharing;

/* Rates that are closer than this share of themselves are taken to be equal. */
#define FC_SAME_RATE 1e-10

static inline bool fc_same_rate(double a_Bps, double b_Bps)
{
    return fabs(a_Bps - b_Bps) <= a_Bps * FC_SAME_RATE;
}

fc_sharing *fc_sharing_new(const fc_solver_setup *setup);
void fc_sharing_free(fc_sharing *sharing);

/* Adds a flow. Returns true when its links have room for its limit, which is then its rate;
 * otherwise it waits at rate 0 for the next update. */
bool fc_sharing_add(fc_sharing *sharing, fc_share *flow);

/* Removes one of the flows that a share stands for. It must not be waiting. Returns true when
 * others can now go faster. */
bool fc_sharing_remove(fc_sharing *sharing, fc_share *flow);

/* Replaces a flow by one more weight of `bundle`, which has the same rate, so that no rate changes.
 * A bundle of weight 0 is added thereby. No flow may have its bottleneck on a link that only `flow`
 * crosses. */
void fc_sharing_merge(fc_sharing *sharing, fc_share *flow, fc_share *bundle);

/* Whether a flow's links would be far from binding if it ran at `rate_Bps`. The crossing with the
 * index `except` is not looked at. */
bool fc_sharing_can_reserve(const fc_sharing *sharing, const fc_share *flow, int except,
                            double rate_Bps);

/* Adds a reservation: a share with `rate_Bps` as its limit, of which its flow uses only a part.
 * None of its links may be a bottleneck. */
void fc_sharing_reserve(fc_sharing *sharing, fc_share *reservation, double rate_Bps);

/* Calls `visit` for each reservation on a link. The caller must then remove them all. */
void fc_sharing_cancel_reservations(fc_sharing *sharing, int link,
                                    void (*visit)(void *visitor, fc_share *reservation),
                                    void *visitor);

/* How many flows have this link as their bottleneck. */
int fc_sharing_held(const fc_sharing *sharing, int link);

/* Whether the rates are fair, with no update needed. */
bool fc_sharing_is_fair(const fc_sharing *sharing);

/* The least that a flow will get: an equal share of its most crowded link. */
double fc_sharing_equal_share(const fc_sharing *sharing, const fc_share *flow);

/* Makes the rates fair again. Returns the flows that it decided anew, valid until the next call. */
fc_share **fc_sharing_update(fc_sharing *sharing, size_t *count);

/* Calls `visit` once for each share. */
void fc_sharing_each(const fc_sharing *sharing, void (*visit)(void *visitor, fc_share *flow),
                     void *visitor);
