/* Times a program's blocking collectives by Fabricast's own plans, under `fabricast mpirun`.
 *
 * SMPI's copies of the libraries add up data in no time, know neither nodes nor corrections here,
 * and fall back on other algorithms than the originals. So SMPI's collective only moves the data,
 * with messages that cost nothing. Each rank then goes through the steps of the plan that
 * `fabricast run` would use, with messages that carry nothing and cost what the plan's would. */
#pragma once

#include "sim/simgrid/platform/messages.h"
#include "sim/simgrid/platform/timer.h"

/* `by_smpi` has a bit for each fc_collective_id that is left to SMPI. `stop` does not return. */
fc_collective_timer *fc_collective_timer_new(const fc_allocation *allocation, fc_messages *messages,
                                             unsigned by_smpi, void (*stop)(const GError *error));
void fc_collective_timer_free(fc_collective_timer *timer);
