/* Solves for one parameter, where the trials are too few to estimate their noise for a fit. */
#include <gsl/gsl_statistics_double.h>

#include "base/roots.h"
#include "validate/calibrate/objective.h"

typedef struct {
    fc_objective *objective;
    size_t points;
} equation;

static double mean_error(double logarithm, void *context)
{
    const equation *self = context;
    g_autofree double *errors = g_new0(double, self->points);
    fc_objective_errors(self->objective, &logarithm, NULL, errors);
    return gsl_stats_mean(errors, 1, self->points);
}

bool fc_solve(fc_diagnostics *diagnostics, const fc_trials *trials, GArray *parameters)
{
    static const double REACH = 7, PRECISION = 1e-4; /* in the logarithm */
    fc_parameter *one = &g_array_index(parameters, fc_parameter, 0);
    g_autoptr(fc_objective) objective = fc_objective_new(diagnostics, trials, parameters);
    equation self = {objective, trials->trials->len};
    double low = log(one->value) - REACH,
           high = one->most > 0 ? log(one->most) : log(one->value) + REACH;
    if (!(mean_error(low, &self) * mean_error(high, &self) < 0) || !fc_is_ok(diagnostics))
        return false;
    one->value = exp(fc_find_root((gsl_function){mean_error, &self}, low, high, PRECISION, 0));
    return true;
}
