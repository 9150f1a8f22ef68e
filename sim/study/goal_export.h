/* Writes one point of a study as a GOAL schedule. */
#pragma once

#include "sim/study/study.h"

/* NULL after an error, such as that the point needs something that GOAL cannot say. */
GString *fc_goal_export(fc_diagnostics *diagnostics, const fc_point *point);
