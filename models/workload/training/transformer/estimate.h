/* A formula for the step of a layout. It takes microseconds, so a search can try thousands of
 * layouts and simulate only the best. No result is ever taken from it. */
#pragma once

#include "models/workload/training/job/job.h"

double fc_transformer_estimate_s(const fc_training *job);
