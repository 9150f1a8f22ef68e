/* The beginning and the end of a training step, which all patterns share. */
#include "models/workload/training/job/step.h"

#include <gsl/gsl_sf_psi.h>

/* 1/2 + ... + 1/count, from the digamma function. */
double fc_expected_maximum(int count)
{
    return gsl_sf_psi_int(count + 1) - gsl_sf_psi_int(2);
}

void fc_training_begin(const fc_training *job, fc_track *main)
{
    if (job->input.bytes && !job->input.prefetch)
        fc_track_await_number(main, FC_FETCH_TRACK, FC_AT_ONCE, FC_READING);
    fc_gpus_visit(&job->gpus, main);
    if (!job->servers.asynchronous)
        fc_track_pause(main, job->alone_s * job->spread * fc_expected_maximum(job->workers),
                       FC_COMMUNICATING);
}

void fc_training_end(const fc_training *job, fc_track *main)
{
    if (job->workers > 1)
        fc_track_pause(main, job->overhead_s, FC_COMMUNICATING);
    if (!job->input.bytes)
        return;
    fc_track_await_number(main, FC_FETCH_TRACK, FC_AT_ONCE, FC_READING);
    fc_track_await_number(main, FC_SUPPLY_TRACK, FC_AT_ONCE, FC_READING);
}
