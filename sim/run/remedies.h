/* Finds the changes with which a run that is too large would fit. */
#pragma once

#include "sim/run/limits.h"

/* Texts such as "at most about 8,192 ranks", each of which is enough by itself. */
GPtrArray *fc_remedies_find(const fc_platform *platform, const fc_value *scenario,
                            const fc_estimate *estimate, fc_run_limits limits);
