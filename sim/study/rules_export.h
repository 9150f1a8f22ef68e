/* Writes the fastest algorithms of a study as a dynamic rules file of Open MPI's tuned component.
 */
#pragma once

#include "sim/study/study.h"

/* Fails, before anything runs, unless the study varies only what such a file can tell apart. */
void fc_rules_check(fc_diagnostics *diagnostics, const fc_study *study);

/* The file, from a study that has finished. */
GString *fc_rules_export(const fc_study *study);
