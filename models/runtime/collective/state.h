/* The state behind calls.h, and what its files offer one another.
 *
 *     calls.c      instances: entering, order on a stream, leaving
 *     abridging.c  the shortcuts of a lone MPI call: symmetry.c and thinning.c
 *     plans.c      the cache of plans
 *     resources.c  CPUs, switches and profiles
 *     lanes.c      the steps of an algorithm, as operations
 *     steady.c, round_load.c, folding.c, twins.c, ../condensing/   shortcuts */
#pragma once

#include "base/prefetch.h"
#include "models/runtime/collective/calls.h"
#include "models/runtime/cost_tables.h"

/* Counts its references, since the cache may drop it while an instance still runs it. */
struct fc_prepared_call {
    /* Its key in the cache: */
    const fc_location *shape;
    fc_call_request request;
    bool over_mpi;

    fc_plan *plan;
    bool owns_plan;
    bool is_permanent; /* it was prepared before the run */
    int lanes;         /* of each rank */
    uint8_t profile, correction;
    fc_tally tally;        /* its `messages` are negative until it is counted */
    fc_call_sample sample; /* likewise */
    GArray *connections;   /* of fc_connection; NULL until a condenser needs them */
};

typedef enum {
    FC_MEMBER_ABSENT,
    FC_MEMBER_QUEUED, /* it has entered, but its previous kernel on the stream is still running */
    FC_MEMBER_RUNNING,
    FC_MEMBER_LEFT,
} fc_member_stage;

/* One rank's part in an instance. */
typedef struct {
    fc_ticks time; /* when it entered, and later the latest end of its operations */
    uint32_t token;
    uint16_t busy_lanes;
    uint8_t stage;
} fc_member;

/* What a member sends in a call whose blocks only their senders know. */
typedef struct {
    uint64_t bytes, *blocks;
    double launch_s;
} fc_uneven_sends;

/* A range of every rank's CPUs, on which calls run. See resources.c. */
typedef struct {
    int first_cpu, cpus;
    int kernels;      /* the open instances that run on it as kernels on the default stream */
    uint16_t context; /* of the first of those */
} fc_bank;

/* A collective instance: one call, by all the members of a communicator. It is opened when the
 * first of them enters, and closed when all have left. */
typedef struct fc_instance {
    GList link;             /* among the open instances */
    fc_prepared_call *call; /* NULL for a barrier that costs nothing */
    fc_communicator *communicator;
    uint32_t serial; /* its number in its queue */
    uint16_t context, first_cpu;
    uint8_t stream, first_channel;
    bool may_repeat;    /* steady.c may skip its steps; false for a barrier or an uneven call */
    int entered, begun; /* members so far; one that is FC_MEMBER_QUEUED has not begun */
    int unfinished;     /* the members that have yet to leave, and the busy lanes of its switches */
    int *switches;      /* the program's endpoint for each switch that takes part */
    fc_bank *kernel_bank;    /* the bank that counts it among its `kernels`, or NULL */
    fc_uneven_sends *uneven; /* of each member; NULL unless the call is uneven */
    struct fc_instance *previous_kernel, *next_kernel; /* on the same queue, while they are open */
    struct {
        int rank, root;
        uint32_t place;
        uint64_t bytes;
    } first;                             /* the first entry, with which the others must agree */
    struct fc_crew *crews;               /* see steady.c */
    struct fc_condensed_call *condensed; /* NULL if it is simulated message by message */
    fc_ticks switch_uncertainty;         /* see ../condensing/condenser.h */
    fc_member members[];
} fc_instance;

/* A lane is one sequence of steps of one rank or switch. An MPI algorithm has one lane a rank, and
 * an NCCL algorithm has some for each channel. The token of an operation is the index of its lane.
 */
typedef struct {
    fc_instance *instance; /* NULL while the lane is free */
    /* The step to issue next. A free lane keeps the next free lane's index plus 1 here, and a pause
     * the number of members that share it. */
    int64_t next_step;
    uint64_t unreduced_bytes;           /* received in this step, and still to be added up */
    fc_ticks latest;                    /* the latest end of its operations */
    int unfinished;                     /* operations of its present step */
    uint32_t position : 24, number : 8; /* `number` is its index among that position's lanes */
} fc_lane;

/* How a condenser (../condensing/) takes over instances. */
typedef struct fc_condenser_hooks {
    /* May set the `condensed` of an instance that has just opened. The instance frees it. */
    void (*open)(struct fc_condenser_hooks *self, fc_instance *instance,
                 struct fc_condensed_site *site);
    void (*begin)(struct fc_condenser_hooks *self, fc_instance *instance, int position);
    /* All have begun. Replaces each member's `time` by how long after `now` it leaves. */
    void (*replay)(struct fc_condenser_hooks *self, fc_instance *instance, fc_ticks now);
    void (*leave)(struct fc_condenser_hooks *self, fc_instance *instance, int position,
                  fc_ticks now);
} fc_condenser_hooks;

/* See thinning.c. */
typedef struct {
    int factor;  /* the ranks in a group; 0 unless the call is thinned */
    int *places; /* of each rank in its group */
} fc_thinning;

struct fc_calls {
    fc_calls_client client;
    fc_program *program;
    fc_diagnostics *diagnostics;
    bool is_sealed;
    GQueue open; /* instances, oldest first */

    /* plans.c */
    GHashTable *plans, *shapes;
    size_t cached_ranks;
    int communicators;
    fc_platform *mpi_platform; /* NULL until a call is made `over_mpi` */

    /* resources.c */
    int own_cpus;
    fc_bank banks[FC_CALL_STREAMS];
    fc_cost_tables costs;
    GArray *switch_nodes;     /* as in fc_program */
    GArray *network_switches; /* endpoints */
    int *node_switches;       /* the endpoint in each of the platform's nodes, or 0 */

    /* lanes.c */
    fc_lane *lanes;
    uint32_t lane_count, lane_capacity, busy_lanes;
    uint32_t free_lane; /* the first free lane's index plus 1, or 0 */
    fc_step step;       /* the one that was issued last */

    fc_thinning thinning;
    struct fc_steady *steady;      /* NULL until a call repeats enough to be watched */
    fc_condenser_hooks *condenser; /* may be NULL */
};

/* The program's endpoint for a position. An algorithm numbers its switches after its ranks. */
static inline int fc_instance_endpoint(const fc_instance *instance, int position)
{
    int size = instance->communicator->size;
    return position < size ? fc_communicator_rank(instance->communicator, position)
                           : instance->switches[position - size];
}

/* The tag of a message has the number of its call, and then the algorithm's own tag. */
static inline uint32_t fc_call_tag(uint32_t serial, uint8_t tag)
{
    return (serial << FC_ALGORITHM_TAG_BITS | tag) & INT32_MAX;
}

/* A send of an instance, from one in the algorithm's own numbering. */
static inline fc_op fc_instance_send(const fc_instance *instance, fc_op send)
{
    send.rank = fc_instance_endpoint(instance, send.rank);
    send.peer = fc_instance_endpoint(instance, send.peer);
    send.context = instance->context;
    send.channel += instance->first_channel;
    send.profile = instance->call->profile;
    send.correction = instance->call->correction;
    return send;
}

/* The call as the algorithm must see it for one lane. */
static inline fc_call fc_lane_call(const fc_calls *calls, const fc_lane *lane)
{
    fc_call call = lane->instance->call->plan->call;
    call.lane = lane->number;
    call.pads_channels = true;
    call.is_folded = calls->program->copies > 0;
    return call;
}

/* Fills in the step that a lane will issue next. */
static inline void fc_lane_peek(const fc_calls *calls, const fc_lane *lane, fc_step *step)
{
    fc_call call = fc_lane_call(calls, lane);
    fc_call_step(&call, lane->position, lane->next_step, step);
}

/* The send that is the message `index` of a lane's step. */
static inline fc_op fc_lane_send(const fc_lane *lane, const fc_step *step, int index)
{
    return fc_instance_send(lane->instance,
                            fc_plan_send(lane->instance->call->plan, lane->position, step, index));
}

/* plans.c. fc_plans_find returns a borrowed result, or NULL after an error in `diagnostics`. */
fc_prepared_call *fc_plans_find(fc_calls *calls, fc_diagnostics *diagnostics,
                                fc_communicator *communicator, const fc_call_request *request,
                                bool over_mpi);
void fc_plans_clear(fc_calls *calls);
void fc_prepared_release(void *call);

/* resources.c. Before the run, fc_resources_reserve reserves what a call needs. Later it only
 * checks that this was done. */
bool fc_resources_reserve(fc_calls *calls, const fc_communicator *communicator, int stream,
                          const fc_plan *plan);
void fc_resources_assign(fc_calls *calls, fc_instance *instance);
void fc_resources_clear(fc_calls *calls);

/* lanes.c. fc_lanes_start returns how many of the position's lanes have something to do. */
int fc_lanes_start(fc_calls *calls, fc_instance *instance, int position, fc_ticks time,
                   fc_ops *ready);
/* `last` has completed its lane's step or launch. Issues the lane's reduction, if one is due, or
 * else its next step. False if the lane has no more. */
bool fc_lane_advance(fc_calls *calls, const fc_op *last, fc_ticks time, fc_ops *ready);
uint32_t fc_lane_take(fc_calls *calls, fc_instance *instance, int position);
void fc_lane_release(fc_calls *calls, uint32_t token);

/* symmetry.c. fc_symmetry_take returns whether only the first block of ranks is to be simulated.
 * fc_symmetry_readdress then corrects the operations that a lane has just added to `ready`. */
bool fc_symmetry_take(fc_calls *calls, const fc_plan *plan, struct fc_fabric *fabric,
                      double messages);
void fc_symmetry_readdress(const fc_calls *calls, const fc_lane *lane, fc_ops *ready);

/* thinning.c. fc_thinning_take returns whether the call is to be thinned. fc_thinning_apply then
 * removes from `calls->step` the messages that a rank leaves out. */
int fc_thinning_foresee(const fc_plan *plan, const struct fc_fabric *fabric,
                        const fc_abridging *history, double tolerance);
bool fc_thinning_take(fc_calls *calls, const fc_prepared_call *call, struct fc_fabric *fabric,
                      fc_abridging *history);
void fc_thinning_apply(fc_calls *calls, int rank);
double fc_thinning_audit(const fc_calls *calls, fc_abridging *history, double time_s);

/* steady.c. A lane has just issued `calls->step`. This may move every lane on by many steps. */
void fc_steady_note(fc_calls *calls, uint32_t token, int64_t step, fc_ticks time);
void fc_steady_end_lane(fc_calls *calls, uint32_t token);
void fc_steady_prefetch(const struct fc_steady *steady, uint32_t token);
void fc_steady_free(struct fc_steady *steady);

/* round_load.c. The longest that a link takes for the messages of all the lanes' next steps. */
fc_ticks fc_round_on_busiest_link(const fc_calls *calls);

/* folding.c. Whether a call's channels are copies of one another, as far as its plan shows. */
bool fc_plan_has_copies(const fc_plan *plan);
/* Whether this lane of a member is simulated, and not folded into another. */
bool fc_lane_is_simulated(const fc_program *program, const fc_prepared_call *call, int position,
                          int lane);

/* twins.c. How many channels each of the first ones can stand for, itself included. */
int fc_count_twin_channels(const fc_plan *plan, struct fc_fabric *fabric);
/* Whether its lanes repeat one step often enough for folding to pay. */
bool fc_plan_repeats_rounds(const fc_plan *plan);
