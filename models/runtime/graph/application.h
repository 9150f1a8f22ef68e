/* A program whose ranks each make MPI's calls one after another, as a script or a trace gives them.
 */
#pragma once

#include "models/collective/collective.h"
#include "models/runtime/environment.h"

typedef enum {
    FC_TASK_END,
    FC_TASK_NOTHING,
    FC_TASK_COMPUTE,
    FC_TASK_SEND,
    FC_TASK_RECV,
    FC_TASK_CALL,       /* a collective */
    FC_TASK_WAIT,       /* for `request` */
    FC_TASK_WAIT_UNTIL, /* at most `bytes` requests are unfinished */
    FC_TASK_BLOCK,      /* in a spool: one of the sizes of the uneven call that follows */
} fc_task_kind;

enum {
    FC_TASK_BLOCKING = 1, /* it is waited for at once */
    FC_TASK_UNEVEN =
        2, /* a gather, scatter or alltoallv in which each rank knows only what it sends */
    FC_TASK_SYNCHRONOUS = 4, /* a send that ends only once its receive is posted */
};

typedef struct {
    union {
        double seconds;
        uint64_t
            bytes; /* of a collective, as MPI counts them; of an uneven one, the rank's own mean */
    };
    uint32_t id;  /* unlike those of the rank's others that are unfinished */
    int32_t peer; /* or the root, within the communicator */
    uint32_t tag;
    uint32_t communicator;
    uint32_t place; /* its line or event */
    uint8_t kind, flags, collective;
} fc_task;

typedef struct {
    int size;
    int *members;     /* NULL for all the ranks in order */
    uint16_t context; /* below 2^15, and unlike those of others that have two of its members */
} fc_communicator;

/* Takes `members`. */
fc_communicator *fc_communicator_new(int size, int *members, guint context);

typedef struct fc_source fc_source;
struct fc_source {
    GPtrArray *communicators; /* the first has all the ranks */
    bool any_source;
    bool has_exact_sizes; /* so that the members of a call must agree on its size */
    /* Gives a rank's next task. An error goes to the reader, and gives FC_TASK_END. */
    void (*next)(fc_source *source, int rank, fc_task *task);
    /* These belong to the last task, if it is a call: what it sends to each member, and its
     * algorithm. */
    const uint64_t *blocks;
    const fc_value *algorithm;
    /* The caller frees it. */
    char *(*locate)(const fc_source *source, int rank, uint32_t place);
    double (*progress)(const fc_source *source);
    void (*report)(const fc_source *source, json_t *result); /* optional */
    void (*free)(fc_source *source);
};

/* An array for a source's `communicators`, with the first of them. */
GPtrArray *fc_communicators_new(int ranks);

#define FC_APPLICATION_KEYS "algorithm compute_scale"

/* Checks the FC_APPLICATION_KEYS of a workload. */
void fc_application_check(fc_diagnostics *diagnostics, const fc_value *workload);

/* Takes the source, which may be NULL after an error. */
fc_program *fc_application_program(fc_diagnostics *diagnostics, const fc_value *workload,
                                   const fc_environment *environment, fc_source *source);
