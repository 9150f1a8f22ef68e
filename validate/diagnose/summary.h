/* Sums up the errors of predictions. */
#pragma once

#include "validate/diagnose/trial.h"

/* Describes one curve, with its median error. Its finished trials are `first` to before `end`. */
json_t *fc_summary_of_log(const fc_trials *trials, guint first, guint end);

/* The errors of the points that were not fitted on: in all, "by_size" and "by_nodes". */
json_t *fc_summary_of_points(const json_t *points);
