/* The runs of a sweep, and how their replies are got: from a store, or from the worker. */
#pragma once

#include "sim/study/sweep.h"

typedef struct {
    size_t point;
    int seed;
    fc_value *baseline; /* NULL for the point's own workload */
    char *key;          /* in the store */
    json_t *reply;      /* NULL until it has one */
    double progress;
} fc_run;

/* Gets the replies to an array of runs, or to the share of them that the options name. */
void fc_runs_answer(fc_diagnostics *diagnostics, const fc_study *study, GArray *runs,
                    const fc_sweep_options *options);
