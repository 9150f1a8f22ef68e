/* Which steps of a run of molecular dynamics are simulated.
 *
 * A long run repeats a period, which ends with a rebuild of the neighbour lists. Some stretches of
 * whole periods are simulated, and stand for those that are left out. The run's beginning and end
 * are always simulated as they are. */
#pragma once

#include "models/workload/md/system.h"

typedef struct {
    int steps;              /* that are simulated, which are numbered from 1 */
    int stretch;            /* its steps; 0 when nothing is left out */
    int measured_stretches; /* which follow one that is not measured */
    double left_out_stretches;
    /* Outputs that are too rare to fall into every stretch are all left out, but for the last. */
    double left_out_outputs;
} fc_md_schedule;

/* Later attempts of the setting simulate more. */
fc_md_schedule fc_md_schedule_of(const fc_md *md, const fc_environment *environment);

/* Whether the step prints the thermodynamic sums. Step 0 is the set-up. */
bool fc_md_prints(const fc_md *md, const fc_md_schedule *schedule, int step);
