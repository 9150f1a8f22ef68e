/* Gives each of several jobs of different kinds the range of its own kind. */
#pragma once

#include "sim/study/study.h"

typedef void fc_range_adder(const fc_value *spreads, const fc_point *point);

/* Calls `add_range` for each job of a workload of kind jobs, as if the job were a point, and gives
 * the whole the range of the slowest. For any other point, it calls `add_range` once. */
void fc_ranges_add_by_job(const fc_value *spreads, const fc_point *point,
                          fc_range_adder *add_range);
