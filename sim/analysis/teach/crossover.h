/* Compares the cost formulas of a collective's algorithms over all sizes. */
#pragma once

#include "sim/analysis/teach/cost.h"

/* Adds to a lesson the sizes at which two formulas cross, as "pairs", and the fastest algorithms in
 * each range of sizes, as "winners". */
void fc_costs_find_crossovers(const fc_cost *costs, guint count, json_t *lesson);

/* {"bytes", "alphas", "betas", "gammas"}: arrays from which a page can price any size. */
json_t *fc_cost_curve(const fc_cost *cost);

/* The steps and the bytes that any algorithm without switches needs. NULL for a point-to-point
 * pattern. */
json_t *fc_cost_lower_bounds(const fc_cost *cost);
