/* The results of training workloads, as a table for people. */
#pragma once

#include "base/json.h"

void fc_training_write(GString *out, const json_t *results);
