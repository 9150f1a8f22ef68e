/* Sets the points of a study against a baseline among them. */
#pragma once

#include "sim/study/study.h"

/* Finds each point's baseline. `name` is one of the study's values, or "KEY=VALUE". Without one,
 * the first variant or platform is the baseline, if there are several. Returns the index of each
 * point's, or -1, and the caller frees them. NULL when there is no baseline. */
int *fc_baselines_find(fc_diagnostics *diagnostics, const fc_study *study, const fc_value *name);

/* Gives "speedup", and the name of its "baseline", to each point that has finished along with its
 * baseline. Each of several jobs is also set against the job of the same name. */
void fc_baselines_apply(const fc_study *study, const int *baselines);

/* What the baselines have in common, as {"key", "value", "same"}: each point is set against the one
 * that has this value of the key, and its own values of the keys under "same". NULL without any. */
json_t *fc_baselines_describe(const fc_study *study, const int *baselines);
