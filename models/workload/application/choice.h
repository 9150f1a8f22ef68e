/* The algorithms that the workload of a script or a trace names for its collectives: one name for
 * all the collectives that have such an algorithm, or a mapping such as {allreduce: ring}. */
#pragma once

#include "models/library/plan.h"

typedef struct {
    fc_value *given;
    const fc_platform *platform;
    const fc_value *named[FC_COLLECTIVE_COUNT]; /* NULL for the library's choice */
    bool is_called[FC_COLLECTIVE_COUNT];        /* for the caller to set */
} fc_choice;

/* Checks the names in a workload's `algorithm`. */
void fc_choice_check(fc_diagnostics *diagnostics, const fc_value *workload);

fc_choice fc_choice_read(fc_diagnostics *diagnostics, const fc_value *workload,
                         const fc_platform *platform);
void fc_choice_clear(fc_choice *choice);

/* Whether any call could take an algorithm that passes the test. */
bool fc_choice_may_be(const fc_choice *choice, bool (*test)(const fc_algorithm *algorithm));

/* Warns of each name that applies to none of the collectives that were called. */
void fc_choice_warn_if_unused(fc_diagnostics *diagnostics, const fc_choice *choice);
