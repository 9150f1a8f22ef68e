/* The parts of the training workload's fc_workload_kind that complete and show its results. */
#pragma once

#include "models/workload/workload.h"

fc_value *fc_training_reference(const fc_value *workload, const json_t *described, int index);
void fc_training_conclude(json_t *result, const double *references_s);

extern const fc_subject fc_training_subjects[];
extern const fc_column fc_training_columns[];
void fc_training_prepare_table(json_t *rows);
char *fc_training_note(const json_t *rows);
