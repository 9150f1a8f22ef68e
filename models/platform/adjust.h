/* A platform's `adjust`: factors on its bandwidths and latencies, to ask "what if". */
#pragma once

#include "models/platform/platform.h"

typedef struct {
    const char *key;
    const char *subject; /* to follow "doubling" or "halving" */
    bool is_rate;
    /* Multiplies the figure. Returns false if the platform has no such figure, or if it is 0. */
    bool (*scale)(fc_platform *platform, double factor);
} fc_adjustment;

/* Ends with an empty row. */
extern const fc_adjustment fc_adjustments[];

extern const fc_key_table fc_adjust_keys;

void fc_adjust_apply(fc_diagnostics *diagnostics, const fc_value *map, fc_platform *platform);
