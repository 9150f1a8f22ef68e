/* Converts another tool's description of a network or a node into a platform file. Each format is
 * one file in this folder and one row of the table in import.c. */
#pragma once

#include "models/platform/import/node_dump.h"

/* A format describes a fabric, a node or both, and has the reader for that. */
typedef struct {
    const char *name;
    const char *pattern; /* a regular expression that a line of such a file matches */
    void (*read)(fc_inventory *inventory, char *text);
    void (*read_node)(fc_node_dump *dump, char *text);
    fc_value *(*read_platform)(fc_diagnostics *diagnostics, fc_position at,
                               fc_import_options options, const char *text);
} fc_import_format;

/* The platform, or NULL after an error. */
fc_value *fc_platform_import(fc_diagnostics *diagnostics, const char *path,
                             fc_import_options options);

/* The text of its file. */
GString *fc_imported_text(const fc_value *platform);
