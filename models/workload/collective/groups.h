/* Reads one call of a collective on all the ranks, or on groups of them. */
#pragma once

#include "models/runtime/collective/run.h"
#include "models/workload/workload.h"

/* The one key `group`, for a table to include. */
extern const fc_key_table fc_group_keys;

/* The plans of the request's `group`, or its one plan on all ranks. NULL after an error.
 * With `first_only`, the others are left out. */
GPtrArray *fc_groups_plan(fc_diagnostics *diagnostics, const fc_value *request,
                          const fc_environment *environment, bool first_only);
