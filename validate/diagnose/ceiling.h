/* The ceiling is the physical limit on a transfer's rate: that of a node's NICs or, on one node, of
 * a GPU's link. Calibration cannot lower it. */
#pragma once

#include "validate/diagnose/trial.h"

typedef struct {
    fc_label name; /* "2 x edr"; empty where there is no such limit */
    double rate_Bps;
    double bytes; /* that must pass at that rate */
    bool is_internal;
} fc_ceiling;

/* The ceiling on a finished point, for a run of it that took that long. `platform` is the point's.
 */
fc_ceiling fc_ceiling_of(const fc_point *point, const fc_platform *platform, double measured_s);

/* The same, where the caller knows whether the link's bandwidth has been fitted. */
fc_ceiling fc_ceiling_of_link(const fc_point *point, const fc_platform *platform, double measured_s,
                              bool is_fitted);

/* A link as its preset has it, with the transport that goes with it. NULL after an error. */
fc_link *fc_ceiling_preset(fc_diagnostics *diagnostics, const char *name);
