/* Solves for one parameter, where the trials are too few to show their own scatter. */
#include <gsl/gsl_roots.h>
#include <gsl/gsl_statistics_double.h>

#include "validate/calibrate/objective.h"

typedef struct {
    const fc_objective *objective;
    size_t points;
} equation;

static double mean_error(double logarithm, void *context)
{
    const equation *self = context;
    g_autofree double *errors = g_new0(double, self->points);
    fc_objective_errors(self->objective, &logarithm, NULL, errors);
    return gsl_stats_mean(errors, 1, self->points);
}

bool fc_solve(fc_reader *reader, const fc_trials *trials, GArray *parameters)
{
    enum { MOST_STEPS = 40 };
    static const double REACH = 7, PRECISION = 1e-4; /* in the logarithm */
    fc_parameter *one = &g_array_index(parameters, fc_parameter, 0);
    g_autoptr(fc_objective) objective = fc_objective_new(reader, trials, parameters);
    equation self = {objective, trials->trials->len};
    double low = log(one->value) - REACH,
           high = one->most > 0 ? log(one->most) : log(one->value) + REACH;
    if (!(mean_error(low, &self) * mean_error(high, &self) < 0) || !fc_reader_ok(reader))
        return false;
    gsl_root_fsolver *solver = gsl_root_fsolver_alloc(gsl_root_fsolver_brent);
    gsl_function function = {mean_error, &self};
    gsl_root_fsolver_set(solver, &function, low, high);
    for (int step = 0;
         step < MOST_STEPS &&
         gsl_root_fsolver_x_upper(solver) - gsl_root_fsolver_x_lower(solver) > PRECISION;
         step++)
        gsl_root_fsolver_iterate(solver);
    one->value = exp(gsl_root_fsolver_root(solver));
    gsl_root_fsolver_free(solver);
    return true;
}
