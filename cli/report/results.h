/* The results of `run`, for people. */
#pragma once

#include "cli/report/report.h"

fc_reporter fc_results_report;

/* `rows` are copies of the document's results. Each gets a "label", which names the algorithm that
 * ran. Where several algorithms ran the same collective, the fastest also gets a "mark". */
void fc_results_mark(json_t *rows, const json_t *document);
