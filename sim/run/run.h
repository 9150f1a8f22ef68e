/* One simulation: a scenario without lists, on a platform. */
#pragma once

#include "sim/engine/kernel.h"
#include "sim/run/options.h"

/* The program of the scenario's workload alone, or NULL after an error. The caller frees the
 * placement after it. */
fc_program *fc_run_build(fc_diagnostics *diagnostics, const fc_platform *platform,
                         const fc_value *scenario, fc_placement **placement);

/* The measured keys of the result and its FC_FACTS_KEY, or NULL after an error. It may take several
 * attempts to meet the tolerance; see models/runtime/attempt.h. */
json_t *fc_run_point(fc_diagnostics *diagnostics, const fc_kernel *kernel,
                     const fc_platform *platform, const fc_value *scenario);

/* The same on the calling thread, for a fit's search. A loop or a repeated call has a fixed, small
 * number of calls, so that the time is quick to get and changes smoothly with the platform's
 * figures. */
json_t *fc_run_for_fit(fc_diagnostics *diagnostics, const fc_platform *platform,
                       const fc_value *scenario);
