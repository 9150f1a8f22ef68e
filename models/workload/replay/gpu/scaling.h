/* Gives a traced job another number of ranks, by changing how many data-parallel replicas it has.
 */
#pragma once

#include "models/workload/replay/gpu/job.h"

/* `choice` is the workload's `data_parallel_group`, or NULL. Returns NULL after an error. */
fc_gpu_job *fc_gpu_job_scaled(fc_diagnostics *diagnostics, const fc_gpu_trace *trace,
                              const fc_gpu_job *recorded, const fc_value *choice, int ranks);
