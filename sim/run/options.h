/* How a scenario is to be simulated: its link model, solver, seed, tolerance and method. */
#pragma once

#include "models/workload/benchmark/timing.h"
#include "sim/engine/executor.h"

typedef enum { FC_SOLVER_INCREMENTAL, FC_SOLVER_SIMGRID } fc_solver_id;

/* How a scenario is to be simulated. */
typedef struct {
    const fc_link_model *link_model;
    fc_solver_id solver;
    const char *solver_name;
    int seed, repeat;
    double tolerance;
    fc_timing timing;
    int watches; /* the FC_WATCH flags */
} fc_run_options;

/* A key that only a sweep gives a scenario. */
#define FC_WATCHES_KEY "watches"

fc_run_options fc_run_options_read(fc_diagnostics *diagnostics, const fc_value *scenario);
