/* What the results of `run` are about, for a table's heading and first columns. */
#pragma once

#include "cli/report/rows.h"
#include "cli/report/table.h"

/* Writes what the rows share as a heading, and gives the rest columns. */
void fc_subjects_write(GString *out, const json_t *rows, GArray *columns);

/* The heading of one result, with all that tells it from others. */
void fc_subjects_write_one(GString *out, json_t *result);

/* Gives each varied key a column, unless it has one of its own. `keys` keeps their names alive. */
void fc_subjects_add_varied(json_t *rows, json_t *keys, GArray *columns);
