/* What the results of a study are about, for a table's heading and first columns. */
#pragma once

#include "base/rows.h"
#include "cli/report/report.h"

/* Adds a heading with what all the rows share. Returns an array of fc_column for what differs
 * between them and for the varied keys, whose values it copies into the rows. */
GArray *fc_subjects_add(fc_report *report, json_t *rows);

/* Adds only a heading, with the size, for rows that have names of their own. */
void fc_subjects_add_shared(fc_report *report, const json_t *rows);

/* Adds the heading of one result, with all that tells it from others. */
void fc_subjects_add_one(fc_report *report, const json_t *result);

/* The algorithm that ran, with "(fallback)" where the library fell back; NULL when there is none.
 */
json_t *fc_subjects_algorithm(const json_t *result);
