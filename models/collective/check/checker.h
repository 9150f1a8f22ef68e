/* Proves an algorithm right by running it on symbols: every rank must end with exactly the right
 * blocks, each contribution reduced once, even when no send ends before its receive is posted. */
#pragma once

#include "models/collective/plan.h"

/* NULL when the plan is right, and else its first fault, which the caller frees. A plan that is too
 * large to check is an error. */
char *fc_check_plan(fc_reader *reader, const fc_plan *plan);

/* Checks an algorithm on each of a list of rank counts (NULL for 1 to 33, 64 and 100), in every
 * placement, root, size and parameter of a standard set; `request` may fix some of those.
 * Returns {"collective", "algorithm", "cases", "passed"} and, after a fault, "fault". */
json_t *fc_check_algorithm(fc_reader *reader, const fc_algorithm *algorithm, const fc_value *ranks,
                           const fc_value *request);
