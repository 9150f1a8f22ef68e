/* Reads the traces of PyTorch's profiler, a file for each rank. docs/gpu-traces.md has the rules.
 */
#pragma once

#include "models/workload/replay/gpu/trace/trace.h"

/* The ranks of the recorded job. It reads little more than the start of one file. */
int fc_pytorch_world(fc_diagnostics *diagnostics, const char *path);

/* NULL after an error. */
fc_gpu_trace *fc_pytorch_read(fc_diagnostics *diagnostics, const char *path,
                              fc_trace_options options);
