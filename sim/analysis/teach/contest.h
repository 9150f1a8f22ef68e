/* Sets the cost formulas of a collective's algorithms against one another. */
#pragma once

#include "sim/analysis/teach/cost.h"

/* Adds "pairs" and "winners" to a lesson. */
void fc_contest_judge(const fc_cost *costs, guint count, json_t *lesson);

/* {"bytes", "alphas", "betas", "gammas"}: arrays from which a page can price any size. */
json_t *fc_contest_curve(const fc_cost *cost);

/* What no algorithm among ranks can beat, or NULL for a pattern. */
json_t *fc_contest_bounds(const fc_cost *cost);
