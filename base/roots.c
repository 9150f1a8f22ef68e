/* Finds where a function of one number is zero. */
#include "base/roots.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_roots.h>

double fc_find_root(gsl_function function, double low, double high, double width, double share)
{
    enum { MOST_STEPS = 60 };
    gsl_root_fsolver *solver = gsl_root_fsolver_alloc(gsl_root_fsolver_brent);
    gsl_root_fsolver_set(solver, &function, low, high);
    for (int step = 0; step < MOST_STEPS && gsl_root_test_interval(gsl_root_fsolver_x_lower(solver),
                                                                   gsl_root_fsolver_x_upper(solver),
                                                                   width, share) == GSL_CONTINUE;
         step++)
        gsl_root_fsolver_iterate(solver);
    double root = gsl_root_fsolver_root(solver);
    gsl_root_fsolver_free(solver);
    return root;
}
