/* The results of `explain`, for people. */
#pragma once

#include "base/json.h"

void fc_explanation_write(GString *out, const json_t *document);
