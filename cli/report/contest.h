/* Writes a lesson's comparison of algorithms. */
#pragma once

#include "base/json.h"

/* The whole comparison, for a terminal. */
void fc_contest_write(GString *out, const json_t *lesson);

/* Only its sentences, for a page, which draws charts in place of the tables. */
void fc_contest_notes_write(GString *out, const json_t *lesson);
