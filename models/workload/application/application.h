/* An application is a script or a trace: a program whose ranks make MPI's calls one after another.
 * This adds what the two have in common to the source that reads them: the workload's choice of
 * algorithms, the scaling of computation, and the report of the time inside MPI. */
#pragma once

#include "models/workload/workload.h"

/* For the key tables of scripts and traces to include. */
extern const fc_key_table fc_application_keys;

extern const fc_column fc_application_columns[];

/* Checks the values of those keys. */
void fc_application_check(fc_diagnostics *diagnostics, const fc_value *workload);

/* Takes `program`, which may be NULL after an error. Its computations count as blocking. */
fc_source *fc_application_source(fc_diagnostics *diagnostics, const fc_value *workload,
                                 const fc_environment *environment, fc_source *program);
