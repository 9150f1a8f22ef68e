/* What Spark does before a training job's first step. */
#pragma once

#include "models/workload/training/job/step.h"

void fc_startup_build(const fc_training *job, fc_routine *routine);
