/* The results of `plan`, for people. */
#pragma once

#include "base/json.h"

void fc_plan_write(GString *out, const json_t *document);
