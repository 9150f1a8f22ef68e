/* Fits some of a platform's parameters to measured curves, through the simulator. */
#pragma once

#include "validate/diagnose/trial.h"

typedef enum {
    FC_IN_SECONDS,
    FC_IN_SECONDS_PER_BYTE,
    FC_IN_BYTES_PER_S,
    FC_AS_SHARE,
    FC_AS_FACTOR,
    FC_IN_BYTES
} fc_unit;

/* The points whose time a parameter can change. Zeros and NULLs stand for all. */
typedef struct {
    uint64_t from_bytes, below_bytes;
    const char *algorithm, *protocol;
} fc_scope;

typedef struct {
    const char *key; /* interned */
    fc_unit unit;
    double value; /* at first the estimate to start from, which is above 0 */
    double most;  /* 0 when it has no limit */
    fc_scope scope;
    uint64_t from_bytes; /* of the size range that it belongs to, if any */
    const char *advice;  /* what would determine it */
    double low, high;    /* the 95% interval */
    bool is_determined;
    const char *origin; /* of a value that was not fitted, but taken from another */
} fc_parameter;

/* A value as a platform file has it, to four digits, or five in milliseconds. */
fc_label fc_parameter_text(fc_unit unit, double value);

/* Improves the values in an array of fc_parameter, and gives them their intervals. Returns the
 * misfit that remains, by which two fits to the same trials can be compared. */
double fc_fit(fc_diagnostics *diagnostics, const fc_trials *trials, GArray *parameters);

/* Gives an array's only parameter the value at which the trials' errors cancel, and no interval.
 * False when none within a factor of a thousand does. */
bool fc_solve(fc_diagnostics *diagnostics, const fc_trials *trials, GArray *parameters);
