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
    /* Adding 2^52 leaves no room for a fraction, so the sum is rounded to the nearest. */
    return ticks < 0x1p52 ? ticks + 0x1p52 - 0x1p52 : ticks;
}

static inline fc_ticks fc_to_ticks(double seconds)
{
    return fc_whole_ticks(seconds * FC_TICKS_PER_S);
}

static inline double fc_to_seconds(fc_ticks ticks)
{
    return ticks / FC_TICKS_PER_S;
}
