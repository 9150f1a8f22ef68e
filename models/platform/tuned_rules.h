/* What the forms of Open MPI's rules files have in common: the collectives and algorithms of its
 * tuned component, and how a rule of theirs becomes one of a library's. */
#pragma once

#include "base/diagnostics.h"

enum { FC_TUNED_COLLECTIVE_IDS = 22 };

typedef struct {
    const char *tuned_name;
    const char *name;       /* Fabricast's; NULL for a collective that it does not simulate */
    const char *size;       /* a formula for the size that the rules look at */
    const char *algorithms; /* tuned's names, by their numbers from 0 */
    int last_simulated;     /* the number of the last algorithm that Fabricast has */
} fc_tuned_collective;

/* By Open MPI's ids. */
extern const fc_tuned_collective fc_tuned_collectives[FC_TUNED_COLLECTIVE_IDS];

int fc_tuned_last_algorithm(const fc_tuned_collective *collective);

/* What a rule chooses. Algorithm 0 leaves the choice to the fixed rules. */
typedef struct {
    uint64_t algorithm, fan, segment_bytes, requests;
    fc_position at;
} fc_tuned_choice;

/* A library's rule that makes this choice where the formula `condition` holds. */
fc_value *fc_tuned_rule_new(fc_diagnostics *diagnostics, const fc_tuned_collective *collective,
                            const char *condition, fc_tuned_choice choice);

/* Has a library try `rules` before its own. Skips, with a warning, a collective that is not
 * simulated. */
void fc_tuned_rules_set(fc_diagnostics *diagnostics, const fc_tuned_collective *collective,
                        const fc_value *rules, fc_value **library);
