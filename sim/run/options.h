/* How a scenario is to be simulated: its link model, solver, seed, tolerance and method. */
#pragma once

#include "models/workload/benchmark/timing.h"
#include "sim/engine/observe/observer.h"
#include "sim/network/link_models.h"

typedef enum { FC_SOLVER_INCREMENTAL, FC_SOLVER_SIMGRID } fc_solver_id;

typedef struct {
    const fc_link_model *link_model;
    fc_solver_id solver;
    const char *solver_name;
    int seed, repeat;     /* the first seed, and how many to run */
    double tolerance;     /* the share of the time by which shortcuts may be wrong */
    double most_messages; /* that may be simulated */
    uint64_t most_bytes;  /* of memory; 0 for what the machine allows */
    fc_timing timing;
    int watches; /* the FC_WATCH flags */
} fc_run_options;

/* Users cannot give this key. A sweep adds it to a scenario, to tell the worker what to record. */
#define FC_WATCHES_KEY "watches"

/* For the scenario's table to include. */
extern const fc_key_table fc_run_option_keys;

fc_run_options fc_run_options_read(fc_diagnostics *diagnostics, const fc_value *scenario);
