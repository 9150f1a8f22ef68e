/* How the platform library learns which machine to build: from FABRICAST_PLATFORM and
 * FABRICAST_SETTINGS or, under `fabricast mpirun`, from a file that the command has written. */
#pragma once

#include "sim/study/allocation.h"

/* The environment variable that names the folder of a run of `fabricast mpirun`. */
#define FC_RUN_FOLDER_VARIABLE "FABRICAST_RUN"

bool fc_handover_write(const char *folder, const fc_case *one, GError **error);

/* The case that the environment describes; its trees are NULL after an error. `ranks` is the number
 * of ranks if that gives none, or 0. */
fc_case fc_handover_read(fc_diagnostics *diagnostics, int ranks);
