/* Fits a platform to measurements. docs/calibration.md has the method. */
#pragma once

#include "validate/readers/logs.h"

/* Is told what a calibration begins to do, as in "fitting the MPI collectives". */
typedef void fc_stage_listener(const char *stage);

/* Returns a report and gives the fitted platform, or returns NULL after an error. `settings` name
 * the platform to start from unless a manifest does; without one, it is drafted. */
json_t *fc_calibrate(fc_diagnostics *diagnostics, const fc_logs *logs, const fc_value *settings,
                     int threads, fc_stage_listener *listener, fc_value **fitted);
