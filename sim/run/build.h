/* Builds the program of a scenario without lists. */
#pragma once

#include "sim/run/options.h"

/* With an `attempt`, builds the workload inside what its timing method runs around it, such as a
 * benchmark's loop. With NULL, builds the workload alone. NULL after an error. The caller frees the
 * placement after the program. */
fc_program *fc_run_build(fc_diagnostics *diagnostics, const fc_platform *platform,
                         const fc_value *scenario, fc_attempt *attempt, fc_placement **placement);
