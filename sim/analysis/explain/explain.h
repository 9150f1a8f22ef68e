/* Says why a point takes its time, and what would shorten it. docs/explain.md has the method. */
#pragma once

#include "sim/study/sweep.h"

/* Whether the point's time is that of one critical path. If not, that is an error unless
 * `diagnostics` is NULL. */
bool fc_point_can_be_explained(fc_diagnostics *diagnostics, const fc_point *point);

/* Runs a study with all its "what if" variations, and completes each finished point's result.
 * `budget` is the share of its time that added latency may cost, or 0. If the study ends early, a
 * result says how many of its variations are missing under "what_if_unfinished". */
void fc_explain(fc_diagnostics *diagnostics, fc_study *study, const fc_sweep_options *options,
                double budget);

/* The parts of fc_explain. Each adds to the result of a finished point that had FC_WATCH_CAUSES. */
void fc_explain_bound(const fc_point *point, const fc_platform *platform);
void fc_explain_budget(fc_diagnostics *diagnostics, const fc_point *point,
                       const fc_sweep_options *options, double budget);
void fc_explain_summary(const fc_point *point, const fc_platform *platform);

/* Gives a finished point's result the platform's "faults" in words, and marks them on its "map". */
void fc_explain_faults(const fc_point *point);

/* Finds the points of a study that take longer than a point with slower links, because of the
 * library's choice. Their results get the keys of pinned_choice.h, their own name as "point", and
 * the other point's name and time as "loses_to" and "loses_to_time_s". */
void fc_study_explain_losses(fc_diagnostics *diagnostics, const fc_study *study,
                             const fc_sweep_options *options);

/* A key of "breakdown" in words. */
const char *fc_cause_words(const char *key);
