/* The flags that say what to run. Most come from the kinds of workload. */
#pragma once

#include "models/workload/workload.h"

/* The flags that all kinds share. A command that lists this group also gets each kind's own. */
extern const fc_flag fc_workload_flags[];

/* Appends pointers to all of those, in the order in which --help lists them. */
void fc_workload_flags_append(GPtrArray *flags);

/* Whether the flag of that name may name a file that a workload reads. */
bool fc_workload_flag_is_input(const char *name);

/* If the given `flags` select another kind than the scenario has, as --model selects training, this
 * replaces the scenario's workload by an empty one of that kind. */
void fc_workload_flags_select(fc_diagnostics *diagnostics, const fc_value *flags,
                              fc_value **scenario);
