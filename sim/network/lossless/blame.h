/* Reads the congestion trees from a region that has been solved. */
#pragma once

#include "sim/network/lossless/region.h"

/* Reports how long the region's lanes have been paused, and notes which are paused from now on, and
 * which flows that holds up. */
void fc_blame_pauses(const fc_region *region, fc_pause_listener *listener, fc_ticks now);

/* The links, as ints, of a cycle of buffers that are full of traffic for the next; else NULL. If
 * the solve has not converged, any cycle of the longest waits counts. */
GArray *fc_blame_cycle(const fc_region *region, bool has_converged);
