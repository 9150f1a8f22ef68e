/* The state of a calibration, and its stages. Each stage fits one part of the platform to the
 * curves that show it best, and later stages take that part as given. */
#pragma once

#include "validate/calibrate/fit.h"

/* The advice for a parameter that only several senders on one NIC show. */
#define FC_ASK_PAIRS "streams of several pairs at once (osu_mbw_mr)"

typedef struct {
    fc_diagnostics *diagnostics;
    fc_value *platform;       /* as fitted so far */
    const fc_value *settings; /* for every simulation, such as the link model */
    char *library;            /* the entry of `libraries` that takes the values; NULL for none */
    json_t *parameters;       /* each one's value and interval, for the report */
    bool is_drafted;          /* no platform was given to start from */
    bool doubts_rules;        /* the library's rules led to implausible parameters */
    json_t *misses; /* by fc_trial_name: the measured time over that under the library's rules */
    int threads;
    void (*listener)(const char *stage); /* may be NULL */
} fc_calibration;

/* Sets a key of the platform, under the current `library` if there is one. */
void fc_calibration_set(fc_calibration *self, const char *key, const fc_value *value);
void fc_calibration_set_text(fc_calibration *self, const char *key, const char *text);

/* Adds a parameter to the report and, unless its value is 0, sets it in the platform. It is set as
 * it will be written, to four digits, so later stages fit the platform that the user gets. */
void fc_calibration_note(fc_calibration *self, const fc_parameter *parameter);

/* The trials of curves on the platform as it stands. */
fc_trials fc_calibration_trials(const fc_calibration *self, const GPtrArray *curves);

/* The same without the very largest sizes. */
fc_trials fc_calibration_quick_trials(const fc_calibration *self, const GPtrArray *curves);

/* The same with fewer sizes of the curves whose calls have many messages. */
fc_trials fc_calibration_sparse_trials(const fc_calibration *self, const GPtrArray *curves);

/* Whether the first calls of the trial's loop may be unlike the rest. They are in a short call
 * from which some ranks return early, as in a broadcast. */
bool fc_trial_needs_whole_loop(const fc_trial *trial);

/* Returns log(simulated / measured) of each trial that `is_wanted`, and 0 for the others. The
 * caller frees it. */
double *fc_trials_simulate(fc_diagnostics *diagnostics, const fc_trials *trials,
                           const bool *is_wanted);

/* Identifies a trial across the stages. The caller frees it. */
char *fc_trial_name(const fc_trial *trial);

/* The platform with the library and the buffers that a curve ran on. NULL after an error. */
fc_platform *fc_calibration_platform(const fc_calibration *self, const fc_curve *curve);

GArray *fc_parameters_new(void);
fc_parameter *fc_parameters_find(const GArray *parameters, const char *key); /* or NULL */
/* A key that the array has already keeps its first starting value. */
void fc_parameters_add(GArray *parameters, fc_parameter parameter, const char *key_format, ...)
    G_GNUC_PRINTF(3, 4);

/* fc_calibration_note for each of an array of parameters. */
void fc_calibration_adopt(fc_calibration *self, const GArray *parameters);

typedef enum { FC_TOO_FAST, FC_TOO_FAST_OR_SLOW } fc_odd_points;

/* Shallow copies of point-to-point curves, with a warning for each point that is left out. */
GPtrArray *fc_curves_without_odd_points(fc_diagnostics *diagnostics, const GPtrArray *curves,
                                        fc_odd_points which);

/* The stages. The first takes point-to-point curves, all between nodes or all inside one. */
void fc_calibrate_link(fc_calibration *self, const GPtrArray *curves, bool is_internal);
void fc_calibrate_mpi(fc_calibration *self, const GPtrArray *curves, bool fits_internal,
                      bool fits_network);
void fc_calibrate_nccl(fc_calibration *self, const GPtrArray *curves);

/* Fits an array of fc_parameter to MPI collectives, for fc_calibrate_mpi. */
void fc_fit_to_collectives(fc_calibration *self, const GPtrArray *curves, GArray *parameters);

/* Stores only the algorithms that the curves suggest, as corrections with factors of 1. Returns
 * whether any departs from the library's rules. */
bool fc_calibrate_algorithms(fc_calibration *self, const GPtrArray *curves);

/* Removes the platform's corrections of NCCL, or those of MPI, and returns them as a list. They
 * were relative to costs that a stage is about to change. */
fc_value *fc_calibration_take_corrections(fc_calibration *self, bool nccl);

/* Takes the curves of MPI or those of NCCL, after their stages. */
void fc_calibrate_corrections(fc_calibration *self, const GPtrArray *curves);

/* Names the collectives that had one of the `earlier` corrections, and now have none. */
void fc_calibration_warn_of_lost_corrections(const fc_calibration *self, const fc_value *earlier);

/* These two remove from `runs` those that they leave for testing. */
void fc_calibrate_training(fc_calibration *self, GPtrArray *runs, const GPtrArray *nccl_curves);

void fc_calibrate_md(fc_calibration *self, GPtrArray *runs);

/* Stores those of the curves that time a collective as the library runs it. */
void fc_calibrate_primitives(fc_calibration *self, const GPtrArray *curves);

/* Prepares the network's or the internal link to take fitted size ranges, and returns its key. */
const char *fc_calibration_open_link(fc_calibration *self, const fc_platform *platform,
                                     bool is_internal);
