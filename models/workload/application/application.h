/* An application is a script or a trace, whose ranks make MPI's calls one after another. This is a
 * source that wraps the source of either, and adds what the two have in common: the workload's
 * choice of algorithms, the scaling of computation, and the report of the time inside MPI. */
#pragma once

#include "models/workload/workload.h"

/* For the key tables of scripts and traces to include. */
extern const fc_key_table fc_application_keys;

extern const fc_column fc_application_columns[];

/* Checks the values of those keys. */
void fc_application_check(fc_diagnostics *diagnostics, const fc_value *workload);

/* Takes `inner`, which may be NULL after an error. Its computations count as blocking. */
fc_source *fc_application_source(fc_diagnostics *diagnostics, const fc_value *workload,
                                 const fc_environment *environment, fc_source *inner);
