/* The state of a walk through the events of an OTF2 archive. otf2_walk.c goes from rank to rank,
 * otf2_events.c follows a rank's MPI calls, and otf2_records.c decodes messages and collectives. */
#pragma once

#include "models/workload/replay/buffer.h"
#include "models/workload/replay/otf2_archive.h"

typedef struct {
    fc_archive *archive;
    fc_trace_buffer *buffer; /* NULL when only the times are wanted */
    GPtrArray *communicators;
    GHashTable *known_communicators; /* by OTF2's reference */
    uint64_t uncompleted, completed; /* counts of non-blocking receives and collectives */
    bool has_collectives;            /* with a size above 0 */

    /* The rest describes the thread that is being read. OTF2 calls a thread a location. */
    int rank;                  /* -1 for a thread that is not a rank's first */
    uint32_t place;            /* the number of the current event */
    uint32_t posted;           /* the last id that was given to a task */
    GHashTable *open_requests; /* non-blocking operations under way, by the trace's id */
    GArray *blocking;          /* the ids of the tasks that the current MPI call waits for */
    int depth;                 /* of nested MPI calls */
    fc_region_kind call;       /* the kind of the outermost */
    uint64_t probe; /* if the last call was a probe, its task's offset in the buffer + 1; else 0 */
    bool has_begun;
    bool is_in_init, has_finalized;
    bool communicates;        /* the current MPI call does, so its time is not computation */
    OTF2_TimeStamp began;     /* the end of MPI_Init, or the first event */
    OTF2_TimeStamp entered;   /* the start of the current MPI call */
    OTF2_TimeStamp resumed;   /* the end of the last MPI call that communicated */
    OTF2_TimeStamp last;      /* the latest time seen */
    OTF2_TimeStamp mpi_ticks; /* the total time in MPI calls that communicated */
} fc_walk;

/* Reports an error at the current event, and returns the code that makes OTF2 stop reading. */
static inline OTF2_CallbackCode fc_walk_refuse(const fc_walk *self, const char *what,
                                               const char *why)
{
    fc_fail(self->archive->diagnostics, FC_NOWHERE, "%s, event %u of rank %d: %s%s",
            self->archive->anchor, self->place, self->rank, what, why);
    return OTF2_CALLBACK_INTERRUPT;
}

/* Registers the callbacks that turn events into tasks. */
void fc_walk_listen(fc_walk *self, OTF2_EvtReader *events);

/* Appends the rank's fc_recorded to `times`. */
void fc_walk_end_rank(fc_walk *self, GArray *times);

/* The tasks of the current event. */
fc_task fc_walk_message(fc_walk *self, fc_task_kind kind, uint32_t peer, OTF2_CommRef communicator,
                        uint32_t tag, uint64_t bytes);
fc_task fc_walk_collective(fc_walk *self, OTF2_CollectiveOp operation, OTF2_CommRef communicator,
                           uint32_t root, uint64_t sent, uint64_t received);
