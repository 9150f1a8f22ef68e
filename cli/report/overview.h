/* The results of `validate` on many logs, for people. */
#pragma once

#include "cli/report/report.h"

void fc_overview_report(fc_report *report, const json_t *document);
