/* A curve is the measured times of one benchmark over its message sizes. A reader finds curves in
 * logs of one format. Each reader is one file in this folder and one row of the table in logs.c. */
#pragma once

#include "base/diagnostics.h"

typedef struct {
    uint64_t bytes;
    double time_s;
} fc_sample;

/* What a measured time is for: the whole workload or, where a training log gives a throughput, one
 * training sample or one token. */
typedef enum { FC_TIMES_ALL, FC_TIMES_SAMPLE, FC_TIMES_TOKEN } fc_timed_unit;

typedef struct fc_nccl_debug fc_nccl_debug;

typedef struct {
    char *log; /* the file's name, as reports show it */
    fc_position at;
    GArray *samples; /* of fc_sample */
    fc_timed_unit unit;
    fc_label digest; /* of all the log's samples, before `sizes` selects among them */

    /* What was run, such as the collective and the number of ranks. It comes from the log, a
     * manifest or flags, and has the keys of the table in metadata.c. */
    fc_value *metadata;
    char *device;             /* the GPU, as the log names it; may be NULL */
    GStrv hosts;              /* one for each node, in the order of the ranks; NULL when unknown */
    bool hosts_are_from_name; /* of the file, since the log itself names none */
    const char *failure;      /* a literal that continues "the run"; NULL unless it failed */
    bool ran_alone;           /* that failure is that its processes did not communicate */
    bool ranks_are_sure;      /* the benchmark or the log's own figures fix them, so no flag can */
    bool doubts_ranks;   /* those figures rule out the listed ranks, but do not say how many ran */
    unsigned given_keys; /* a bit for each of the collective, nodes and ranks that the user added */
    int usual_nodes;     /* the nodes unless the metadata gives them; 0 when unknown */
    int world_ranks;     /* all that were launched, if some of them only waited; otherwise 0 */
    bool assumes_one_pair; /* two ranks ran it, unless the metadata gives the ranks */
    bool sizes_are_totals; /* a size counts the blocks of all the ranks together */
    bool below_mpi;        /* the benchmark drove the network itself, so it had no rendezvous */

    /* These are NULL but for nccl-tests. */
    char *process;        /* "host:pid" of rank 0, by which its debug file is found */
    fc_nccl_debug *debug; /* what NCCL said of the run */
    fc_value *variables;  /* NCCL's variables that it ran under, as settings of the platform */

    fc_value *settings;  /* of the platform or the workload, from a manifest; may be NULL */
    fc_value *placement; /* on the platform's nodes, as in a scenario; NULL for the default */

    /* These are NULL for a benchmark, and describe the run of an application. */
    fc_value *workload;
    fc_value *costs;  /* keys of that workload that the run measured itself; may be NULL */
    GArray *recorded; /* for a trace, each rank's fc_recorded; otherwise NULL */
    const char *const *result_keys; /* for a trace, the result's key for each sample */
} fc_curve;

/* A reader. */
typedef struct {
    const char *name;
    bool is_printed; /* it is terminal output, from which launchers' prefixes are removed first */
    bool (*recognise)(const char *text);
    /* Appends to `curves`. It may modify `text`. */
    void (*read)(fc_diagnostics *diagnostics, const char *path, char *text, GPtrArray *curves);
} fc_log_format;

/* Appends a curve without metadata or samples to an array from fc_curves_new. */
fc_curve *fc_curve_add(GPtrArray *curves, fc_position at);
GPtrArray *fc_curves_new(void);

/* Appends the curve of an OTF2 archive. Its two samples are the total time and the time in MPI. */
void fc_curve_add_trace(fc_diagnostics *diagnostics, const char *anchor, GPtrArray *curves);

/* Appends the curve of a PyTorch or Chakra trace. Its samples are the step and the least time of
 * the collectives, as far as it records them. */
void fc_curve_add_gpu_trace(fc_diagnostics *diagnostics, const char *path, GPtrArray *curves);

/* Adds nothing and returns false if the time is too small or large to compute an error from. */
bool fc_curve_add_sample(fc_curve *curve, fc_sample sample);
#define FC_TIMELESS_ROW "whose time is not above zero, or is beyond measure"

static inline fc_sample fc_curve_sample(const fc_curve *curve, guint index)
{
    return g_array_index(curve->samples, fc_sample, index);
}

/* The text of one key of the metadata, or NULL. */
const char *fc_curve_metadata(const fc_curve *curve, const char *key);

/* A checksum of the samples, which identifies a measurement under any file name or format. */
fc_label fc_curve_digest(const fc_curve *curve);

typedef struct {
    uint64_t least, most;
} fc_size_range;

/* Reads the key `sizes`, such as 64KiB..1MiB. Without it the range holds all sizes. */
fc_size_range fc_size_range_read(fc_diagnostics *diagnostics, const fc_value *map);

static inline bool fc_size_range_holds(fc_size_range range, uint64_t bytes)
{
    return range.least <= bytes && bytes <= range.most;
}
