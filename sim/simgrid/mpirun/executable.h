/* Finds the user's program, checks that it was built for SMPI, and links a copy of it anew. */
#pragma once

#include "base/diagnostics.h"

/* Writes the copy into `folder` and returns its path, or NULL after an error. `name` is a path, or
 * is looked for in the current folder and then on the PATH. */
char *fc_smpi_executable(fc_diagnostics *diagnostics, const char *name, const char *folder);
