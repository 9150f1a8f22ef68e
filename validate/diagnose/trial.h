/* A trial is one measured time together with the simulation that repeats it. Validation compares
 * the two, and calibration changes the platform until they agree. */
#pragma once

#include "models/collective/collective.h"
#include "sim/study/study.h"
#include "validate/readers/curve.h"

typedef struct {
    const fc_curve *curve;
    fc_sample sample;
    guint point;     /* the index of the study's point that predicts the sample */
    const char *key; /* the prediction's key in that point's result */
} fc_trial;

typedef struct {
    fc_study *study;
    GArray *trials; /* of fc_trial; those of one curve are consecutive */
    int threads;    /* how many of them a fit may simulate at a time */
} fc_trials;

fc_trials fc_trials_new(void);
void fc_trials_clear(fc_trials *trials);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_trials, fc_trials_clear)

/* Adds a trial for each of a curve's samples. `spacing` thins them out, so that each size is at
 * least that many times the one before: 0 keeps all, and INFINITY only the largest. `settings` are
 * laid over the scenario, and may name the platform. */
void fc_trials_add(fc_diagnostics *diagnostics, fc_trials *trials, const fc_curve *curve,
                   const fc_value *platform, const fc_value *settings, double spacing);

/* Adds the trials of all the `curves`, without thinning. Curves that differ only in their times
 * share their points. */
void fc_trials_add_all(fc_diagnostics *diagnostics, fc_trials *trials, const GPtrArray *curves,
                       const fc_value *platform, const fc_value *settings);

static inline const fc_trial *fc_trials_at(const fc_trials *trials, guint index)
{
    return &g_array_index(trials->trials, fc_trial, index);
}

static inline fc_point *fc_trials_point(const fc_trials *trials, guint index)
{
    return fc_study_point(trials->study, fc_trials_at(trials, index)->point);
}

/* One past the last of the trials that share a curve with `first`. */
guint fc_trials_end_of_curve(const fc_trials *trials, guint first);

/* The size as MPI counts it. */
double fc_trials_bytes(const fc_trials *trials, guint index);

/* Predicted / measured - 1, once the point has finished. */
double fc_trials_error(const fc_trials *trials, guint index);

/* The part of a machine that a result shows: "mpi network", "nccl internal" and so on. */
const char *fc_result_part(const json_t *result);

/* What a curve measured, by the name that results give it. */
const char *fc_curve_label(const fc_curve *curve);

/* The collective that a curve ran, which is a ping-pong for the overheads. NULL for a GOAL
 * schedule, and when it is unknown. */
const fc_collective *fc_curve_collective(const fc_curve *curve);

/* Whether it measured LogGP's o, as the time of a call that does not wait. */
bool fc_curve_is_overhead(const fc_curve *curve);

/* Whether its metadata names NCCL or RCCL as the library. */
bool fc_curve_names_nccl(const fc_curve *curve);

/* Whether the benchmark named its algorithm, and did not leave it to the library. */
bool fc_curve_forces_algorithm(const fc_curve *curve);

/* An interned text that is the same for curves that ran the same test in the same way, whatever
 * their hosts and sizes. */
const char *fc_curve_kind(const fc_curve *curve);

/* A text with all that was set for its run, but for its hosts and sizes. The caller frees it. */
char *fc_curve_describe_run(const fc_curve *curve);

/* The nodes that it ran on, as far as its metadata says; otherwise 0. */
int fc_curve_nodes(const fc_curve *curve);
int fc_curve_ranks(const fc_curve *curve);
