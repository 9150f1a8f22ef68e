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

/* The trials whose time a parameter can change. A zero or NULL does not restrict them. */
typedef struct {
    uint64_t from_bytes, below_bytes;
    const char *algorithm, *protocol;
    bool spans_nodes;
} fc_scope;

/* Another parameter that the logs leave uncertain together with this one. */
typedef struct {
    const char *key; /* NULL for none */
    double correlation;
} fc_partner;
enum { FC_MOST_PARTNERS = 3 };

/* A key of the platform that a fit varies. */
typedef struct {
    const char *key; /* an interned path, such as "network.link.ranges.0.latency" */
    fc_unit unit;
    double value; /* before the fit, the estimate to start from, which must be above 0 */
    double most;  /* 0 when it has no limit */
    /* If that start is what other machines showed: the standard deviation of its logarithm between
     * them. Otherwise 0. */
    double typical_spread;
    fc_scope scope;
    uint64_t from_bytes; /* of the size range that it belongs to, if any */
    const char *advice;  /* the measurement that would determine it */
    double low, high;    /* the 95% interval */
    bool is_determined;  /* the logs alone would make that interval narrow enough to be useful */
    bool is_typical;     /* it has stayed near what other machines showed */
    double deviation;    /* the standard deviation of its logarithm */
    fc_partner partners[FC_MOST_PARTNERS]; /* the strongest first */
    const char *origin; /* for a value that was not fitted, where it comes from */
} fc_parameter;

/* A value as it is written in a platform file: to four digits, or to five if it is in milliseconds.
 */
fc_label fc_parameter_text(fc_unit unit, double value);

/* Improves the values in an array of fc_parameter, and gives them their intervals. Returns the
 * misfit that remains, by which two fits to the same trials can be compared. */
double fc_fit(fc_diagnostics *diagnostics, const fc_trials *trials, GArray *parameters);

/* The same with a few dozen simulations of each trial in place of many hundreds. Every parameter
 * must be a time or a rate. See linear_model.h. The misfit includes how far the values have moved
 * from their priors. */
double fc_fit_sparingly(fc_diagnostics *diagnostics, const fc_trials *trials, GArray *parameters);

/* Sets an array's only parameter to the value at which the trials' mean error is 0. It gets no
 * interval. False if there is no such value within a factor of a thousand of its start. */
bool fc_solve(fc_diagnostics *diagnostics, const fc_trials *trials, GArray *parameters);
