/* Runs a study's points on the worker, several at a time. */
#pragma once

#include "sim/study.h"

typedef struct {
    int jobs; /* runs at a time */
    /* Optional, and called several times a second with the runs done. Returns false to stop. */
    bool (*progress)(void *watcher, double done, size_t total);
    void *watcher;
} fc_sweep_options;

/* Completes the result of each point that can finish. The reader gets the error of the first one
 * that cannot, whatever `jobs` is. */
void fc_sweep_run(fc_reader *reader, fc_study *study, const fc_sweep_options *options);
