/* A kernel owns the clock of a simulation, and calls the engine at each instant. The worker's runs
 * have SimGrid's kernel (sim/simgrid/bridge.h), and all others the plain one. */
#pragma once

#include "sim/engine/resources.h"
#include "sim/network/solver.h"

/* Handles the instant `now`, and returns the next one or FC_NEVER. */
typedef fc_ticks fc_instant_handler(void *context, fc_ticks now);

/* Is told a few times a second what share of a run is done. */
typedef struct fc_progress_listener {
    void (*report)(const struct fc_progress_listener *self, double share);
} fc_progress_listener;

typedef struct {
    /* Calls `step` from time 0 until neither it nor the kernel has any more to do. */
    void (*run)(fc_instant_handler *step, void *context);
    /* Only SimGrid's kernel has the next three. */
    fc_solver_new *new_simgrid_solver;
    fc_resources_new *new_resources;
    /* SimGrid can hold only one run in a process. This calls `work` in a copy of the process, where
     * it may start another, and copies back the `bytes` of its `result`. False if that fails. */
    bool (*call_in_copy)(void (*work)(void *context, void *result), void *context, void *result,
                         size_t bytes);
    const fc_progress_listener *progress; /* may be NULL */
} fc_kernel;

/* A plain loop over the instants, which any thread can run. */
extern const fc_kernel fc_plain_kernel;
