/* The acts of a Lua script, which every rank runs. docs/programs.md has its functions. */
#pragma once

#include "models/runtime/graph/application.h"

#define FC_SCRIPT_KEYS "script params max_calls"

/* NULL after an error. */
fc_source *fc_script_open(fc_diagnostics *diagnostics, const fc_value *workload, int ranks,
                          uint64_t seed);
