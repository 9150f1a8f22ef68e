/* Runs several programs side by side on one fabric, each as a job on ranks of its own.
 *
 * A job's program sees only its own ranks, numbered from 0, and a clock that starts with it. No
 * endpoint belongs to two jobs, so a receive from any source cannot match another job's message.
 * One run of a job's program is a round. */
#pragma once

#include "base/diagnostics.h"
#include "models/runtime/environment.h"

typedef struct fc_job_setup fc_job_setup;
struct fc_job_setup {
    const char *name;
    const GArray *ranks;           /* of int: its ranks among those that were placed */
    const fc_placement *placement; /* of those ranks */
    double start_s;
    bool is_background; /* it starts another round until all the other jobs have ended */
    bool is_absent;     /* it keeps its nodes, but does not run */
    bool reports_ranks; /* its result gives every rank's time */
    double time_share;  /* of a round, that it is said to take: 1/2 for a ping-pong's one way */
    /* Builds the program of a round, which must be the same each time. NULL after an error. */
    fc_program *(*build)(fc_diagnostics *diagnostics, const fc_job_setup *setup,
                         const fc_environment *environment);
    void (*free)(fc_job_setup *setup);
};

/* Takes the fc_job_setups out of the array, and frees them later. NULL after an error.
 *
 * The program's `report` needs "rank_time_s" in the result, and takes it out. It adds
 * "job_results": for each job that ran, the mean of what its rounds reported, its "rounds", and the
 * "alone_share" of its time during which no other job ran. "time_s" becomes the slowest job's. */
fc_program *fc_jobs_program(fc_diagnostics *diagnostics, const fc_environment *environment,
                            GPtrArray *setups);
