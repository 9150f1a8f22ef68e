/* The data of the page of run, explain and plan, which page/study.js draws. */
#pragma once

#include "cli/report/report.h"
#include "sim/study/study.h"

/* The index of the result that the page opens on. The terminal gives the same one in full. */
size_t fc_study_page_opening(const json_t *document);

/* `document` has the results of the study's finished points. */
json_t *fc_study_page_data(const fc_study *study, const fc_value *scenario, const json_t *document,
                           fc_reporter *reporter);
