/* Divides a scenario's ranks among the jobs that share the fabric. */
#pragma once

#include "base/keys.h"
#include "models/runtime/environment.h"

enum { FC_MOST_SHARING_JOBS = 256 };

/* `allocation` and `alone`, for the table of a workload that has `jobs`. */
extern const fc_key_table fc_allocation_keys;

/* The sum of the `ranks` of a list of jobs. */
double fc_ranks_of_jobs(fc_diagnostics *diagnostics, const fc_value *jobs);

/* For each of the workload's `jobs`, a GArray of its ranks among those that were placed. A workload
 * without `jobs` is one job with all the ranks. NULL after an error. */
GPtrArray *fc_allocate_ranks(fc_diagnostics *diagnostics, const fc_value *workload,
                             const fc_environment *environment);
