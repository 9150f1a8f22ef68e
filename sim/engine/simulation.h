/* One program's run on a platform, through a link model and a kernel. */
#pragma once

#include "models/runtime/simulator.h"
#include "sim/engine/executor.h"
#include "sim/engine/kernel.h"

typedef struct {
    const fc_kernel *kernel;
    const fc_link_model *link_model;
    bool uses_simgrid_solver; /* which needs SimGrid's kernel */
    double tolerance;         /* for skipping and the solver */
    int watches;              /* the FC_WATCH flags */
    fc_early_end *early_end;  /* see fc_network_setup */
    fc_trees *trees;          /* fc_simulate makes these, and rehearsals add to them */
} fc_simulation_setup;

typedef struct {
    fc_simulator simulator;
    fc_simulation_setup setup;
    fc_diagnostics *diagnostics;
    fc_executor *executor;
} fc_simulation;

/* Runs the program to its end, or until `diagnostics` has an error. */
fc_simulation *fc_simulate(fc_diagnostics *diagnostics, fc_simulation_setup setup,
                           const fc_platform *platform, const fc_placement *placement,
                           uint64_t seed, fc_program *program);
void fc_simulation_free(fc_simulation *simulation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_simulation, fc_simulation_free)

/* The keys that every run measures: its time, its counts and its congestion. */
json_t *fc_simulation_result(const fc_simulation *simulation, bool reports_ranks);
