/* An inquiry holds the judged logs of one machine, and simulates them again under changes to it. */
#pragma once

#include "sim/study/sweep.h"
#include "validate/diagnose/aspects.h"
#include "validate/diagnose/ceiling.h"
#include "validate/diagnose/machine.h"
#include "validate/diagnose/trial.h"

/* One curve with its predictions. Reading i is of trial `first` + i. */
typedef struct {
    const fc_curve *curve;
    const char *kind; /* as fc_curve_kind gives it */
    const fc_trials *trials;
    guint first, count;
    fc_reading *readings;
    fc_finding findings[FC_ASPECT_COUNT];
    guint largest;               /* the reading of the largest size */
    const fc_platform *platform; /* of its points; set by fc_inquiry_open */
    fc_ceiling ceiling;          /* at its largest size; likewise */
} fc_judged;

typedef struct {
    const fc_machine *machine;
    const fc_sweep_options *options;
    GArray *logs;              /* of fc_judged */
    GHashTable *predictions;   /* that have been made, since a folder repeats a few kinds of run */
    const fc_value *open_tree; /* of the log that was opened last */
    fc_platform *open_platform;
} fc_inquiry;

fc_inquiry fc_inquiry_new(const fc_machine *machine, const fc_sweep_options *options);
void fc_inquiry_clear(fc_inquiry *inquiry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_inquiry, fc_inquiry_clear)

/* Judges the curve whose finished trials start at `first`. `points` describe all the trials. */
void fc_inquiry_add(fc_inquiry *inquiry, const fc_trials *trials, guint first, const json_t *points,
                    const fc_value *spreads);

/* Readies a log for its verdict, until the next is opened. Logs of one kind share their platform,
 * which is slow to read and large to keep. */
const fc_judged *fc_inquiry_open(fc_inquiry *inquiry, guint index);

static inline const fc_judged *fc_inquiry_log(const fc_inquiry *inquiry, guint index)
{
    return &g_array_index(inquiry->logs, fc_judged, index);
}

static inline const fc_point *fc_judged_point(const fc_judged *log, guint reading)
{
    return fc_trials_point(log->trials, log->first + reading);
}

static inline fc_sample fc_judged_sample(const fc_judged *log, guint reading)
{
    return fc_trials_at(log->trials, log->first + reading)->sample;
}

/* A change to the platform or to the run. */
typedef struct {
    char *name;
    fc_value *settings;
} fc_change;

/* An array of fc_change that clears them. */
GArray *fc_changes_new(void);

/* Appends a change. Takes `name`. The `settings` are keys and their YAML in turn, and end with
 * NULL. */
void fc_changes_add(GArray *changes, char *name, const char *const *settings);
#define FC_ADD_CHANGE(changes, name, ...)                                                          \
    fc_changes_add(changes, name, (const char *const[]){__VA_ARGS__, NULL})

/* Measured over predicted time for `count` of a log's `readings` under each change, change by
 * change. It is NAN where the platform cannot have the change. The caller frees the array. */
double *fc_inquiry_try(const fc_inquiry *inquiry, const fc_judged *log, const guint *readings,
                       guint count, const GArray *changes);
