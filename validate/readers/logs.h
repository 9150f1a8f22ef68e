/* Gathers the curves of logs, directories of logs and manifests. docs/validation.md has the
 * formats. */
#pragma once

#include "validate/readers/curve.h"

#define FC_MEASURED_FOLDER "validate/measured"

typedef struct {
    GPtrArray *curves;
    fc_value *platform; /* that the first manifest to name one names */
} fc_logs;

void fc_logs_clear(fc_logs *logs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_logs, fc_logs_clear)

/* Adds a file, a directory or a set of measurements from the catalogue. `facts` may be NULL. */
void fc_logs_add(fc_diagnostics *diagnostics, fc_logs *logs, const fc_value *name,
                 const fc_value *facts);
