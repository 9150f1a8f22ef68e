/* Expands and writes lists of host names in Slurm's notation, such as "gpu[01-04,07],login". */
#pragma once

#include "base/diagnostics.h"

/* Appends the names to `names`, which frees its strings. */
void fc_hostlist_expand(fc_diagnostics *diagnostics, const char *list, fc_position at,
                        GPtrArray *names);

/* The list of those names, which keep their order. The caller frees it. */
char *fc_hostlist_compress(const GPtrArray *names);
