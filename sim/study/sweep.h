/* A sweep runs all the points of a study on the worker, several at a time. */
#pragma once

#include "sim/study/store/store.h"
#include "sim/study/study.h"

typedef struct {
    int jobs; /* runs at a time */
    /* Optional. It is called several times a second with the runs done so far, or with a `total` of
     * 0 only to ask whether to go on. It returns false to stop, and must then keep returning false.
     */
    bool (*progress)(void *watcher, double done, size_t total);
    void *watcher;
    fc_store *store; /* may be NULL */
    /* Only the runs of shard number `shard`, from 0, are done. With 0 `shards`, all are. */
    int shard, shards;
} fc_sweep_options;

/* False once the watcher has asked to stop. */
static inline bool fc_sweep_goes_on(const fc_sweep_options *options)
{
    return !options->progress || options->progress(options->watcher, 0, 0);
}

enum { FC_MOST_JOBS = 512 };

/* One for each core that this process may use. */
int fc_sweep_usual_jobs(void);

/* Completes the result of each point that can finish. `diagnostics` gets the error of the first
 * point that cannot, whatever `jobs` is. */
void fc_sweep_run(fc_diagnostics *diagnostics, fc_study *study, const fc_sweep_options *options);
