/* The notes that follow the results of run, explain, plan and validate. */
#pragma once

#include "cli/report/report.h"

/* Every note that the document of a study calls for. */
void fc_notes_add(fc_report *report, const json_t *document);

/* Only the note on heavy congestion, which is all that applies to the points of a validation. */
void fc_notes_add_congestion(fc_report *report, const json_t *rows);

/* Adds one remark for each distinct fallback among the rows, and for each algorithm that is
 * composed of others. */
void fc_notes_add_algorithms(fc_report *report, const json_t *rows);
