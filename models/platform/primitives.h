/* A primitive is the measured time of one collective on one number of nodes and ranks, as a curve
 * over the size. The link model `primitives` takes the times of calls from these curves, and
 * simulates no network. docs/programs.md has the method. */
#pragma once

#include "base/keys.h"
#include "models/collective/collective.h"

typedef struct {
    GArray *curves;
    bool are_used;       /* by the link model */
    bool *is_curve_used; /* for a run to mark, in its own copy of the platform; else NULL */
} fc_primitives;

/* The key that a scenario's link model adds to its platform. */
#define FC_PRIMITIVES_IN_USE "priced_by_primitives"

/* Of one item of `primitives`. */
extern const fc_key_table fc_primitive_keys;

struct fc_platform;

/* If the curves are used, this also gives the platform's links the times of the measured
 * ping-pongs. */
void fc_primitives_read(fc_diagnostics *diagnostics, const fc_value *tree,
                        struct fc_platform *platform);
void fc_primitives_clear(fc_primitives *primitives);

typedef struct {
    fc_collective_id collective;
    int nodes, ranks;
    bool under_nccl;
} fc_primitive;

/* The time of a call. Sets `extrapolated`, with a warning, if the call lies outside what was
 * measured. */
double fc_primitives_time_s(fc_diagnostics *diagnostics, const fc_primitives *primitives,
                            fc_primitive call, uint64_t bytes, bool *extrapolated);

/* Sets `extrapolated` likewise for a single message, whose time comes from the links. */
static inline void fc_primitives_check_message(fc_diagnostics *diagnostics,
                                               const fc_primitives *primitives, bool is_local,
                                               uint64_t bytes, bool *extrapolated)
{
    if (primitives->are_used)
        fc_primitives_time_s(diagnostics, primitives,
                             (fc_primitive){FC_PINGPONG, 2 - is_local, 2, false}, bytes,
                             extrapolated);
}
