/* Measured times of one benchmark over its sizes, and the readers that find them in logs.
 * Each format is one file in readers/ and one row of the table in logs.c. */
#pragma once

#include "base/diagnostics.h"

typedef struct {
    uint64_t bytes;
    double time_s;
} fc_sample;

/* What a sample gives the time of: the whole workload, or one of a training step's samples or
 * tokens. */
typedef enum { FC_TIMES_ALL, FC_TIMES_SAMPLE, FC_TIMES_TOKEN } fc_timed_unit;

typedef struct {
    char *log;
    fc_position at;
    fc_value *facts;    /* a mapping of those FC_FACT_KEYS that are known */
    fc_value *workload; /* of an application's run; NULL of a benchmark */
    fc_value *costs;    /* as such a run found them itself; may be NULL */
    GArray *recorded;   /* by rank, of a trace, whose samples are its total and its time in MPI */
    int usual_nodes;    /* unless the facts give others; 0 when unknown */
    fc_timed_unit unit;
    GArray *samples;
    fc_label digest;       /* of all that the log has, whichever sizes are taken */
    char *device;          /* the GPU, as the log names it; may be NULL */
    int job_ranks;         /* those of the job, where some only waited; otherwise 0 */
    bool assumes_one_pair; /* unless the ranks are given */
    bool sizes_are_totals; /* of all P blocks */
    bool below_mpi;        /* it drove the network itself, so that there was no rendezvous */
} fc_curve;

#define FC_FACT_KEYS                                                                               \
    "collective nodes ranks algorithm library buffers method use iterations window datatype "      \
    "protocol group schedule sizes"

typedef struct {
    const char *name;
    bool is_printed; /* by a job, so that launchers' marks are taken out first */
    bool (*recognise)(const char *text);
    /* May cut up `text`. Appends to `curves`. */
    void (*read)(fc_diagnostics *diagnostics, const char *path, char *text, GPtrArray *curves);
} fc_log_format;

/* Appends a curve without facts or samples to an array from fc_curves_new. */
fc_curve *fc_curve_add(GPtrArray *curves, fc_position at);
GPtrArray *fc_curves_new(void);

/* Appends the curve of an OTF2 archive. */
void fc_curve_add_trace(fc_diagnostics *diagnostics, const char *anchor, GPtrArray *curves);

/* False for a time that no error can be taken against. */
bool fc_curve_add_sample(fc_curve *curve, fc_sample sample);
#define FC_TIMELESS_ROW "whose time is not above zero, or is beyond measure"

static inline fc_sample fc_curve_sample(const fc_curve *curve, guint index)
{
    return g_array_index(curve->samples, fc_sample, index);
}

/* The text of a fact, or NULL. */
const char *fc_curve_fact(const fc_curve *curve, const char *key);

/* Names the measurement by its figures, whatever its file is called and however it was saved. */
fc_label fc_curve_digest(const fc_curve *curve);

typedef struct {
    uint64_t least, most;
} fc_size_range;

/* The key `sizes` of a mapping; without it, all sizes. */
fc_size_range fc_size_range_read(fc_diagnostics *diagnostics, const fc_value *map);

static inline bool fc_size_range_holds(fc_size_range range, uint64_t bytes)
{
    return range.least <= bytes && bytes <= range.most;
}
