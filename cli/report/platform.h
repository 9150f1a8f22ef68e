/* The figures of `platform show`, for people. */
#pragma once

#include "base/json.h"

void fc_platform_write(GString *out, const json_t *document);
