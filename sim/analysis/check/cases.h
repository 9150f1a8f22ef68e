/* Checks an algorithm in a standard set of cases. */
#pragma once

#include "models/collective/algorithm.h"

/* Checks an algorithm on each of a list of rank counts (NULL for 1 to 33, 64 and 100), with several
 * placements, roots, sizes and parameters. `fixed` has the keys of a call that the user has fixed.
 * Returns {"collective", "algorithm", "cases", "passed"} and, after a fault, "fault" and the keys
 * that place it. */
json_t *fc_check_algorithm(fc_diagnostics *diagnostics, const fc_algorithm *algorithm,
                           const fc_value *ranks, const fc_value *fixed);
