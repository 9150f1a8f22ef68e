/* Reads the traces of MPI programs. docs/traces.md has what each format holds. */
#pragma once

#include "models/runtime/sources/source.h"

/* SimGrid's time-independent traces: a file of actions, or a list of such files. */
bool fc_simgrid_trace_recognise(const char *path);
GStrv fc_simgrid_trace_files(fc_diagnostics *diagnostics, const char *path);

/* These give 0 or NULL after an error. If `flops_per_s` is 0, a host is taken to do 10^9, with a
 * warning. */
int fc_simgrid_trace_ranks(fc_diagnostics *diagnostics, const char *path);
fc_source *fc_simgrid_trace_read(fc_diagnostics *diagnostics, const char *path, int ranks,
                                 double flops_per_s);

/* The anchor file of an OTF2 archive, given that or its folder; otherwise NULL. The caller frees
 * it. */
char *fc_otf2_anchor(const char *path);

/* What a rank took in the recorded run, from the end of MPI_Init to the start of MPI_Finalize.
 * Of a GPU job, these are one step and the least time of its collectives. */
typedef struct {
    int rank;
    double time_s, mpi_time_s;
} fc_recorded;

/* Returns the number of ranks, and sets that of the nodes. */
int fc_otf2_ranks(fc_diagnostics *diagnostics, const char *anchor, int *nodes);
fc_source *fc_otf2_read(fc_diagnostics *diagnostics, const char *anchor);

/* An array of fc_recorded, or NULL after an error. */
GArray *fc_otf2_times(fc_diagnostics *diagnostics, const char *anchor);

/* The files that a replay of this path reads, whatever its format. */
GStrv fc_trace_files(const char *path);
