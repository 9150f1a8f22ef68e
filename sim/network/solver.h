/* The interface of a solver, which shares links among flows and says when each flow ends. Two give
 * max-min fair shares: flow/incremental.c, and SimGrid's in sim/simgrid/bridge.cpp. The third is
 * lossless/back_pressure.c. */
#pragma once

#include <stdbool.h>

#include "base/ticks.h"
#include "models/platform/routing/route.h"

typedef struct {
    int link_count;
    int route_units;   /* the `units` of an fc_hop that carries all of a flow's bytes */
    const void *links; /* passed to `capacity_Bps` */
    double (*capacity_Bps)(const void *links, int link);
    void *listener;
    void (*ended)(void *listener, void *owner, fc_ticks time);
    /* A joined flow is gone, and its subflows must be started singly, each with `bytes` to go. */
    void (*parted)(void *listener, void *owner, double bytes, fc_ticks now);
    double tolerance; /* the share by which a time may be off */
    /* NULL unless it is wanted. The incremental solver sets it once it may have rounded the end of
     * a flow that others have slowed, since the order of its sums can then decide the tick. */
    bool *has_rounded;
} fc_solver_setup;

typedef struct {
    const fc_route *route;
    double bytes;
    double limit_Bps; /* its rate if it were alone */
    bool limited;     /* that limit is below what its links allow */
    void *owner;      /* passed to `ended` */
    /* 0, or how many subflows of one message it joins. Its bytes and rate are those of each, and
     * its route has the units of all. That holds while its bottleneck is a link that they all
     * cross. */
    int subflows;
} fc_flow;

typedef struct fc_solver fc_solver;
struct fc_solver {
    void (*start)(fc_solver *solver, const fc_flow *flow, fc_ticks now);
    /* No more flows start at `now`. Returns when to call `advance`, or FC_NEVER. */
    fc_ticks (*settle)(fc_solver *solver, fc_ticks now);
    /* Ends the flows that are due. SimGrid's solver has none, since its kernel does that. */
    void (*advance)(fc_solver *solver, fc_ticks now);
    void (*free)(fc_solver *solver);
    bool joins_subflows;
};

typedef fc_solver *fc_solver_new(const fc_solver_setup *setup);

/* The second is the first with a shortcut for crowds of flows; see flow/switching.c. */
fc_solver_new fc_incremental_solver_new, fc_default_solver_new;
