/* Reads the JSON form of Open MPI's dynamic rules, which came with release 6.0. */
#pragma once

#include "base/diagnostics.h"

/* Has a library try the file's rules before its own. */
void fc_rules_json_apply(fc_diagnostics *diagnostics, const char *path, fc_value **library);
