/* The parts of the kind jobs that deal with results. workload.h says what each is for. */
#pragma once

#include "models/workload/workload.h"

void fc_jobs_conclude(json_t *result, const double *references_s);

extern const fc_subject fc_jobs_subjects[];
extern const fc_column fc_jobs_columns[];
void fc_jobs_prepare_table(json_t *rows);
char *fc_jobs_note(const json_t *rows);
