/* Compares each point of a study with its baseline: the point that has the baseline's value of one
 * key, such as `variant`, and is otherwise the same. */
#pragma once

#include "sim/study/study.h"

/* Returns the index of each point's baseline, or -1, in an array that the caller frees. `name` is a
 * value that the study varies, or "KEY=VALUE". Without one, the baseline is the first of several
 * variants or platforms. NULL when there is no baseline. */
int *fc_baselines_find(fc_diagnostics *diagnostics, const fc_study *study, const fc_value *name);

/* Adds "speedup", and the name of its "baseline", to each point that has finished, if its baseline
 * has too. Where there are several jobs, each is also compared with the job of the same name. */
void fc_baselines_apply(const fc_study *study, const int *baselines);

/* Describes the baselines as {"key", "value", "same"}: a point's baseline has this value of the
 * key, and the point's own values of the keys under "same". NULL when there is no baseline. */
json_t *fc_baselines_describe(const fc_study *study, const int *baselines);
