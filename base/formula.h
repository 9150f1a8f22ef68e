/* Evaluates arithmetic written as in a textbook: "2(P-1)(alpha + n/P beta)", "P < 8 or n <= 12KiB".
 * Cost formulas, preconditions and the libraries' rules are all written in it.
 * docs/libraries.md has the grammar. */
#pragma once

#include "base/diagnostics.h"

/* The names that formulas may use: those that were set, and those that `definitions` maps to
 * formulas of their own. */
typedef struct {
    fc_diagnostics *diagnostics;
    const fc_value *definitions;
    GHashTable *values;
    int depth;
} fc_terms;

void fc_terms_clear(fc_terms *terms);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_terms, fc_terms_clear)

void fc_terms_set(fc_terms *terms, const char *name, double value);

/* Evaluates a formula. True is 1 and false is 0. An error is reported at `at`, and gives 0. */
double fc_formula(fc_terms *terms, const char *text, fc_position at);
