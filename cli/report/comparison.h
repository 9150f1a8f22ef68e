/* The results of `validate`, for people. */
#pragma once

#include "base/json.h"

void fc_comparison_write(GString *out, const json_t *document);
