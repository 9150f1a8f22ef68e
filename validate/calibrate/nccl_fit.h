/* The parts of the stage that fits NCCL: its costs, and the set-up that they are fitted under. */
#pragma once

#include "validate/calibrate/stage.h"

/* Where a curve's ranks lie: in one scale-up domain, or in several. */
typedef enum { FC_INSIDE_NODES, FC_BETWEEN_NODES } fc_nccl_part;

/* Intervals of costs that the logs do show, though not alone. */
#define FC_ONLY_SUM_KNOWN "undetermined; only the sum of launch and hops is known"
#define FC_LIMIT_UNKNOWN "undetermined; a limit of each connection fits as well"

typedef struct {
    GArray *parameters; /* of fc_parameter; the caller owns it */
    double misfit;
} fc_nccl_fit;

/* Fits the costs of each algorithm and protocol that the curves run under the platform's set-up.
 * A `rough` fit is only for comparing two set-ups, and leaves out the cases that the curves do not
 * run. */
fc_nccl_fit fc_fit_nccl_costs(const fc_calibration *self, const GPtrArray *curves,
                              fc_nccl_part part, bool rough);

/* Whether the platform gives a key itself, at its top level or for the current library. */
bool fc_calibration_states(const fc_calibration *self, const char *key);

/* Gives the platform what the curves' debug lines say of the machine. */
void fc_adopt_logged_setup(fc_calibration *self, const GPtrArray *curves);

/* Changes what is not known of the platform's set-up, where that puts NCCL's switches of algorithm
 * and protocol clearly nearer to those in the curves. */
void fc_infer_nccl_setup(fc_calibration *self, const GPtrArray *curves, fc_nccl_part part);

/* Whether debug lines show that `curve` crossed the network by a slower path than `other`. */
bool fc_curve_missed_fast_path(const fc_curve *curve, const fc_curve *other);
