/* An OTF2 archive, with the definitions that a replay needs. */
#pragma once

#include <otf2/otf2.h>

#include "models/runtime/sources/source.h"

/* OTF2 calls a function a region. */
typedef enum {
    FC_REGION_USER,
    FC_REGION_MPI,          /* any other MPI call; its time is computation unless it communicates */
    FC_REGION_BUFFERS,      /* a send that is never waited for */
    FC_REGION_SYNCHRONISES, /* a send that waits for its receive */
    FC_REGION_PROBES,
    FC_REGION_WAITS, /* its time is never computation */
    FC_REGION_INIT,
    FC_REGION_FINALIZE,
    FC_REGION_UNSUPPORTED,
} fc_region_kind;

typedef struct {
    fc_region_kind kind;
    const char *name;
} fc_region;

typedef struct {
    fc_diagnostics *diagnostics;
    const char *anchor;
    OTF2_Reader *otf2;
    double ticks_per_s;
    int nodes;
    GArray *ranks, *others; /* the locations of the ranks' first threads, and of all others */
    /* The definitions, each by its OTF2 reference. */
    GHashTable *strings, *regions, *groups, *communicator_groups, *parents, *processes;
} fc_archive;

/* NULL after an error. */
fc_archive *fc_archive_open(fc_diagnostics *diagnostics, const char *anchor);
void fc_archive_free(fc_archive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_archive, fc_archive_free)

/* Fails with the library's reason, unless the status is success. */
bool fc_archive_check(const fc_archive *archive, OTF2_ErrorCode status);

/* A communicator as `rank` sees it, or NULL if it is undefined or an intercommunicator.
 * `has_global_ranks` tells whether its events give peers as ranks of MPI_COMM_WORLD. */
fc_communicator *fc_archive_communicator(const fc_archive *archive, OTF2_CommRef reference,
                                         int rank, bool *has_global_ranks);
