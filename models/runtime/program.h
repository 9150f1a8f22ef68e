/* A program: what the executor runs. Every workload becomes ranks that send, receive and compute.
 *
 * A program is not a stored schedule. The executor tells it when a rank starts and when an
 * operation finishes, and it answers with the operations that have thereby become ready. There are
 * two main programs: sources/program.c runs a source of tasks, and tracks/ runs training and md.
 * jobs/ runs several programs side by side. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/json.h"
#include "base/ticks.h"
#include "models/link/profile.h"
#include "models/platform/placement.h"
#include "models/runtime/attempt.h"
#include "models/runtime/causes.h"
#include "models/runtime/work.h"

/* Operations that become ready together are issued in this order. */
typedef enum {
    FC_OP_SEND,
    FC_OP_RECV,
    FC_OP_COMPUTE,  /* for `seconds` */
    FC_OP_REDUCE,   /* computation that adds up received data, for `seconds` */
    FC_OP_REGISTER, /* pins `bytes` of memory for a later message to or from `peer` */
    /* These two take no CPU. Only a program that `needs_ordered_completions` may use them. */
    FC_OP_PAUSE, /* waits for `seconds`, however slow or noisy the rank is */
    FC_OP_SHARE, /* `seconds` of work on the disk or GPU of its node that `peer` numbers */
} fc_op_kind;

enum { FC_ANY_SOURCE = -1 };
#define FC_ANY_TAG UINT32_MAX

enum {
    FC_OP_NOTIFY_START = 1, /* the program's `started` is called when it starts */
    FC_OP_REGISTERED = 2,   /* an FC_OP_REGISTER has already pinned its buffer */
    FC_OP_RELAYED = 4,      /* it leaves through the NIC on its receiver's rail (NCCL's PXN) */
    FC_OP_SYNCHRONOUS = 8,  /* a send that waits for its receive, however small it is */
    FC_OP_OVERHEAD = 16,    /* computation of the library, not of the application */
    FC_OP_UNCACHED = 32,    /* a message of a call whose data is too large for its ranks' caches */
};

enum { FC_MOST_CORRECTIONS = 127 };

/* An operation. `rank` and `peer` are endpoints: ranks or, after those, switches that reduce. */
typedef struct {
    union {
        uint64_t bytes;
        double seconds;
    };
    fc_ticks ready; /* it starts no sooner than this, nor before the executor's present time */
    int32_t rank, peer;
    uint32_t tag;
    uint32_t token;   /* the program's own name for it, which the executor hands back */
    uint16_t context; /* messages match only within one context, as in an MPI communicator */
    uint16_t kind : 3, flags : 6;
    uint16_t correction : 7; /* an index into the program's `corrections` */
    uint8_t cpu;             /* which of the rank's CPUs does it; they work side by side */
    uint8_t nic;             /* 0 is the rank's own NIC, 1 the node's next, and so on */
    uint8_t channel;         /* each channel is a separate connection between two ranks */
    uint8_t profile;         /* 0 for MPI's costs, or n for the program's profiles[n - 1] */
} fc_op;

static inline bool fc_op_is_eager(const fc_op *send, const fc_connection_profile *profile)
{
    return fc_profile_is_eager(profile, send->bytes) && !(send->flags & FC_OP_SYNCHRONOUS);
}

typedef struct {
    fc_op *items;
    int count, capacity;
} fc_ops;

/* Appends an operation for the caller to fill in, which is faster than copying one. */
static inline fc_op *fc_ops_extend(fc_ops *ops)
{
    if (ops->count == ops->capacity) {
        ops->capacity = 2 * ops->capacity + 16;
        ops->items = g_renew(fc_op, ops->items, ops->capacity);
    }
    return &ops->items[ops->count++];
}

static inline void fc_ops_add(fc_ops *ops, fc_op op)
{
    *fc_ops_extend(ops) = op;
}

typedef struct fc_program fc_program;
struct fc_fabric;
struct fc_simulator;

/* Tells a program that `op` has started or finished. It adds to `ready` the operations that waited
 * only for this. They may belong to other ranks only if it `needs_ordered_completions`. */
typedef void fc_program_listener(fc_program *program, const fc_op *op, fc_ticks time,
                                 fc_ops *ready);

/* Lets an observer account for what a program leaves out. */
typedef struct fc_skip_listener {
    /* The operation that has just finished ended one period of a steady state. */
    void (*period_ended)(struct fc_skip_listener *self);
    void (*time_skipped)(struct fc_skip_listener *self, fc_ticks stretch);
    void (*send_skipped)(struct fc_skip_listener *self, const fc_op *send, double times);
} fc_skip_listener;

/* Lets a program see when each message goes on the links, and when it has left them. */
typedef struct fc_traffic_listener {
    void (*began)(struct fc_traffic_listener *self, const fc_op *send);
    /* Returns a further delay, which stands for traffic that the program does not simulate. */
    fc_ticks (*ended)(struct fc_traffic_listener *self, const fc_op *send, fc_ticks start,
                      fc_ticks end);
} fc_traffic_listener;

/* Summed over NICs: how long they took to send, and how long they would have taken alone. */
typedef struct {
    fc_ticks sending, alone;
} fc_nic_time;

struct fc_program {
    /* What it needs, which is fixed before the run. */
    int ranks;
    int switches;                 /* that reduce; they take part as further endpoints */
    const fc_location *locations; /* of all its ranks, if it adds some to those that were placed */
    const int *switch_nodes;      /* the node of each, or -1 for a switch of the network */
    const fc_connection_profiles *profiles; /* see fc_op.profile */
    /* Every cost of an operation is multiplied by the entry that it names. Entry 0 is unused, and
     * stands for 1. NULL if no operation names another. */
    const double *corrections;
    int cpus, nics;             /* the most that one rank uses */
    const bool *picks_nics;     /* optional, by endpoint: which use several NICs, if not all do */
    bool any_source;            /* whether a receive may have FC_ANY_SOURCE */
    bool shares_node_resources; /* whether it uses FC_OP_SHARE */
    /* Completions must be reported in time order, because one rank's completion can start another
     * rank's work. Otherwise the executor reports an end as soon as it is known, which is faster.
     */
    bool needs_ordered_completions;
    const bool *takes_early_completions; /* optional, by endpoint: the exceptions to that */

    /* How it runs. `start` is called for every endpoint, and adds its first operations. */
    void (*start)(fc_program *program, int rank, fc_ops *ready);
    fc_program_listener *started, *finished;
    void (*free)(fc_program *program);

    /* Shortcuts (docs/shortcuts.md). The engine sets the first three before the run. */
    double tolerance; /* the share by which skipping and the solver may move its time */
    bool may_skip;    /* nothing random is at work, so a steady state really repeats */
    struct fc_fabric *shared_fabric; /* NULL unless messages share links, on fixed routes */
    bool is_mirrored; /* a folded node also stands for the one that is as far from the other end */
    struct {
        fc_ticks time; /* is added to the time of everything that finishes from now on */
        uint64_t messages;
        double network_bytes;
        fc_nic_time nic_time;
        fc_skip_listener *listener; /* may be NULL */
    } skipped;
    /* Optional, before the run. If the ranks of each node do the same in turn, the program may
     * simulate one of these `copies`, on links that stand for all. Each rank then ends with the
     * last of its node. */
    void (*fold)(fc_program *program, struct fc_fabric *fabric);
    int copies; /* 0 unless it is folded in that way */
    int twins;  /* 0, or how many channels on the same routes each simulated one stands for */
    /* Optional, before the run: offers it rehearsals. The simulator lasts until the audit. */
    void (*bind)(fc_program *program, const struct fc_simulator *simulator);
    fc_traffic_listener *traffic; /* may be NULL */
    /* Optional, before a run that is not observed. The program may leave out messages for which
     * others can stand, and adds them to `skipped`. It then gives the fabric stand-ins or costs to
     * match, and itself an `audit`. */
    void (*abridge)(fc_program *program, struct fc_fabric *fabric);
    /* With `abridge`: how many messages between nodes each that it sends would stand for. */
    int (*foresee_thinning)(const fc_program *program, const struct fc_fabric *fabric,
                            double tolerance);
    /* 0, unless each block of so many ranks does the same, and the first is simulated for all. */
    int block_ranks;
    bool is_abridged;
    /* The engine sets this if a tie or a rounding error could have made such blocks differ. */
    bool may_break_symmetry;
    /* Optional, once after the run: returns the share by which its assumptions may have moved its
     * time. See attempt.h. */
    double (*audit)(fc_program *program);

    /* What it says about itself. */
    bool extrapolated; /* one of its prices lies beyond the platform's measured curves */
    /* Before the run: what simulating it will take. A rehearsal has none. */
    fc_work (*estimate)(fc_program *program, fc_shortcuts allowed);
    /* Names an operation's place in the workload, for an error. The caller frees the text. */
    char *(*locate)(const fc_program *program, const fc_op *op);
    /* The share of its work that is done, roughly. */
    double (*progress)(const fc_program *program);
    /* Optional: an operation of this rank will finish soon, so its state is worth loading. `op` is
     * that operation, or NULL if it is not known. */
    void (*prefetch)(const fc_program *program, int rank, const fc_op *op);
    /* Optional: sets the keys of the result that it has measured itself. */
    void (*report)(const fc_program *program, json_t *result);
    /* Optional, for `explain`: what a computation or a pause stands for, if not computation. */
    fc_causes (*apportion)(const fc_program *program, const fc_op *op);
    /* Optional, for `explain`: clears the marks of the ranks that its result is not about. */
    void (*mark_timed)(const fc_program *program, bool *is_timed);
};

/* A cost of the operation, in seconds or in bytes on the wire, with its correction. */
static inline double fc_corrected(const fc_program *program, const fc_op *op, double cost)
{
    return op->correction ? cost * program->corrections[op->correction] : cost;
}

static inline bool fc_takes_early_completions(const fc_program *program, int endpoint)
{
    return program->takes_early_completions && program->takes_early_completions[endpoint];
}

/* How many messages each one that is simulated stands for. */
static inline int fc_program_fold(const fc_program *program)
{
    return MAX(program->copies, 1) * MAX(program->twins, 1) << program->is_mirrored;
}

/* The rank whose CPUs do the work of `rank`. */
static inline int fc_simulated_rank(const fc_program *program, int rank)
{
    return G_UNLIKELY(program->block_ranks) ? rank % program->block_ranks : rank;
}

static inline int fc_program_endpoints(const fc_program *program)
{
    return program->ranks + program->switches;
}

static inline void fc_program_free(fc_program *program)
{
    program->free(program);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_program, fc_program_free)
