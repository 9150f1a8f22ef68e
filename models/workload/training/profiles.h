/* The platform's `training`: settings that hold for some jobs on that machine, as calibration finds
 * them. Each is {when, set}. */
#pragma once

#include "base/diagnostics.h"

#define FC_PROFILE_SELECTORS "framework model_kind model sequence batch precision exchange overlap"

/* What the profiles set for the job that `described` is the result of, later ones over earlier. Of
 * FC_PROFILE_SELECTORS, `when` may have any. `keys` are those that can be set. NULL when none
 * holds. */
fc_value *fc_profiles_select(fc_diagnostics *diagnostics, const fc_value *profiles,
                             const json_t *described, const char *keys);

/* The `when` that has a result's own value for each of the space-separated `selectors`. */
fc_value *fc_profile_condition(const json_t *described, const char *selectors);
