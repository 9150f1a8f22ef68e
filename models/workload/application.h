/* What the workloads share that run an MPI application: a script, or the trace of a real one. */
#pragma once

#include "models/workload/workload.h"

/* For their key tables to include. */
extern const fc_key_table fc_application_keys;

extern const fc_column fc_application_columns[];
