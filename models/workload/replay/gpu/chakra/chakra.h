/* Reads Chakra execution traces, a file for each rank. docs/gpu-traces.md has the rules. */
#pragma once

#include "models/workload/replay/gpu/trace/trace.h"

/* The ranks of the job, or 0 if the trace has collectives and does not say on how many. */
int fc_chakra_world(fc_diagnostics *diagnostics, const char *path);

/* NULL after an error. */
fc_gpu_trace *fc_chakra_read(fc_diagnostics *diagnostics, const char *path,
                             fc_trace_options options);
