/* A platform's `adjust`: factors on its bandwidths and latencies, to ask "what if". */
#pragma once

#include "models/platform/platform.h"

typedef struct {
    const char *key;
    const char *subject; /* to follow "doubling" or "halving" */
    bool is_rate;
    /* Multiplies it, and returns whether the platform has any of it. */
    bool (*scale)(fc_platform *platform, double factor);
} fc_adjustment;

/* Ends with an empty row. */
extern const fc_adjustment fc_adjustments[];

void fc_adjust_apply(fc_diagnostics *diagnostics, const fc_value *map, fc_platform *platform);
