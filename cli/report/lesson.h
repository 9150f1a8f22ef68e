/* Writes a lesson for a terminal. */
#pragma once

#include "base/json.h"

void fc_lesson_write(GString *out, const json_t *lesson);

/* Says what the rarer terms of some formulas mean. */
void fc_formula_terms_write(GString *out, const char *formulas);

/* Its comparison of algorithms. */
void fc_contest_write(GString *out, const json_t *lesson);
