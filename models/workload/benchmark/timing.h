/* The ways in which benchmarks take the time of a workload. docs/measuring.md describes them. */
#pragma once

#include "models/workload/workload.h"

typedef enum { FC_SLOWEST_RANK, FC_MEAN_OF_RANKS, FC_FIRST_RANK } fc_statistic;

typedef enum {
    FC_COMMON_START,
    FC_AFTER_BARRIER, /* each rank starts its clock when it leaves one */
    FC_BACK_TO_BACK,  /* one clock runs through all the calls */
} fc_pacing;

typedef struct {
    const char *name;
    fc_pacing pacing;
    fc_statistic statistic;
    int iterations;
} fc_timing;

/* `method` and `iterations`, for the scenario's table to include. */
extern const fc_key_table fc_timing_keys;

/* Reads the `method` and `iterations` of a scenario. NULL gives the defaults. */
fc_timing fc_timing_read(fc_diagnostics *diagnostics, const fc_value *scenario);

/* The workload's program, amid whatever else the method runs. Its result is the one that the method
 * reports for one call. NULL after an error. */
fc_program *fc_timing_build(fc_diagnostics *diagnostics, fc_timing timing,
                            const fc_workload_kind *kind, const fc_value *workload,
                            const fc_environment *environment);
