/* Finds where a function of one number is zero, by Brent's method. */
#pragma once

#include <gsl/gsl_math.h>

/* The function must differ in sign at the two ends. The search stops at an exact zero, or when its
 * interval is narrower than `width` plus `share` times its lower end. */
double fc_find_root(gsl_function function, double low, double high, double width, double share);
