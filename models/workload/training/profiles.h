/* A platform's training profiles: costs that hold for some jobs on that machine, as calibration
 * finds them. For example, {when: {model: resnet50, batch: 64}, set: {step_time: 252.9ms}}. */
#pragma once

#include "base/keys.h"

/* One item of the platform's `training`. */
extern const fc_key_table fc_training_profile_keys;

/* The costs of a step, which both a job and a profile may give. Its fields are fc_training's. */
extern const fc_key_table fc_step_cost_keys;

/* Merges the `set` of each profile whose `when` matches the job, later ones over earlier ones.
 * `described` is the job's result so far. NULL when none matches. */
fc_value *fc_profiles_select(fc_diagnostics *diagnostics, const fc_value *profiles,
                             const json_t *described);

/* The `when` that matches a described job in each of the space-separated `keys`. */
fc_value *fc_profile_condition(const json_t *described, const char *keys);
