/* Finds the cheapest point of a study that meets a target. docs/planning.md has the rules. */
#pragma once

#include "sim/study/study.h"

typedef struct {
    const char *key;  /* of the results, which are ranked by it */
    const char *unit; /* of a rate; NULL for a time or a bandwidth */
    double value;     /* 0 when there is no target */
} fc_target;

/* Reads a scenario's `target`, which may be NULL, and checks that the study's points are priced
 * ways to do one job. */
fc_target fc_plan_prepare(fc_diagnostics *diagnostics, const fc_study *study,
                          const fc_value *target);

/* Marks the results of a finished study, and returns the "plan" of its document. */
json_t *fc_plan_decide(const fc_study *study, fc_target target);

/* The same for a study that ended early. It says which of the finished candidates meet the target,
 * and chooses none, since one that did not finish may be the best. */
json_t *fc_plan_withhold(const fc_study *study, fc_target target);

/* A point as the plan sees it. Its performance is higher when it is better. */
typedef struct {
    json_t *result;
    const char *name;
    double cost, performance, worst, best; /* the last two bound its noise */
    bool fits, is_fast_enough, meets;
} fc_candidate;

typedef struct {
    fc_target target;
    const fc_candidate *chosen; /* NULL when none meets the target */
    const fc_candidate *rival;  /* that the reason sets it against; may be NULL */
    const fc_candidate *fastest;
    const fc_candidate *borderline; /* whose noise spans the target; may be NULL */
    bool is_tied;                   /* the noise of the two that are compared overlaps */
} fc_decision;

/* The decision and its reason, as an array of sentences. */
json_t *fc_decision_tell(const fc_decision *decision);

/* Why a candidate misses the target, or cannot run at all, as a phrase. */
json_t *fc_candidate_tell_miss(const fc_candidate *candidate, fc_target target);

/* The result, or the first of its jobs, that does not fit its devices' memory; or NULL. */
const json_t *fc_result_misfit(const json_t *result);
