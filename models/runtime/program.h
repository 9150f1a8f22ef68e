/* The one vocabulary of every workload: ranks that send, receive and compute.
 *
 * A program is not a stored schedule. The executor tells it when a rank starts and when an
 * operation finishes, and it answers with the operations that this makes ready. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/json.h"
#include "base/ticks.h"
#include "models/link/profile.h"
#include "models/platform/placement.h"
#include "models/runtime/attempt.h"
#include "models/runtime/causes.h"

/* Operations that become ready together are issued in this order. */
typedef enum {
    FC_OP_SEND,
    FC_OP_RECV,
    FC_OP_COMPUTE,  /* for `seconds` */
    FC_OP_REDUCE,   /* the same, to add up what it has received */
    FC_OP_REGISTER, /* pins `bytes` of memory for a later transfer with `peer` */
    /* These two take no CPU, and are for a program that is `punctual`. */
    FC_OP_PAUSE, /* for `seconds`, however slow or noisy the rank */
    FC_OP_SHARE, /* `seconds` of work on the resource of its node that `peer` numbers */
} fc_op_kind;

enum { FC_ANY_SOURCE = -1 };
#define FC_ANY_TAG UINT32_MAX

enum {
    FC_OP_TELL_START = 1,  /* the program wants to hear when it starts */
    FC_OP_REGISTERED = 2,  /* its buffer was registered by an operation of its own */
    FC_OP_RELAYED = 4,     /* it leaves through the NIC on its receiver's rail */
    FC_OP_SYNCHRONOUS = 8, /* a send that waits for its receive, however small */
    FC_OP_OVERHEAD = 16,   /* computation that is the library's, and not the application's */
};

typedef struct {
    union {
        uint64_t bytes;
        double seconds;
    };
    fc_ticks ready; /* the latest end of the operations that it waited for */
    int32_t rank, peer;
    uint32_t tag;
    uint32_t token;   /* the program's own name for it */
    uint16_t context; /* messages match only within one context, as in an MPI communicator */
    uint8_t kind, flags;
    uint8_t cpu;     /* a rank's CPUs work side by side */
    uint8_t nic;     /* counted on from the rank's own */
    uint8_t channel; /* each is a connection of its own between two ranks */
    uint8_t profile; /* from 1, the program's own costs for it in place of the platform's */
} fc_op;

static inline bool fc_op_is_eager(const fc_op *send, const fc_connection_profile *profile)
{
    return fc_profile_is_eager(profile, send->bytes) && !(send->flags & FC_OP_SYNCHRONOUS);
}

typedef struct {
    fc_op *items;
    int count, capacity;
} fc_ops;

static inline void fc_ops_add(fc_ops *ops, fc_op op)
{
    if (ops->count == ops->capacity) {
        ops->capacity = 2 * ops->capacity + 16;
        ops->items = g_renew(fc_op, ops->items, ops->capacity);
    }
    ops->items[ops->count++] = op;
}

typedef struct fc_program fc_program;
struct fc_fabric;
struct fc_simulator;

/* Adds to `ready` the operations that waited only for this. Those of other ranks than op's may be
 * among them if the program is `punctual`. */
typedef void fc_program_listener(fc_program *program, const fc_op *op, fc_ticks time,
                                 fc_ops *ready);

/* Hears of a steady state, and of what a program skips in it. */
typedef struct fc_skip_listener {
    void (*period_ended)(struct fc_skip_listener *self); /* with the operation that just finished */
    void (*time_skipped)(struct fc_skip_listener *self, fc_ticks stretch);
    void (*send_skipped)(struct fc_skip_listener *self, const fc_op *send, double times);
} fc_skip_listener;

/* Hears when each message goes on the links and when it has left them. */
typedef struct fc_traffic_listener {
    void (*began)(struct fc_traffic_listener *self, const fc_op *send);
    /* Returns how much later it leaves, for traffic of the program's that is not simulated. */
    fc_ticks (*ended)(struct fc_traffic_listener *self, const fc_op *send, fc_ticks start,
                      fc_ticks end);
} fc_traffic_listener;

/* Summed over NICs: how long they took to send, and how long they would have taken alone. */
typedef struct {
    fc_ticks sending, alone;
} fc_nic_time;

struct fc_program {
    int ranks;
    const fc_location *locations; /* of all of them, if it adds ranks to those that were placed */
    /* Switches that reduce take part as further ranks. Each is in a node or in the network. */
    int switches;
    const int *switch_nodes; /* -1 for the latter */
    const fc_connection_profiles *profiles;
    int cpus, nics;                 /* the most that a rank uses */
    bool any_source;                /* whether a receive may take it */
    bool needs_ordered_completions; /* it hears of each end when that comes, and never ahead */
    bool shares;                    /* resources of the nodes */
    bool extrapolated;              /* a price of it lies beyond the measured primitives */

    /* The share by which skipping and the solver may move its time. Set before it starts. */
    double tolerance;
    bool may_skip; /* nothing random is at work, so that a steady state repeats */
    struct {
        fc_ticks time; /* to be added to that of everything that finishes from now on */
        uint64_t messages;
        double network_bytes;
        fc_nic_time nic_time;
        fc_skip_listener *listener; /* may be NULL */
    } skipped;
    /* Optional: called before it starts. The simulator lasts until the audit. */
    void (*bind)(fc_program *program, const struct fc_simulator *simulator);
    fc_traffic_listener *traffic; /* may be NULL */
    /* For a program that rests on assumptions (attempt.h), called once after its run. Returns the
     * share by which its time may be off. */
    double (*audit)(fc_program *program);
    /* Optional. Where the ranks of each node do the same in turn, it may choose to run one of these
     * `copies` on links that stand for all. Each rank then ends with the last of its node. */
    void (*fold)(fc_program *program, struct fc_fabric *fabric);
    int copies; /* 0 unless it is folded */
    void (*start)(fc_program *program, int rank, fc_ops *ready);
    fc_program_listener *started, *finished;
    /* Where an operation stands in the program, for a message. The caller frees it. */
    char *(*locate)(const fc_program *program, const fc_op *op);
    /* The share of its work that is done, roughly. */
    double (*progress)(const fc_program *program);
    /* Optional: sets the keys of the result that it has measured itself. */
    void (*report)(const fc_program *program, json_t *result);
    /* Optional: the proportions of a computation or a wait, where not all of it is computation. */
    fc_causes (*apportion)(const fc_program *program, const fc_op *op);
    /* Optional: clears the marks of the ranks that its result is not about, after the run. */
    void (*mark_timed)(const fc_program *program, bool *is_timed);
    void (*free)(fc_program *program);
};

static inline int fc_program_endpoints(const fc_program *program)
{
    return program->ranks + program->switches;
}

static inline void fc_program_free(fc_program *program)
{
    program->free(program);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_program, fc_program_free)
