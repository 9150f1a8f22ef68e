/* Simulates trials with given values of parameters. A fit needs thousands of small runs, so they
 * run in this process, on the executor alone. */
#pragma once

#include "validate/calibrate/fit.h"

typedef struct fc_objective fc_objective;

fc_objective *fc_objective_new(fc_diagnostics *diagnostics, const fc_trials *trials,
                               const GArray *parameters);
void fc_objective_free(fc_objective *objective);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_objective, fc_objective_free)

/* Sets each trial's log(predicted / measured), for the parameters' logarithms. With `changed`,
 * only the trials in that parameter's scope are set. */
void fc_objective_errors(const fc_objective *objective, const double *logarithms,
                         const fc_parameter *changed, double *errors);
