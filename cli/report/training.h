/* The results of training workloads, as a table for people. */
#pragma once

#include "base/json.h"

void fc_training_write(GString *out, const json_t *results);

/* Says so where the computation is not measured. */
void fc_training_note_estimates(GString *out, const json_t *rows);
