/* The kinds of workload that a scenario can run. Each is one file and one row in workload.c. */
#pragma once

#include "models/runtime/environment.h"

typedef struct {
    const char *name;
    const char *summary;
    const char *keys;

    /* Optional: fills in the scenario's `ranks`, and more, where the workload implies them. */
    void (*imply)(fc_diagnostics *diagnostics, const fc_platform *platform, fc_value **scenario);

    /* Optional: appends a tree for each point that the workload's lists and ranges stand for. */
    void (*expand)(fc_diagnostics *diagnostics, const fc_value *workload,
                   const fc_environment *environment, GPtrArray *points);

    /* Checks one point, and adds the keys that describe it to its result. */
    void (*describe)(fc_diagnostics *diagnostics, const fc_value *workload,
                     const fc_environment *environment, json_t *result);

    /* Optional: warns of what is amiss among the results of a study's points, as described. */
    void (*review)(fc_diagnostics *diagnostics, const json_t *results);

    fc_program *(*build)(fc_diagnostics *diagnostics, const fc_value *workload,
                         const fc_environment *environment);

    /* Optional: further workloads whose times `conclude` needs, and NULL after the last.
     * `described` has the keys from `describe`. */
    fc_value *(*baseline)(const fc_value *workload, const json_t *described, int index);

    /* Optional: adds the keys that follow from "time_s". A fit runs no baselines, and gives NULL.
     */
    void (*conclude)(json_t *result, const double *baselines_s);

    bool reports_ranks; /* its result gives every rank's time */
    bool times_itself;  /* so that no benchmark's method applies */
    bool runs_in_steps; /* what an operation releases waits for all those issued with it */
} fc_workload_kind;

/* Ends with NULL. */
extern const fc_workload_kind *const fc_workload_kinds[];

/* The kind of a workload, whose keys this checks. NULL after an error. */
const fc_workload_kind *fc_workload_read_kind(fc_diagnostics *diagnostics,
                                              const fc_value *workload);

/* Gives a scenario that places no ranks one pair. It is meant to measure the network, so it spans
 * two nodes. */
void fc_workload_imply_pair(const fc_platform *platform, fc_value **scenario);

/* Replaces each of `points` by one for each item of `values`, which it gets as `key`. */
void fc_points_multiply(fc_diagnostics *diagnostics, GPtrArray *points, const char *key,
                        const fc_value *values);

/* A list of single values from a value, a list, "a,b" or doubling ranges such as "8..1GiB". */
fc_value *fc_series_read(fc_diagnostics *diagnostics, const fc_value *value, fc_parser *parse);
