/* The report of `calibrate`, for people. */
#pragma once

#include "base/json.h"

void fc_calibration_write(GString *out, const json_t *report);
