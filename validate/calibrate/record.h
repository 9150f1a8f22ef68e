/* Records the basis of a calibration: its sources, its intervals, what is left to measure, and
 * where the machine fell short of its presets. */
#pragma once

#include "validate/calibrate/stage.h"

/* Puts that into the platform's `calibration`, and returns it as a report, or NULL after an error.
 */
json_t *fc_calibration_record(fc_calibration *self, const GPtrArray *curves);

/* Two parts of that record. The second returns the advice for the report, given the finished trials
 * of all the logs. */
void fc_calibration_record_parameters(fc_calibration *self);
json_t *fc_calibration_advise(fc_calibration *self, const fc_trials *trials);
