/* The steps in which a training job reads its transformer's layout. */
#pragma once

#include "models/workload/training/job/job.h"

/* Reads the layout from the job's `keys`, which decides its number of replicas. */
void fc_transformer_read_layout(fc_diagnostics *diagnostics, fc_training *job);

/* Divides a replica's batch into micro-batches that the schedule can run, and sets `tasks`. */
void fc_transformer_divide_batch(fc_diagnostics *diagnostics, fc_training *job);
