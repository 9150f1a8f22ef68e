/* One job of a workload of kind jobs: a workload of another kind, on some of the ranks. */
#pragma once

#include "models/runtime/jobs/jobs.h"
#include "models/workload/job_kinds.h"

extern const fc_workload_kind fc_workload_jobs;
extern const fc_key_table fc_shared_job_keys;

typedef struct {
    fc_job_setup setup;
    const fc_workload_kind *kind;
    fc_value *workload;
    /* What the setup points to. */
    char *name;
    GArray *ranks;
    fc_placement placement;
} fc_job;

/* The workload's `jobs`, once their own keys and the kinds of their workloads have been checked.
 * NULL after an error. */
const fc_value *fc_jobs_list(fc_diagnostics *diagnostics, const fc_value *workload);

/* The name of the job at this position in the list, from 0. The caller frees it. */
char *fc_job_name(fc_diagnostics *diagnostics, const fc_value *list, guint index);

/* An array of the fc_jobs, each with its ranks, or NULL after an error. */
GPtrArray *fc_jobs_read(fc_diagnostics *diagnostics, const fc_value *workload,
                        const fc_environment *environment);

/* The environment in which a job's kind checks it. It lasts as long as the job. */
fc_environment fc_job_environment(const fc_job *job, const fc_environment *whole);

/* What the job is about, as the start of its result. */
json_t *fc_job_describe(fc_diagnostics *diagnostics, const fc_job *job,
                        const fc_environment *whole);

/* The kind of the job that a result is of. NULL for any other result, and for a job that is listed
 * in a workload of kind training. */
const fc_workload_kind *fc_job_kind_of(const json_t *job);

/* Whether one of a workload's jobs names one of these space-separated kinds. */
bool fc_jobs_include_kind(const fc_value *workload, const char *kinds);
