/* Simulates what each measured curve ran, and sets the two side by side. */
#pragma once

#include "sim/study/sweep.h"
#include "validate/diagnose/machine.h"

/* Returns the document that docs/validation.md describes, or NULL after an error. If an error only
 * kept some points from finishing, the others are still returned. With `judges`, each curve has a
 * verdict. */
json_t *fc_comparison_run(fc_diagnostics *diagnostics, const fc_logs *logs,
                          const fc_machine *machine, const fc_sweep_options *options, bool judges);
