/* A trace of a GPU job, read whole and matched up, and what it says that the job took. */
#pragma once

#include "models/workload/replay/gpu/job.h"
#include "models/workload/replay/gpu/trace/listing.h"

typedef struct {
    fc_gpu_trace *trace;
    fc_gpu_job *job;
    /* For one step; each is 0 if the trace has no such times. */
    double step_s;
    double least_s; /* of all of a rank's collectives, as a mean over the ranks with files */
    double *rank_step_s, *rank_least_s; /* for each file */
    double replayed_s; /* the step of a replay whose communication takes its recorded least */
    double free_s;     /* the step of a replay whose communication takes no time */
} fc_gpu_recording;

/* The ranks of the job, found with little reading. 0 if the trace does not say. */
int fc_gpu_recording_world(fc_diagnostics *diagnostics, const char *path, fc_gpu_format format);

/* Also warns of what a replay of it cannot know. NULL after an error. */
fc_gpu_recording *fc_gpu_recording_read(fc_diagnostics *diagnostics, const char *path,
                                        fc_trace_options options);
void fc_gpu_recording_free(void *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_gpu_recording, fc_gpu_recording_free)
