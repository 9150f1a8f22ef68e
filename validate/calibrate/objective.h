/* The function that a fit minimises: from a vector of parameters to the error of each trial.
 * A fit needs thousands of small simulations, so they run on threads of this process, without a
 * worker or SimGrid. */
#pragma once

#include "validate/calibrate/fit.h"

typedef struct fc_objective fc_objective;

/* Borrows `trials` and the array of fc_parameter. */
fc_objective *fc_objective_new(fc_diagnostics *diagnostics, const fc_trials *trials,
                               const GArray *parameters);
void fc_objective_free(fc_objective *objective);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_objective, fc_objective_free)

/* Sets `errors[i]` to log(predicted / measured) of trial i, given the logarithm of each parameter.
 * If only the parameter `changed` differs from the vector that `errors` was computed for, passing
 * it saves simulating the trials outside its scope. */
void fc_objective_errors(fc_objective *objective, const double *logarithms,
                         const fc_parameter *changed, double *errors);

/* The same for the trials that `is_wanted` marks. */
void fc_objective_simulate(fc_objective *objective, const double *logarithms, const bool *is_wanted,
                           double *errors);

/* Whether a parameter with this scope can change the trial that has this result. */
bool fc_scope_holds(fc_scope scope, const json_t *result);
