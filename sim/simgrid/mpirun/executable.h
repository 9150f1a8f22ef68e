/* Finds the user's program, checks that it was built for SMPI, and links a copy of it anew. */
#pragma once

#include "base/diagnostics.h"

/* What the run provides for. A program that may need more draws a warning. */
typedef struct {
    bool has_disks, copies_libraries;
} fc_smpi_provisions;

/* Writes the copy into `folder` and returns its path, or NULL after an error. `name` is a path, or
 * is looked for in the current folder and then on the PATH. */
char *fc_smpi_executable(fc_diagnostics *diagnostics, const char *name, const char *folder,
                         fc_smpi_provisions provided);
