/* Measured times of one benchmark over its sizes, and the readers that find them in logs.
 * Each format is one file in readers/ and one row of the table in logs.c. */
#pragma once

#include "base/reader.h"

typedef struct {
    uint64_t bytes;
    double time_s;
} fc_sample;

typedef struct {
    char *log;
    fc_position at;
    fc_value *facts; /* a mapping of those FC_FACT_KEYS that are known */
    GArray *samples;
    bool assumes_one_pair; /* unless the ranks are given */
} fc_curve;

#define FC_FACT_KEYS "collective nodes ranks algorithm library buffers method use"

typedef struct {
    const char *name;
    bool (*recognise)(const char *text);
    /* May cut up `text`. Appends to `curves`. */
    void (*read)(fc_reader *reader, const char *path, char *text, GPtrArray *curves);
} fc_log_format;

/* Appends a curve without facts or samples to an array from fc_curves_new. */
fc_curve *fc_curve_add(GPtrArray *curves, fc_position at);
GPtrArray *fc_curves_new(void);

/* Skips, with a warning, a time that no error can be taken against. */
void fc_curve_add_sample(fc_reader *reader, fc_curve *curve, fc_sample sample, fc_position at);
