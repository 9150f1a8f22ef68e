/* Gives a study's results their ranges. */
#pragma once

#include "sim/study/spread.h"
#include "sim/study/study.h"

/* The circumstances of a finished point, whose result must still have the facts of its run. False
 * if it ran on plain links, where the time is that of the formulas. */
bool fc_point_circumstances(const fc_point *point, fc_circumstances *circumstances);

/* Whether the user has changed any of these space-separated keys of the platform. */
bool fc_point_changes(const fc_point *point, const char *keys);

/* Adds "range_low_s", "range_high_s" and, unless those are the time itself, "circumstances" and any
 * "measure_next" to each finished result. */
void fc_ranges_add(fc_diagnostics *diagnostics, const fc_study *study);

/* A job of this many nodes is small enough to be worth measuring, to predict one of `nodes`. It is
 * 0 if no such job is larger than the `measured_nodes`. */
int fc_nodes_worth_measuring(int measured_nodes, int nodes);
