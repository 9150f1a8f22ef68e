/* Takes a rank through the steps of a collective's plan, as models/runtime/collective/lanes.c does,
 * but with SMPI's sends and receives. */
#include "sim/simgrid/platform/collectives.h"

#include <simgrid/actor.h>
#include <simgrid/engine.h>

#include "models/runtime/collective/dry_run.h"

enum { MOST_KEPT_PLANS = 256 };

typedef struct {
    fc_collective_timer timer;
    fc_platform platform; /* as MPI uses it, and without switches that reduce */
    const fc_allocation *allocation;
    fc_messages *messages;
    GHashTable *plans; /* of kept_plan, by the bytes of a plan_key */
    void (*stop)(const GError *error);
} plan_timer;

typedef struct {
    uint64_t communicator, collective, root, bytes;
} plan_key;

/* Counted references, since a plan may leave the cache while ranks are in its call. */
typedef struct {
    fc_plan *plan;
} kept_plan;

static void clear_plan(void *kept)
{
    fc_plan_free(((kept_plan *)kept)->plan);
}

static void release_plan(void *kept)
{
    g_rc_box_release_full(kept, clear_plan);
}

static kept_plan *hold_plan(plan_timer *self, const fc_timed_call *call)
{
    plan_key key = {call->communicator, call->collective, call->root, call->bytes};
    g_autoptr(GBytes) name = g_bytes_new(&key, sizeof key);
    kept_plan *kept = g_hash_table_lookup(self->plans, name);
    if (kept)
        return g_rc_box_acquire(kept);
    if (g_hash_table_size(self->plans) == MOST_KEPT_PLANS)
        g_hash_table_remove_all(self->plans);
    g_auto(fc_diagnostics) diagnostics = {0};
    fc_call_request request = {
        .collective = call->collective, .root = call->root, .bytes = call->bytes};
    kept = g_rc_box_new(kept_plan);
    kept->plan =
        fc_plan_new(&diagnostics, &request, &self->platform, self->allocation->placement->locations,
                    g_memdup2(call->members, call->size * sizeof *call->members), call->size,
                    self->allocation->seed);
    if (!kept->plan)
        self->stop(diagnostics.error);
    g_assert(kept->plan && fc_plan_lanes(kept->plan) == 1 && fc_plan_switches(kept->plan) == 0);
    g_hash_table_insert(self->plans, g_steal_pointer(&name), kept);
    return g_rc_box_acquire(kept);
}

/* SMPI takes the real time since smpi_bench_begin for the rank's computation, and other ranks run
 * during a pause. */
static void pause_for(double seconds)
{
    if (seconds >= FC_LEAST_SLEEP_S)
        sg_actor_sleep_for(seconds);
    smpi_bench_begin();
}

static void work(plan_timer *self, const fc_plan *plan, int rank, double seconds)
{
    pause_for(fc_messages_cpu_s(self->messages, rank, seconds * plan->correction.factor));
}

/* A message of the step, from its sender to its receiver. */
static fc_planned_send describe(const fc_timed_call *call, const fc_plan *plan, const fc_step *step,
                                int index)
{
    const fc_message *message = &step->messages[index];
    int own = call->members[call->position], other = call->members[message->peer];
    bool sends = message->action == FC_SEND;
    return (fc_planned_send){{.rank = sends ? own : other,
                              .peer = sends ? other : own,
                              .bytes = message->bytes,
                              .flags = fc_plan_send_flags(plan),
                              .nic = step->nic},
                             plan->correction.factor};
}

/* An eager message is carried by an empty standard send, and any other by a synchronous send of one
 * byte, which waits for its receive. All the sends are posted first, as in the flow model. */
static void post_step(plan_timer *self, const fc_timed_call *call, const fc_plan *plan,
                      const fc_step *step, MPI_Request *requests)
{
    static char sent, received;
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < step->count; i++) {
            const fc_message *message = &step->messages[i];
            fc_planned_send planned = describe(call, plan, step, i);
            int tag = message->channel << 8 | message->tag;
            bool is_eager = fc_messages_is_eager(self->messages, &planned.send);
            if (pass == 0 && message->action == FC_SEND) {
                fc_messages_plan(self->messages, planned.send.rank, &planned);
                (is_eager ? PMPI_Isend : PMPI_Issend)(&sent, !is_eager, MPI_BYTE, planned.send.peer,
                                                      tag, call->carrier, &requests[i]);
            } else if (pass == 1 && message->action != FC_SEND) {
                PMPI_Irecv(&received, 1, MPI_BYTE, planned.send.rank, tag, call->carrier,
                           &requests[i]);
            }
            smpi_bench_begin();
        }
}

static void run_step(plan_timer *self, const fc_timed_call *call, const fc_plan *plan,
                     const fc_step *step)
{
    int rank = call->members[call->position];
    g_autofree MPI_Request *requests = g_new(MPI_Request, step->count);
    post_step(self, call, plan, step, requests);
    uint64_t unreduced_bytes = 0;
    for (int left = step->count, index = 0; left > 0; left--) {
        PMPI_Waitany(step->count, requests, &index, MPI_STATUS_IGNORE);
        const fc_message *message = &step->messages[index];
        fc_planned_send planned = describe(call, plan, step, index);
        if (message->action != FC_SEND)
            pause_for(fc_messages_planned_receive_s(self->messages, &planned, simgrid_get_clock()));
        unreduced_bytes += message->action > FC_RECV ? message->bytes : 0;
    }
    pause_for(fc_messages_sending_until_s(self->messages, rank) - simgrid_get_clock());
    if (plan->reduction_Bps > 0)
        work(self, plan, rank, (double)unreduced_bytes / plan->reduction_Bps);
}

static void set_free(fc_collective_timer *timer, int rank, bool is_free)
{
    fc_messages_set_free(((plan_timer *)timer)->messages, rank, is_free);
}

static void set_synchronous(fc_collective_timer *timer, int rank)
{
    fc_messages_set_synchronous(((plan_timer *)timer)->messages, rank);
}

static void run(fc_collective_timer *timer, const fc_timed_call *call)
{
    plan_timer *self = (plan_timer *)timer;
    kept_plan *kept = hold_plan(self, call);
    const fc_plan *plan = kept->plan;
    int rank = call->members[call->position];
    work(self, plan, rank, fc_plan_launch_of_s(plan, call->position));
    /* The receives that SMPI sees are empty, so it must charge nothing for them. */
    set_free(timer, rank, true);
    fc_step step = {0};
    for (int64_t number = 0; fc_call_step(&plan->call, call->position, number, &step);
         number = step.next)
        run_step(self, call, plan, &step);
    set_free(timer, rank, false);
    g_free(step.messages);
    release_plan(kept);
}

fc_collective_timer *fc_collective_timer_new(const fc_allocation *allocation, fc_messages *messages,
                                             unsigned by_smpi, void (*stop)(const GError *error))
{
    plan_timer *self = g_new(plan_timer, 1);
    *self = (plan_timer){{by_smpi, set_free, set_synchronous, run},
                         *allocation->platform,
                         allocation,
                         messages,
                         g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                               (GDestroyNotify)g_bytes_unref, release_plan),
                         stop};
    if (self->platform.library.kind == FC_NCCL)
        self->platform.library.kind = FC_MPI;
    self->platform.sharp = self->platform.node.nvls = false;
    return &self->timer;
}

void fc_collective_timer_free(fc_collective_timer *timer)
{
    g_hash_table_unref(((plan_timer *)timer)->plans);
    g_free(timer);
}
