/* Runs a study's points on the worker, several at a time. */
#pragma once

#include "sim/study/store/store.h"
#include "sim/study/study.h"

typedef struct {
    int jobs; /* runs at a time */
    /* Optional, and called several times a second with the runs done, or with a total of 0 when
     * there is no news. Returns false to stop, and from then on. */
    bool (*progress)(void *watcher, double done, size_t total);
    void *watcher;
    fc_store *store; /* may be NULL */
    int shard,
        shards; /* the share of the runs to do, from 0; all of them when there are no shards */
} fc_sweep_options;

/* False once the watcher has asked to stop. */
static inline bool fc_sweep_goes_on(const fc_sweep_options *options)
{
    return !options->progress || options->progress(options->watcher, 0, 0);
}

enum { FC_MOST_JOBS = 512 };

/* One for each core that this process may use. */
int fc_sweep_usual_jobs(void);

/* Completes the result of each point that can finish. The reader gets the error of the first one
 * that cannot, whatever `jobs` is. */
void fc_sweep_run(fc_diagnostics *diagnostics, fc_study *study, const fc_sweep_options *options);
