/* The state of a calibration, and its stages. Each stage fits one part of the platform to the
 * curves that show it best, and leaves it to the next. */
#pragma once

#include "validate/calibrate/fit.h"

typedef struct {
    fc_diagnostics *diagnostics;
    fc_value *platform;
    const fc_value *settings; /* of the simulation */
    char *library;            /* the entry of `libraries` that takes the values; NULL for none */
    json_t *parameters;       /* what is known of each, for the report */
    bool is_drafted;
    int jobs;
} fc_calibration;

/* Sets a key of the platform, for the library in hand. */
void fc_calibration_set(fc_calibration *self, const char *key, const fc_value *value);
void fc_calibration_set_text(fc_calibration *self, const char *key, const char *text);

/* Notes what is known of a parameter and, unless its value is 0, sets it. */
void fc_calibration_note(fc_calibration *self, const fc_parameter *parameter);

/* The trials of curves on the platform as it stands. */
fc_trials fc_calibration_trials(const fc_calibration *self, const GPtrArray *curves);

/* The same without the very largest sizes. */
fc_trials fc_calibration_quick_trials(const fc_calibration *self, const GPtrArray *curves);

/* The platform as a curve meets it, under its library and buffers. NULL after an error. */
fc_platform *fc_calibration_platform(const fc_calibration *self, const fc_curve *curve);

GArray *fc_parameters_new(void);
bool fc_parameters_have(const GArray *parameters, const char *interned_key);
void fc_parameters_add(GArray *parameters, fc_parameter parameter, const char *key_format, ...)
    G_GNUC_PRINTF(3, 4);

/* Sets and notes fitted parameters. */
void fc_calibration_adopt(fc_calibration *self, const GArray *parameters);

/* The stages. The first takes point-to-point curves, all between nodes or all inside one. */
void fc_calibrate_link(fc_calibration *self, const GPtrArray *curves, bool is_internal);
void fc_calibrate_mpi(fc_calibration *self, const GPtrArray *curves, bool fits_internal,
                      bool fits_network);
void fc_calibrate_nccl(fc_calibration *self, const GPtrArray *curves);

/* These take out of `runs` those that they do not fit on. */
void fc_calibrate_training(fc_calibration *self, GPtrArray *runs, const GPtrArray *nccl_curves);

void fc_calibrate_md(fc_calibration *self, GPtrArray *runs);

/* Stores those of the curves that time a collective as the library runs it. */
void fc_calibrate_primitives(fc_calibration *self, const GPtrArray *curves);

/* Readies a link for values by size range, and returns its key. */
const char *fc_calibration_open_link(fc_calibration *self, const fc_platform *platform,
                                     bool is_internal);
