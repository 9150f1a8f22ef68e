/* A source gives each rank's tasks in turn: compute, send, receive, call a collective, or wait.
 * fc_source_program turns those into operations. Every workload but training and md is a source.
 *
 * A rank asks its source for tasks until it gets one that makes it wait. There are two ways to say
 * what depends on what:
 *
 *  - In program order, as in MPI. A task is blocking, or a later task waits for its `id`.
 *    Scripts, traces and `calls` do this.
 *  - As a graph. The source is told when its tasks start and finish, and gives those that have
 *    become ready. schedule.h does this for a stored graph. */
#pragma once

#include "models/runtime/collective/calls.h"
#include "models/runtime/environment.h"

typedef enum {
    FC_TASK_END,
    FC_TASK_NOTHING,
    FC_TASK_COMPUTE,
    FC_TASK_SEND,
    FC_TASK_RECV,
    FC_TASK_CALL,       /* of a collective */
    FC_TASK_WAIT,       /* for the task `id` */
    FC_TASK_WAIT_UNTIL, /* at most n of the rank's tasks are unfinished; `bytes` holds n */
    FC_TASK_WAIT_ANY,   /* until the source is next notified of one of the rank's tasks */
    FC_TASK_REGISTER,   /* pins `bytes` of memory for a later message to or from `peer` */
    FC_TASK_BLOCK,      /* only in a trace buffer: one of the `blocks` of the call that follows */
} fc_task_kind;

enum {
    FC_TASK_BLOCKING = 1,      /* the rank waits for it at once */
    FC_TASK_UNEVEN = 2,        /* a call in which each rank knows only what it sends itself */
    FC_TASK_SYNCHRONOUS = 4,   /* a send that ends only once its receive is posted */
    FC_TASK_REGISTERED = 8,    /* an earlier task has pinned its buffer */
    FC_TASK_NOTIFY_START = 16, /* `notify` is told when it starts; not for a call */
};

/* This is small and has no pointers, since a trace stores millions of them in a file. */
typedef struct {
    union {
        double seconds;
        uint64_t bytes; /* of a call, as MPI counts them; of an uneven one, the rank's own mean */
    };
    uint32_t id;  /* differs from those of the rank's other unfinished tasks */
    int32_t peer; /* or the root of a call; a position in the communicator */
    uint32_t tag;
    uint32_t communicator; /* an index into the source's `communicators` */
    uint32_t place;        /* for error messages: its line, or its event's number in a trace */
    uint8_t kind, flags;
    uint8_t stream; /* of a call, see communicator.h; of any other task, the rank's CPU */
    union {
        uint8_t collective; /* of a call */
        uint8_t nic; /* of a message: 0 is the rank's own NIC, 1 the node's next, and so on */
    };
} fc_task;

/* Optional properties of a task, which do not fit into an fc_task. They start as zeros. What they
 * point to need only last until the source is asked again. */
typedef struct {
    fc_ticks ready;             /* the task starts no sooner */
    uint16_t context;           /* of a message: is added to its communicator's */
    fc_prepared_call *prepared; /* of a call: replaces its collective, size and root */
    const fc_value *algorithm;  /* of a call that is not prepared; NULL for the library's choice */
    /* Of an uneven call, what the rank sends to each member. Of an allgatherv, each one's block. */
    const uint64_t *blocks;
} fc_task_details;

typedef void fc_task_visitor(void *context, const fc_task *task, const fc_task_details *details,
                             const fc_communicator *among);

typedef struct fc_source fc_source;
struct fc_source {
    GPtrArray *communicators; /* it owns them; the first has all the ranks */
    int cpus, nics;           /* the most that its own tasks use on one rank; either may be 0 */
    bool any_source;          /* whether a receive may have FC_ANY_SOURCE */
    bool sizes_may_differ;    /* between the members of one call */
    /* The source is a script or a trace. It may use FC_TASK_WAIT, its calls are not known before
     * the run, and what one rank does may depend on what the others have done. So it is always
     * asked in the order of simulated time. Other sources run faster, since a rank may be asked
     * ahead of time. */
    bool is_dynamic;
    /* Set by `prepare` if each rank makes only this call and does nothing else, which allows
     * folding. */
    fc_prepared_call *only_call;
    bool repeats_call; /* it makes that call more than once */
    double rank_bytes; /* of a script or a trace: the memory that it keeps for each rank */

    /* Optional, before the run: calls fc_calls_prepare for each call, or fc_calls_expect_any. */
    void (*prepare)(fc_source *source, fc_calls *calls);
    /* After `prepare`: see `estimate` in fc_program. */
    fc_work (*estimate)(fc_source *source, fc_shortcuts allowed);
    /* A script or a trace has this instead, for ../../workload/application/ to estimate from. It
     * visits a rank's tasks, as far as they can be known before the run. */
    void (*preview)(fc_source *source, int rank, fc_task_visitor *visit, void *context);
    /* Gives a rank's next task at time `now`. It reports an error itself, and then gives
     * FC_TASK_END. */
    void (*next)(fc_source *source, int rank, fc_ticks now, fc_task *task,
                 fc_task_details *details);
    /* Optional: a task that is not blocking has finished or, with FC_TASK_NOTIFY_START, started. */
    void (*notify)(fc_source *source, uint32_t id, bool has_finished, fc_ticks time);
    /* Optional, for a benchmark's loop: a rank whose tasks have all finished starts again. */
    void (*restart)(fc_source *source, int rank);
    /* Names a `place` for an error message; the caller frees the text. In a source that is not
     * dynamic, a task's `place` must equal its `id`. */
    char *(*locate)(const fc_source *source, int rank, uint32_t place);
    /* The share of its work that is done, roughly. `of_calls` is fc_calls_progress. */
    double (*progress)(const fc_source *source, double of_calls);
    /* Optional: see `audit` and `report` in fc_program. */
    double (*audit)(fc_source *source);
    void (*report)(const fc_source *source, json_t *result);
    void (*free)(fc_source *source);
};

static inline fc_communicator *fc_source_communicator(const fc_source *source, uint32_t index)
{
    return source->communicators->pdata[index];
}

static inline int fc_source_ranks(const fc_source *source)
{
    return fc_source_communicator(source, 0)->size;
}

static inline void fc_source_free(fc_source *source)
{
    source->free(source);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_source, fc_source_free)

/* Takes the source, which may be NULL after an error. Returns NULL after an error. */
fc_program *fc_source_program(fc_diagnostics *diagnostics, const fc_environment *environment,
                              fc_source *source);
