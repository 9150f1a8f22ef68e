/* Curves of measured collectives, from which the link model `primitives` prices calls.
 * docs/programs.md has the method. */
#pragma once

#include "models/collective/collective.h"

typedef struct {
    GArray *curves;
    bool are_used;
    bool *is_curve_used; /* for a run to mark, in its own copy of the platform; else NULL */
} fc_primitives;

/* The key that a scenario's link model adds to its platform. */
#define FC_PRIMITIVES_IN_USE "priced_by_primitives"

struct fc_platform;

/* Where the curves are used, the platform's links become those of its ping-pongs. */
void fc_primitives_read(fc_diagnostics *diagnostics, const fc_value *tree,
                        struct fc_platform *platform);
void fc_primitives_clear(fc_primitives *primitives);

typedef struct {
    fc_collective_id collective;
    int nodes, ranks;
    bool under_nccl;
} fc_primitive;

/* Sets `extrapolated`, with a warning, where the call lies outside what was measured. */
double fc_primitives_time_s(fc_diagnostics *diagnostics, const fc_primitives *primitives,
                            fc_primitive call, uint64_t bytes, bool *extrapolated);

/* The same check for a message, which the links price. */
static inline void fc_primitives_check_message(fc_diagnostics *diagnostics,
                                               const fc_primitives *primitives, bool is_local,
                                               uint64_t bytes, bool *extrapolated)
{
    if (primitives->are_used)
        fc_primitives_time_s(diagnostics, primitives,
                             (fc_primitive){FC_PINGPONG, 2 - is_local, 2, false}, bytes,
                             extrapolated);
}
