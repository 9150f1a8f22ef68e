/* The second answer of a congested run: its time if the fabric is lossless. A run gets one when its
 * platform does not state its flow control, so that max-min sharing was only assumed. */
#pragma once

#include "sim/run/run.h"

/* A result's "congestion" from which it counts as congested. */
#define FC_NOTABLE_CONGESTION 1.05

/* A scenario with this key gets no second answer. Users do not write it. */
#define FC_ONLY_TIME_KEY "only_time"

/* If the scenario's `result` calls for it, adds "lossless_time_s" to that and to each of its jobs,
 * and the congestion trees to its explanation; or else "lossless_failure", which says why not. */
void fc_second_answer_add(const fc_kernel *kernel, const fc_platform *platform,
                          const fc_value *scenario, json_t *result);
