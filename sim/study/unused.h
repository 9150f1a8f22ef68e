/* Warns of what the user has set and no run of a study has used. */
#pragma once

#include "sim/study/study.h"

/* For a study that has been run. Takes the facts of each run out of its point's result. */
void fc_unused_warn(fc_diagnostics *diagnostics, const fc_study *study);
