/* What drives a simulation. Only a program that links SimGrid can supply its kernel. */
#pragma once

#include "sim/engine/resources.h"
#include "sim/network/solver.h"

typedef struct {
    void (*run)(fc_ticks (*step)(void *model, fc_ticks now), void *model);
    fc_solver_new *new_simgrid_solver;
    fc_resources_new *new_resources;
    /* Optional: told a few times a second what share of the run is done. */
    void (*report)(void *listener, double share);
    void *listener;
} fc_kernel;

/* Steps the executor itself, on any thread. It has the incremental solver only, and nothing shared
 * in a node. */
extern const fc_kernel fc_plain_kernel;
