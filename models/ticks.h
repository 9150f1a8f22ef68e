/* Simulated time: whole picoseconds in a double.
 *
 * Sums are exact up to 2^53 ps, about 2.5 hours, so events that coincide on paper coincide in the
 * simulation, and their order never depends on rounding. Longer runs lose digits but cannot
 * overflow. */
#pragma once

#include <math.h>
#include <stdint.h>

typedef double fc_ticks;

#define FC_TICKS_PER_S 1e12
#define FC_NEVER INFINITY

static inline fc_ticks fc_whole_ticks(double ticks)
{
    return ticks < 0x1p52 ? (double)(int64_t)(ticks + 0.5) : ticks;
}

static inline fc_ticks fc_to_ticks(double seconds)
{
    return fc_whole_ticks(seconds * FC_TICKS_PER_S);
}

static inline double fc_to_seconds(fc_ticks ticks)
{
    return ticks / FC_TICKS_PER_S;
}
