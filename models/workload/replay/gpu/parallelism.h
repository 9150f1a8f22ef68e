/* Decides which groups of a traced job are data-parallel, and so grow with it. */
#pragma once

#include "models/workload/replay/gpu/job.h"

/* For each of the recorded job's groups, whether it grows. `choice` is the workload's
 * `data_parallel_group`, or NULL. The caller frees the array. */
bool *fc_find_growing_groups(fc_diagnostics *diagnostics, const fc_gpu_trace *trace,
                             const fc_gpu_job *job, const fc_value *choice);
