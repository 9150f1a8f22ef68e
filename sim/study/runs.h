/* A run is one simulation: a point, or one of its workload's references, with one seed. Its reply
 * comes from a store or from the worker. */
#pragma once

#include "sim/study/sweep.h"

typedef struct {
    size_t point; /* an index into the study */
    int seed;
    fc_value *reference; /* NULL for the point's own workload */
    char *store_key;
    json_t *reply;       /* NULL until it has one; then it has either a "result" or an "error" */
    double memory_share; /* of what the runs of a sweep may need together; 0 if it is not known */
    double progress;     /* from 0 to 1 */
} fc_run;

/* Gets the replies to an array of fc_run, or to the shard of them that the options name. */
void fc_runs_answer(fc_diagnostics *diagnostics, const fc_study *study, GArray *runs,
                    const fc_sweep_options *options);
