/* The time that a benchmark reports, from the calls of its loop that were simulated. Where those
 * are fewer than its iterations, the rest are taken to go on alike, and an audit says how far that
 * may be off. docs/shortcuts.md has the method. */
#pragma once

#include "models/workload/benchmark/loop.h"

/* Gives a loop its `report` and, if it is cut short and `is_audited`, its `audit`. */
void fc_loop_add_report(fc_loop *loop, bool is_audited);
