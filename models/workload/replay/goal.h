/* Reads GOAL schedules, the input language of LogGOPSim. docs/scenarios.md has the grammar. */
#pragma once

#include "models/runtime/sources/schedule.h"

/* With `header_only`, reads no further than the number of ranks. NULL after an error. */
fc_schedule *fc_goal_read(fc_diagnostics *diagnostics, const char *path, bool header_only);
