/* The decision of `fabricast plan`: the cheapest point of a study that meets a target.
 * docs/planning.md has the rules. */
#pragma once

#include "sim/study/study.h"

typedef struct {
    const char *key;   /* the key of the results that they are ranked by */
    const char *unit;  /* of a rate; NULL for a time or a bandwidth */
    double value;      /* 0 when there is no target */
    bool ignores_cost; /* the candidates are layouts without prices, and the fastest is chosen */
} fc_target;

/* Reads a scenario's `target`, which may be NULL. Fails unless all points do the same job and have
 * prices, which the layouts of a search do not need. */
fc_target fc_decision_prepare(fc_diagnostics *diagnostics, const fc_study *study,
                              const fc_value *target);

/* Marks the results of a finished study, and returns the "plan" of its document. */
json_t *fc_decision_make(const fc_study *study, fc_target target);

/* The same for a study that ended early. It says which of the finished candidates meet the target,
 * and chooses none, since one that did not finish may be the best. */
json_t *fc_decision_withhold(const fc_study *study, fc_target target);

/* A point of the study as something to buy. `performance` is the rate, or 1 / time. */
typedef struct {
    json_t *result;
    const char *name;
    double cost, performance, worst,
        best;                   /* worst and best bound its performance, given the noise */
    bool fits;                  /* the memory of its devices */
    bool is_fast_enough, meets; /* it meets the target if it fits and is fast enough */
} fc_candidate;

typedef struct {
    fc_target target;
    const fc_candidate *chosen;    /* NULL when none meets the target */
    const fc_candidate *runner_up; /* what the summary compares the answer with; may be NULL */
    const fc_candidate *fastest;
    const fc_candidate *borderline; /* whose noise spans the target; may be NULL */
    bool is_tied;                   /* the noise of the answer and that of the runner-up overlap */
    const fc_candidate *doubtful;   /* whose range spans the target; may be NULL */
    bool is_order_doubtful; /* the answer and the runner-up are closer than their unshared errors */
} fc_decision;

/* Sets `doubtful` and `is_order_doubtful`, given the candidates in order of cost. */
void fc_decision_find_doubts(fc_decision *decision, const fc_candidate *first,
                             const fc_candidate *end);

/* The decision and its reason, as an array of sentences. */
json_t *fc_decision_summary(const fc_decision *decision);

/* Why a candidate misses the target, or cannot run at all, as a phrase. */
json_t *fc_candidate_why_missed(const fc_candidate *candidate, fc_target target);

/* The result, or the first of its jobs, that does not fit its devices' memory; or NULL. */
const json_t *fc_result_misfit(const json_t *result);
