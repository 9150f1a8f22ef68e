/* The results of `validate`, for people. */
#pragma once

#include "cli/report/report.h"

fc_reporter fc_comparison_report;

/* The heading, the table and the verdict of one benchmark's curve. */
void fc_comparison_add_curve(fc_report *report, const json_t *document, size_t index,
                             size_t first_point);
