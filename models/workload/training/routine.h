/* Turns a training job into the tracks that its ranks run. */
#pragma once

#include "models/workload/training/job/job.h"

/* The routine of one step or, with `starts_up`, of what Spark does before the first step. */
fc_routine *fc_training_routine(const fc_training *job, bool starts_up);
