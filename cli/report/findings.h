/* What `validate` found beyond its verdicts, for people: suspects, groups and failed runs. */
#pragma once

#include "cli/report/report.h"

/* Says nothing where there is nothing to say. */
void fc_findings_report(fc_report *report, const json_t *document);
