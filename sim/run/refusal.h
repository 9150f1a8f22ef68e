/* Refuses a run whose estimate is above a limit. */
#pragma once

#include "sim/run/limits.h"

/* Returns whether the run fits. Otherwise it fails with the estimate and with what would help.
 * `attempt` is the number of the attempt that was estimated. */
bool fc_refuse_unless_feasible(fc_diagnostics *diagnostics, const fc_platform *platform,
                               const fc_value *scenario, const fc_estimate *estimate, int attempt);
