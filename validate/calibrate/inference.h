/* Infers from a log which algorithms a library ran, where its rules do not explain the times. */
#pragma once

#include "validate/calibrate/stage.h"

/* Takes the trials of one curve, from `first` to before `end`, and `errors`, which has each trial's
 * log(simulated / measured) under the library's rules. Returns a correction's `algorithms`, or NULL
 * if those rules explain the curve as well as anything does. */
fc_value *fc_infer_algorithms(const fc_calibration *self, const fc_trials *trials, guint first,
                              guint end, const double *errors);
