/* The memory that a transformer needs on a rank. */
#pragma once

#include "models/workload/training/job/job.h"

/* That of the rank that needs most. */
double fc_transformer_memory_bytes(const fc_training *job);
