/* Stands in for the simulator in a fit whose trials are too costly to simulate hundreds of times.
 *
 * A time is a sum along a critical path, so near one vector of parameters it is linear in their
 * costs: the times, and the inverses of the rates. One simulation for each parameter finds the
 * slopes, and the search then runs on this model for nothing. */
#pragma once

#include "validate/calibrate/objective.h"

typedef struct fc_linear_model fc_linear_model;

/* Borrows its arguments. */
fc_linear_model *fc_linear_model_new(fc_objective *objective, const fc_trials *trials,
                                     const GArray *parameters);
void fc_linear_model_free(fc_linear_model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_linear_model, fc_linear_model_free)

/* Finds the slopes at `logarithms`, where the trials have `errors`, by making each cost `step`
 * times as large. A large step also shows a rate that is nearly the bottleneck. */
void fc_linear_model_centre(fc_linear_model *model, const double *logarithms, const double *errors,
                            double step);

/* As fc_objective_errors. */
void fc_linear_model_errors(const fc_linear_model *model, const double *logarithms, double *errors);
