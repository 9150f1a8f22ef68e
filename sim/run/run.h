/* One simulation: a scenario without lists, on a platform. */
#pragma once

#include "sim/engine/kernel.h"
#include "sim/run/options.h"

/* The measured keys of the result and its FC_FACTS_KEY, or NULL after an error. It may take several
 * attempts to meet the tolerance; see models/runtime/attempt.h. */
json_t *fc_run_point(fc_diagnostics *diagnostics, const fc_kernel *kernel,
                     const fc_platform *platform, const fc_value *scenario);

/* The same, with a limit on the steps of the back-pressure solver. */
json_t *fc_run_within(fc_diagnostics *diagnostics, const fc_kernel *kernel,
                      const fc_platform *platform, const fc_value *scenario,
                      fc_early_end *early_end);

/* The same for the search of a fit, on the calling thread and without SimGrid, so always with the
 * incremental solver. A loop or a repeated call has a fixed, small number of calls, so that the
 * time is quick to get and changes smoothly with the platform's parameters. */
json_t *fc_run_for_fit(fc_diagnostics *diagnostics, const fc_platform *platform,
                       const fc_value *scenario);

/* Call this before such a search. It tells the user if the scenario asks for SimGrid's solver. */
void fc_run_warn_of_fit_solver(fc_diagnostics *diagnostics, const fc_value *scenario);
