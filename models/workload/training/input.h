/* The reading of a training job's samples from HDFS. */
#pragma once

#include "models/workload/training/job/job.h"

/* Gives each worker its FC_FETCH_TRACK and FC_SUPPLY_TRACK. */
void fc_input_build(const fc_training *job, fc_routine *routine);
