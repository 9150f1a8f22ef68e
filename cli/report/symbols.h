/* Says what the symbols of a lesson mean, in the same words on a terminal and on a page. Each
 * function gives a paragraph, which may be empty. The caller frees it. */
#pragma once

#include "base/json.h"

/* The terms of the formulas and conditions that some rows of a lesson show. */
char *fc_formula_symbols(const json_t *rows);

/* The words in the rows' "cause". */
char *fc_cause_symbols(const json_t *rows);

/* The cells of a story or a film. */
char *fc_grid_symbols(const json_t *story);

/* Appends one of these paragraphs after a blank line, unless it is empty, and frees it. */
void fc_symbols_append(GString *out, char *paragraph);
