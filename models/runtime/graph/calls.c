/* Runs the collectives of an application. The nth call of each member of a communicator is one
 * gathering, which is planned when the first of them enters it and has a collective's own program.
 */
#include "models/collective/lua/written.h"
#include "models/runtime/collective/run.h"
#include "models/runtime/graph/running.h"
#include "models/runtime/profiles.h"

/* Plans are kept for calls to come, until they hold this many ranks. */
enum { OF_CALL = 1 << 15, MOST_KEPT_RANKS = 1 << 18, RANKS_OF_A_PLAN = 64, MOST_LANES = 128 };

/* Counted references. */
typedef struct {
    fc_plan *plan;
    fc_location *locations;
    uint8_t profile;
} kept_plan;

typedef struct fc_gathering {
    uint64_t key; /* the communicator, and the call's number in it */
    const fc_communicator *communicator;
    fc_task first_task;
    int first_rank;
    kept_plan *kept;
    fc_program *inner;
    int entered, unfinished;
} gathering;

typedef struct {
    uint32_t calls;
    int position;
} membership;

struct fc_calls {
    GHashTable *gatherings, *plans;
    GPtrArray *rosters; /* for each communicator, a table of memberships by rank */
    size_t kept_ranks;
    bool is_called[FC_COLLECTIVE_COUNT];
    GArray *profiles, *switch_nodes;
    int network_switches;
};

static void clear_plan(void *memory)
{
    fc_plan_free(((kept_plan *)memory)->plan);
    g_free(((kept_plan *)memory)->locations);
}

static void release_plan(void *kept)
{
    g_rc_box_release_full(kept, clear_plan);
}

static void free_gathering(void *memory)
{
    gathering *call = memory;
    g_clear_pointer(&call->inner, fc_program_free);
    release_plan(call->kept);
    g_free(call);
}

static int member_of(const fc_communicator *communicator, int position)
{
    return communicator->members ? communicator->members[position] : position;
}

static void free_roster(void *roster)
{
    if (roster)
        g_hash_table_unref(roster);
}

static membership *membership_of(fc_application *self, uint32_t number, int rank)
{
    GPtrArray *rosters = self->calls->rosters;
    const fc_communicator *communicator = self->source->communicators->pdata[number];
    g_ptr_array_set_size(rosters, (int)MAX(rosters->len, number + 1));
    if (!rosters->pdata[number]) {
        rosters->pdata[number] = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        for (int i = 0; i < communicator->size; i++)
            g_hash_table_insert(rosters->pdata[number], GINT_TO_POINTER(member_of(communicator, i)),
                                g_memdup2(&(membership){0, i}, sizeof(membership)));
    }
    return g_hash_table_lookup(rosters->pdata[number], GINT_TO_POINTER(rank));
}

/* A profile outlives its plan. Calls that run side by side would fill each other's buffers, so they
 * have no limit on those. */
static uint8_t number_profiles(fc_application *self, const fc_plan *plan, bool blocking)
{
    if (!plan->profiles.network.link)
        return 0;
    GArray *profiles = self->calls->profiles;
    fc_connection_profiles copy = plan->profiles;
    copy.network.slots *= blocking;
    copy.internal.slots *= blocking;
    guint known = profiles->len, number = known < UINT8_MAX ? fc_profiles_find(profiles, &copy) : 0;
    if (number == 0)
        fc_fail(self->diagnostics, FC_NOWHERE, FC_TOO_MANY_PROFILES);

    return (uint8_t)number;
}

static kept_plan *plan_call(fc_application *self, int rank, const fc_task *task,
                            const fc_value *algorithm)
{
    const fc_communicator *communicator = self->source->communicators->pdata[task->communicator];
    const fc_collective *collective = &fc_collectives[task->collective];
    g_autoptr(fc_value) keys = NULL;
    fc_value_set_text(&keys, "collective", collective->name, FC_NOWHERE);
    if (collective->size != FC_SIZE_NONE)
        fc_value_set_text(
            &keys, "size",
            fc_format_exact((double)MAX(task->bytes, task->flags & FC_TASK_UNEVEN ? 1 : 0)).text,
            FC_NOWHERE);
    if (collective->rooted)
        fc_value_set_text(&keys, "root", fc_format_exact(task->peer).text, FC_NOWHERE);
    if (fc_is_lua_file(algorithm))
        fc_value_set(&keys, "algorithm", algorithm);
    else if (algorithm)
        fc_value_set_text(&keys, "algorithm", algorithm->text, FC_NOWHERE);
    kept_plan *kept = g_rc_box_new0(kept_plan);
    kept->locations = g_new(fc_location, communicator->size);
    for (int i = 0; i < communicator->size; i++)
        kept->locations[i] = self->environment.placement->locations[member_of(communicator, i)];
    g_auto(fc_diagnostics) own = {0};
    kept->plan = fc_plan_read(&own, keys, self->environment.platform, kept->locations, NULL,
                              communicator->size, self->environment.seed);
    for (guint i = 0; own.warnings && i < own.warnings->len; i++)
        fc_warn(self->diagnostics, FC_NOWHERE, "%s", (char *)own.warnings->pdata[i]);
    if (own.error)
        fc_application_fail(self, rank, task->place, "%s", own.error->message);
    else if ((fc_plan_switches(kept->plan) && !self->program.switches) ||
             fc_plan_lanes(kept->plan) >= self->program.cpus)
        fc_application_fail(self, rank, task->place,
                            "name %s as the workload's algorithm, or run under NCCL",
                            kept->plan->method.algorithm->name);
    else
        kept->profile = number_profiles(self, kept->plan, task->flags & FC_TASK_BLOCKING);
    self->program.extrapolated |= kept->plan && kept->plan->is_extrapolated;
    return kept;
}

/* Libraries send the blocks of an uneven gather or scatter one by one. */
static kept_plan *find_plan(fc_application *self, int rank, const fc_task *task)
{
    struct fc_calls *calls = self->calls;
    g_autoptr(fc_value) linear = task->flags & FC_TASK_UNEVEN &&
                                         fc_collectives[task->collective].rooted &&
                                         !self->environment.platform->primitives.are_used
                                     ? fc_value_scalar("linear", FC_NOWHERE)
                                     : NULL;
    const fc_value *algorithm =
        linear ? linear
        : self->source->algorithm
            ? self->source->algorithm
            : fc_choice_for(self->algorithms, task->collective,
                            self->environment.platform->library.kind == FC_NCCL);
    g_autofree char *name = g_strdup_printf(
        "%u %d %d %d %" G_GUINT64_FORMAT " %s", task->communicator, task->collective, task->peer,
        task->flags, task->bytes, algorithm ? algorithm->text : "");
    calls->is_called[task->collective] = true;
    kept_plan *kept = g_hash_table_lookup(calls->plans, name);
    if (kept)
        return g_rc_box_acquire(kept);
    if (calls->kept_ranks > MOST_KEPT_RANKS + 16 * (size_t)self->program.ranks) {
        g_hash_table_remove_all(calls->plans);
        calls->kept_ranks = 0;
    }
    kept = plan_call(self, rank, task, algorithm);
    calls->kept_ranks += RANKS_OF_A_PLAN + (kept->plan ? kept->plan->call.ranks : 0);
    g_hash_table_insert(calls->plans, g_steal_pointer(&name), kept);
    return g_rc_box_acquire(kept);
}

/* All calls share the switches. */
static int endpoint_of(const fc_application *self, const gathering *call, int position)
{
    int index = position - call->communicator->size;
    if (index < 0)
        return member_of(call->communicator, position);
    int node = fc_plan_switch_node(call->kept->plan, index);
    return self->program.ranks + (node < 0 ? index : self->calls->network_switches + node);
}

/* Translates the operations from `first` on. Without asynchronous progress a rank's CPU runs them.
 */
static void adopt(fc_application *self, gathering *call, fc_pending *request, int first)
{
    bool on_own_cpu = call->kept->profile || self->environment.platform->link->async_progress;
    for (fc_op *op = self->ready->items + first; op < self->ready->items + self->ready->count;
         op++) {
        if (request && request->is_uneven && op->kind == FC_OP_SEND && !call->kept->plan->is_priced)
            op->bytes = request->blocks ? request->blocks[op->peer] : request->bytes;
        op->token = fc_application_slot(self, (fc_slot){request, call, op->token, op->rank});
        op->ready = self->now;
        op->rank = endpoint_of(self, call, op->rank);
        op->peer = endpoint_of(self, call, op->peer);
        op->context = OF_CALL | call->communicator->context;
        op->tag = ((uint32_t)call->key << 8 | op->tag) & INT32_MAX;
        op->cpu += on_own_cpu;
        op->profile = op->profile ? call->kept->profile : 0;
        call->unfinished++;
        if (request)
            request->unfinished++;
    }
}

static void start_inner(fc_application *self, gathering *call, fc_pending *request, int position)
{
    int first = self->ready->count;
    call->inner->start(call->inner, position, self->ready);
    adopt(self, call, request, first);
}

static void close_if_over(fc_application *self, gathering *call)
{
    if (call->unfinished == 0 && call->entered == call->communicator->size)
        g_hash_table_remove(self->calls->gatherings, &call->key);
}

static gathering *open_gathering(fc_application *self, int rank, const fc_task *task, uint64_t key)
{
    gathering *call = g_new(gathering, 1);
    *call = (gathering){key,
                        self->source->communicators->pdata[task->communicator],
                        *task,
                        rank,
                        find_plan(self, rank, task),
                        NULL,
                        0,
                        0};
    g_hash_table_insert(self->calls->gatherings, &call->key, call);
    call->inner =
        fc_is_ok(self->diagnostics) ? fc_plan_program(self->diagnostics, call->kept->plan) : NULL;
    for (int i = 0; call->inner && i < call->inner->switches; i++)
        start_inner(self, call, NULL, call->communicator->size + i);
    return call;
}

static void check_agreement(fc_application *self, const gathering *call, int rank,
                            const fc_task *task)
{
    const fc_task *first = &call->first_task;
    bool same_size = first->bytes == task->bytes || (task->flags & FC_TASK_UNEVEN) ||
                     !self->source->has_exact_sizes;
    if (first->collective == task->collective && first->peer == task->peer && same_size)
        return;
    g_autofree char *other = self->source->locate(self->source, call->first_rank, first->place);
    fc_application_fail(
        self, rank, task->place,
        "rank %d calls %s of %s with root %d where rank %d calls %s of %s with root %d (%s); all "
        "the ranks of a group make the same collectives in the same order",
        rank, fc_collectives[task->collective].name, fc_format_size(task->bytes).text, task->peer,
        call->first_rank, fc_collectives[first->collective].name, fc_format_size(first->bytes).text,
        first->peer, other);
}

void fc_calls_enter(fc_application *self, fc_pending *request, const fc_task *task)
{
    membership *own = membership_of(self, task->communicator, request->rank);
    if (!own) {
        fc_application_fail(self, request->rank, task->place,
                            "rank %d calls a collective of a group that it is not in",
                            request->rank);
        return;
    }
    if (((fc_communicator *)self->source->communicators->pdata[task->communicator])->size == 1)
        return;
    uint64_t key = (uint64_t)task->communicator << 32 | own->calls++;
    gathering *call = g_hash_table_lookup(self->calls->gatherings, &key);
    call = call ? call : open_gathering(self, request->rank, task, key);
    check_agreement(self, call, request->rank, task);
    if (!call->inner || !fc_is_ok(self->diagnostics))
        return;
    request->is_uneven = task->flags & FC_TASK_UNEVEN;
    request->bytes = task->bytes;
    if (request->is_uneven && self->source->blocks)
        request->blocks =
            g_memdup2(self->source->blocks, call->communicator->size * sizeof(uint64_t));
    call->entered++;
    start_inner(self, call, request, own->position);
    close_if_over(self, call);
}

void fc_calls_finished(fc_application *self, fc_slot slot, const fc_op *op)
{
    fc_op own = *op;
    own.token = slot.token;
    own.rank = slot.position;
    own.context = 0;
    int first = self->ready->count;
    slot.call->inner->finished(slot.call->inner, &own, self->now, self->ready);
    adopt(self, slot.call, slot.request, first);
    slot.call->unfinished--;
    close_if_over(self, slot.call);
}

void fc_calls_check(fc_application *self)
{
    fc_choice_warn_if_unused(self, self->calls->is_called);
    const gathering *first = NULL;
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, self->calls->gatherings);
    for (void *call; g_hash_table_iter_next(&entries, NULL, &call);)
        first = first && first->key < ((gathering *)call)->key ? first : call;
    if (first)
        fc_application_fail(self, first->first_rank, first->first_task.place,
                            "only %d of the group's %d ranks call this %s", first->entered,
                            first->communicator->size,
                            fc_collectives[first->first_task.collective].name);
}

static bool is_nccls(const fc_algorithm *algorithm)
{
    return algorithm->nccl;
}

static bool may_have_switches(const fc_algorithm *algorithm)
{
    return algorithm->in_network || algorithm->in_nvswitch || algorithm->by_node;
}

struct fc_calls *fc_calls_new(fc_application *self)
{
    const fc_platform *platform = self->environment.platform;
    struct fc_calls *calls = g_new(struct fc_calls, 1);
    *calls = (struct fc_calls){
        .gatherings = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_gathering),
        .plans = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release_plan),
        .rosters = g_ptr_array_new_with_free_func(free_roster),
        .profiles = g_array_sized_new(FALSE, FALSE, sizeof(fc_connection_profiles), UINT8_MAX),
        .switch_nodes = g_array_new(FALSE, FALSE, sizeof(int))};

    if ((platform->sharp || platform->node.nvls) && fc_choice_may_be(self, may_have_switches)) {
        calls->network_switches = platform->node.ranks;
        for (int i = -calls->network_switches; i < (platform->node.nvls ? platform->nodes : 0); i++)
            g_array_append_vals(calls->switch_nodes, &(int){MAX(i, -1)}, 1);
    }
    self->program.switches = (int)calls->switch_nodes->len;
    self->program.switch_nodes = (const int *)(void *)calls->switch_nodes->data;
    self->program.profiles = (const fc_connection_profiles *)(void *)calls->profiles->data;
    self->program.cpus = 1 + (fc_choice_may_be(self, is_nccls) ? MOST_LANES : 4);
    return calls;
}

void fc_calls_free(struct fc_calls *calls)
{
    g_hash_table_unref(calls->gatherings);
    g_hash_table_unref(calls->plans);
    g_ptr_array_unref(calls->rosters);
    g_array_unref(calls->profiles);
    g_array_unref(calls->switch_nodes);
    g_free(calls);
}
