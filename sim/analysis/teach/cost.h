/* An algorithm's cost formula on one set of ranks, as a function of the size. */
#pragma once

#include "models/library/plan.h"
#include "sim/analysis/teach/story.h"

/* The alpha-beta model: the time of a latency, of sending a byte and of adding one up. It also
 * serves for how many of each a formula has. */
typedef struct {
    double alpha, beta, gamma;
} fc_alpha_beta;

typedef struct {
    const fc_plan *plan;
    char *formula;
    fc_alpha_beta prices;
} fc_cost;

/* An algorithm in Lua declares no formula, so one is counted from its steps. */
fc_cost fc_cost_of(fc_diagnostics *diagnostics, const fc_plan *plan, fc_alpha_beta prices);

/* These treat the number of segments as a real number, so they are smooth in the size. */
fc_alpha_beta fc_cost_counts(const fc_cost *cost, double bytes);
double fc_cost_s(const fc_cost *cost, double bytes);

/* Adds the formula, with its numbers and its value at the plan's size, to a row. */
void fc_cost_describe(const fc_cost *cost, json_t *row);

/* Adds "formula_s" to a row that has a simulated `result` at the plan's size and, where the two
 * differ, the "cause" and the same in words. */
void fc_cost_compare(const fc_cost *cost, double bytes, bool has_eager_sends, const json_t *result,
                     json_t *row);
