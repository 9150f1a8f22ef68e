/* Reads a training job from its keys. */
#pragma once

#include "models/workload/training/job/job.h"

extern const fc_key_table fc_job_keys;

/* `ranks` has the scenario's rank of each worker, and becomes the job's. Describes the job in
 * `result`. NULL after an error. */
fc_training *fc_training_read(fc_diagnostics *diagnostics, const fc_value *keys,
                              const fc_environment *environment, int *ranks, int workers,
                              json_t *result);
