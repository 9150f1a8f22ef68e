/* Converts another tool's description of a network into a platform file. Each format is one file in
 * this folder and one row of the table in import.c. */
#pragma once

#include "models/platform/import/inventory.h"

/* The platform, or NULL after an error. */
fc_value *fc_platform_import(fc_diagnostics *diagnostics, const char *path,
                             fc_import_options options);

/* The text of its file. */
GString *fc_imported_text(const fc_value *platform);
