/* A lesson walks through a collective's algorithms step by step, evaluates their cost formulas,
 * simulates them and compares them. docs/lessons.md describes its JSON. */
#pragma once

#include "models/collective/algorithm.h"
#include "sim/study/sweep.h"

enum { FC_MOST_LESSON_RANKS = 1024 };

typedef struct {
    const fc_collective *collective; /* NULL to take it from a Lua file */
    const fc_value *names;           /* of the algorithms to walk through; may be empty */
    const fc_value *settings;        /* as for fc_cases_new */
    bool is_filmed;                  /* for a page: every algorithm gets a "film" and a "curve" */
    bool has_all;                    /* the collective's other algorithms are compared too */
} fc_lesson_request;

/* NULL after an error. A wrong algorithm is no error: its lesson has a "fault", and no times. */
json_t *fc_lesson_give(fc_diagnostics *diagnostics, fc_lesson_request request,
                       const fc_sweep_options *options);

/* A filmed lesson that is too large to play is given again, on a few ranks. NULL when that is not
 * needed, or when the user's settings do not allow it. */
json_t *fc_lesson_give_smaller(fc_lesson_request request, const json_t *lesson,
                               const fc_sweep_options *options);

/* The rest is for the files of this folder. */

/* The scenario that shows `first` best or, if that is NULL, all algorithms. It sets the platform
 * only if the user's `settings` do not. */
fc_value *fc_lesson_default_scenario(const fc_collective *collective, const fc_algorithm *first,
                                     const fc_value *settings);

/* Sizes that divide among the ranks: the one to walk through, and those to compare at. */
fc_value *fc_lesson_default_size(const fc_collective *collective, int ranks);
fc_value *fc_lesson_default_sizes(const fc_collective *collective, int ranks);

/* The lesson of a Lua algorithm that is wrong on the scenario's ranks or, with `on_any_ranks`, on
 * others. NULL if it is right, and after an error. */
json_t *fc_lesson_of_fault(fc_diagnostics *diagnostics, const fc_value *file,
                           const fc_value *scenario, bool on_any_ranks, bool is_filmed);
