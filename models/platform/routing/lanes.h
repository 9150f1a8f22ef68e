/* Virtual lanes, which keep a lossless fabric from deadlock. Each lane of a cable has a buffer and
 * credits of its own.
 *
 * The switches are ordered by level and then by number. A packet starts on lane 0, and moves to the
 * next lane wherever its route turns from descending that order to ascending it. Within a lane
 * every route therefore goes up and then down, so no buffers can wait for one another in a cycle
 * (up/down routing; Schroeder and others, 1991). On a ring this is the usual dateline, and on a
 * healthy tree no packet leaves lane 0. */
#pragma once

#include "models/platform/topology/graph.h"

static inline bool fc_arc_ascends(const int *levels, const fc_arc *arc)
{
    int rise = levels[arc->to] - levels[arc->from];
    return rise ? rise > 0 : arc->to > arc->from;
}

/* The lane on `out` of a packet that came by `in` on `lane`. `levels` are fc_topology_levels, or
 * NULL on a fabric with one lane. */
static inline int fc_next_lane(const int *levels, const fc_arc *in, const fc_arc *out, int lane)
{
    return lane + (levels && !fc_arc_ascends(levels, in) && fc_arc_ascends(levels, out));
}
