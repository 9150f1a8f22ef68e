/* A walk through the events of an OTF2 archive: otf2_walk.c goes from rank to rank, otf2_events.c
 * follows each one's calls, and otf2_records.c says what a message or a collective was. */
#pragma once

#include "models/workload/replay/buffer.h"
#include "models/workload/replay/otf2_archive.h"

typedef struct {
    fc_archive *archive;
    fc_trace_buffer *buffer; /* NULL when only the times are wanted */
    GPtrArray *communicators;
    GHashTable *known;
    uint64_t uncompleted, completed;
    bool has_calls;
    /* The rest is of the location in hand. */
    int rank; /* -1 for another thread */
    uint32_t place, posted;
    GHashTable *open;
    GArray *blocking;    /* the requests that the present call waits for */
    int depth;           /* of MPI's regions */
    fc_region_kind call; /* that it is in */
    uint64_t probe;      /* from 1, where the task of a probe lies, if that was its last call */
    bool has_begun, is_starting, has_ended, communicates;
    OTF2_TimeStamp began, entered, resumed, last,
        inside; /* `resumed` is when it last left such a call */
} fc_walk;

/* Fails at the event in hand, and returns what makes OTF2 stop. */
OTF2_CallbackCode fc_walk_refuse(const fc_walk *self, const char *what, const char *why);

void fc_walk_listen(fc_walk *self, OTF2_EvtReader *events);

/* Appends the rank's fc_recorded to `times`. */
void fc_walk_end_rank(fc_walk *self, GArray *times);

fc_task fc_walk_message(fc_walk *self, fc_task_kind kind, uint32_t peer, OTF2_CommRef communicator,
                        uint32_t tag, uint64_t bytes);
fc_task fc_walk_collective(fc_walk *self, OTF2_CollectiveOp operation, OTF2_CommRef communicator,
                           uint32_t root, uint64_t sent, uint64_t received);
