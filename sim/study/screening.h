/* Estimates the runs of a sweep before any of them starts. */
#pragma once

#include "sim/study/study.h"

/* What it keeps from one run to the next. It starts as zeros. */
typedef struct {
    const fc_value *tree;  /* of the last run's platform */
    fc_platform *platform; /* NULL if that is in error */
    uint64_t most_bytes;   /* the last run's `max_memory` */
    double shared_bytes;   /* what follows from that for all runs together */
} fc_screening;

void fc_screening_clear(fc_screening *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_screening, fc_screening_clear)

/* Fails if the run of `scenario` for this point is too large. Returns its share of the memory that
 * runs may need together, or 0 if that is not known. Any other error is left for the run to find.
 */
double fc_screening_admit(fc_diagnostics *diagnostics, fc_screening *self, const fc_point *point,
                          const fc_value *scenario);
