/* A communicator: an ordered group of ranks that make collective calls together, as in MPI.
 * A rank's place in the group is its position. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "models/platform/placement.h"

/* A stream is a queue of work that runs beside a rank's other work, as on a GPU. A call on the
 * default stream runs wherever its library would run it. Streams 1 to 4 are for a workload that
 * has threads of its own for communication, as a training framework does. */
enum { FC_DEFAULT_STREAM = 0, FC_CALL_STREAMS = 4 };

enum { FC_CONTEXTS = 1 << 15 };

typedef struct {
    int size;
    int *members; /* the program's rank at each position; NULL for all the ranks in order */
    /* Keeps its messages apart from those of other communicators. Two communicators may have the
     * same context if no two ranks are ever at work in both at once. */
    uint16_t context;

    /* The rest is filled in when it is first needed. */
    GHashTable *positions;    /* maps a rank to its position plus 1 */
    const fc_location *shape; /* see plans.c */
    int number;               /* from 1, in the order of first use */
    struct fc_call_queue *queues[1 + FC_CALL_STREAMS];
} fc_communicator;

/* The calls of one communicator on one stream. The nth call of each member is the same instance. */
typedef struct fc_call_queue {
    GPtrArray *instances;            /* in the order of the calls; NULL where one has ended */
    uint32_t first_serial;           /* the number of the call at index 0 */
    guint oldest;                    /* the index of the first that has not ended */
    struct fc_instance *last_kernel; /* the latest open instance that runs as a GPU kernel */
    uint32_t calls_made[];           /* by each member */
} fc_call_queue;

/* Takes `members`. */
fc_communicator *fc_communicator_new(int size, int *members, guint context);
void fc_communicator_free(void *communicator);

/* An array that owns its communicators, and starts with the one of all `ranks` ranks. */
GPtrArray *fc_communicators_new(int ranks);

static inline int fc_communicator_rank(const fc_communicator *communicator, int position)
{
    return communicator->members ? communicator->members[position] : position;
}

/* -1 for a rank that is not a member. */
int fc_communicator_position(fc_communicator *communicator, int rank);

fc_call_queue *fc_communicator_queue(fc_communicator *communicator, int stream);
