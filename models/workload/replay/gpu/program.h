/* The replay of a PyTorch or Chakra trace, as a program for the executor. */
#pragma once

#include "models/runtime/environment.h"

/* The keys that only such a trace has, for the workload's table to include. */
extern const fc_key_table fc_gpu_trace_keys;

/* Checks the values of those keys. */
void fc_gpu_trace_check(fc_diagnostics *diagnostics, const fc_value *workload);

/* NULL after an error. */
fc_program *fc_gpu_trace_program(fc_diagnostics *diagnostics, const fc_value *workload,
                                 const char *path, const fc_environment *environment);
