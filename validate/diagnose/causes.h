/* Looks for the single change to a platform that would explain why a log is slow. */
#pragma once

#include "sim/study/sweep.h"
#include "validate/diagnose/trial.h"

typedef struct {
    const fc_value *platform, *settings; /* those that the trials were made with */
    const fc_sweep_options *options;
} fc_inquiry;

/* The names of the changes that explain the slow trials about equally well, the best first; perhaps
 * none. `is_slow` has a flag for each trial from `first` to before `end`. */
json_t *fc_causes_find(const fc_inquiry *inquiry, const fc_trials *trials, guint first, guint end,
                       const bool *is_slow);
