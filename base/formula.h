/* Evaluates arithmetic written as in a textbook: "2(P-1)(alpha + n/P beta)", "P < 8 or n <= 12KiB".
 * Cost formulas, preconditions and the libraries' rules are all written in it.
 * docs/libraries.md has the grammar. */
#pragma once

#include "base/diagnostics.h"

enum { FC_MOST_SELECTORS = 3 };

/* The names that formulas may use: those that were set, and those that `definitions` maps to
 * formulas of their own. */
typedef struct {
    fc_diagnostics *diagnostics;
    const fc_value *definitions;
    const char *selectors[FC_MOST_SELECTORS];
    GHashTable *values;
    int depth;
} fc_terms;

void fc_terms_clear(fc_terms *terms);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_terms, fc_terms_clear)

void fc_terms_set(fc_terms *terms, const char *name, double value);

/* Descends through nested mappings, each time by the key that is one of the selectors, or else by
 * the key "else". NULL when a mapping has neither. */
const fc_value *fc_terms_select(const fc_terms *terms, const fc_value *value);

/* Evaluates a formula. True is 1 and false is 0. An error is reported at `at`, and gives 0. */
double fc_formula(fc_terms *terms, const char *text, fc_position at);
