/* Which steps of a run of molecular dynamics are simulated.
 *
 * A long run is periodic: the same steps come between one rebuild of the neighbour lists and the
 * next. A stretch is a whole number of such periods. One stretch is simulated to warm up, a few
 * more are timed, and their mean stands for the stretches that are left out. The steps after the
 * last whole stretch are always simulated. */
#pragma once

#include "models/workload/md/system.h"

typedef struct {
    int steps;              /* how many are simulated; they are numbered from 1 */
    int stretch;            /* the steps in a stretch; 0 when nothing is left out */
    int measured_stretches; /* how many are timed, after the first */
    double left_out_stretches;
    /* If outputs are too rare to occur in every stretch, only the run's last is simulated, and it
     * stands for this many others. */
    double left_out_outputs;
} fc_md_schedule;

/* Each further attempt to meet the tolerance has stretches four times as long. */
fc_md_schedule fc_md_schedule_of(const fc_md *md, const fc_environment *environment);

/* Whether the step prints the thermodynamic sums. Step 0 is the set-up. */
bool fc_md_prints(const fc_md *md, const fc_md_schedule *schedule, int step);
