/* Simulates what each measured curve ran, and sets the two side by side. */
#pragma once

#include "sim/study/sweep.h"
#include "validate/readers/logs.h"

/* Returns {"version", "points", "curves", "summary"}, or NULL after an error. If an error only kept
 * some points from finishing, the others are still returned. `settings` are laid over each curve's
 * scenario, and name the platform unless a manifest does. With `judges`, each curve has a verdict.
 */
json_t *fc_comparison_run(fc_diagnostics *diagnostics, const fc_logs *logs,
                          const fc_value *settings, const fc_sweep_options *options, bool judges);
