/* Replays the ranks that have files without a network: each collective and message takes a fixed
 * time from when its last member has come. */
#pragma once

#include "models/workload/replay/gpu/job.h"

typedef enum {
    FC_FREE_COMMUNICATION,     /* no time at all, which shows how much of it is exposed */
    FC_RECORDED_COMMUNICATION, /* its least recorded time, which must give the recorded step */
} fc_fixed_times;

/* Returns the time of a step. Fails with FC_ERROR_STUCK if ranks wait for one another for ever.
 * With a `scaled` job, only the files that its ranks follow take part; it may be NULL. */
double fc_fixed_replay_s(fc_diagnostics *diagnostics, const fc_gpu_trace *trace,
                         const fc_gpu_job *recorded, const fc_gpu_job *scaled,
                         fc_fixed_times times);
