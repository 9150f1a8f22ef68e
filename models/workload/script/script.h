/* The source of a Lua script, which every rank runs. docs/programs.md has its functions. */
#pragma once

#include "base/keys.h"
#include "models/runtime/sources/source.h"

extern const fc_key_table fc_script_keys;

/* NULL after an error. */
fc_source *fc_script_open(fc_diagnostics *diagnostics, const fc_value *workload, int ranks,
                          uint64_t seed);
