/* The `group` of a call: which ranks make it together. */
#pragma once

#include "models/library/plan.h"
#include "models/runtime/environment.h"

/* The one key `group`, for a table to include. */
extern const fc_key_table fc_group_keys;

/* Reads the first `most` groups that a call's keys give, each as a GArray of its ranks. The result
 * is empty if the call has no `group`, so that all the ranks make it, and NULL after an error. */
GPtrArray *fc_groups_read(fc_diagnostics *diagnostics, const fc_value *call, int ranks, guint most);

/* Plans a call on its first group, which is enough to describe it. NULL after an error. */
fc_plan *fc_first_group_plan(fc_diagnostics *diagnostics, const fc_value *call,
                             const fc_environment *environment);
