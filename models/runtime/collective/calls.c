/* Takes ranks into and out of collective instances. */
#include "models/runtime/collective/state.h"

fc_calls *fc_calls_new(fc_diagnostics *diagnostics, fc_calls_client client)
{
    fc_calls *self = g_new(fc_calls, 1);
    *self = (fc_calls){.client = client, .program = client.program, .diagnostics = diagnostics};
    return self;
}

static void free_instance(fc_calls *self, fc_instance *instance)
{
    g_queue_unlink(&self->open, &instance->link);
    for (int i = 0; instance->uneven && i < instance->communicator->size; i++)
        g_free(instance->uneven[i].blocks);
    if (instance->kernel_bank)
        instance->kernel_bank->kernels--;
    g_clear_pointer(&instance->call, fc_prepared_release);
    g_free(instance->uneven);
    g_free(instance->switches);
    g_free(instance->crews);
    g_free(instance->condensed);
    g_free(instance);
}

void fc_calls_free(fc_calls *self)
{
    while (self->open.head)
        free_instance(self, self->open.head->data);
    fc_plans_clear(self);
    fc_resources_clear(self);
    g_clear_pointer(&self->steady, fc_steady_free);
    g_free(self->thinning.places);
    g_free(self->lanes);
    g_free(self->step.messages);
    g_free(self);
}

static void G_GNUC_PRINTF(4, 5)
    fail_at(const fc_calls *self, int rank, uint32_t place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *where = self->client.locate(self->program, rank, place);
    fc_fail(self->diagnostics, FC_NOWHERE, "%s: %s", where, text);
}

/* Plans a request during the run. An error then names the place in the program. */
static fc_prepared_call *plan_entry(fc_calls *self, const fc_call_entry *entry)
{
    int rank = fc_communicator_rank(entry->communicator, entry->position);
    fc_call_request request = *entry->request;
    request.bytes = MAX(request.bytes, entry->is_uneven ? 1 : 0); /* others may send something */
    g_auto(fc_diagnostics) own = {0};
    fc_prepared_call *call = fc_plans_find(self, &own, entry->communicator, &request, false);
    for (guint i = 0; own.warnings && i < own.warnings->len; i++)
        fc_warn(self->diagnostics, FC_NOWHERE, "%s", (char *)own.warnings->pdata[i]);
    if (!call)
        fail_at(self, rank, entry->place, "%s", own.error->message);
    else if (!fc_resources_reserve(self, entry->communicator, entry->stream, call->plan))
        fail_at(self, rank, entry->place, "name %s as the workload's algorithm, or run under NCCL",
                call->plan->method.algorithm->name);
    return call;
}

/* The switches of a call start with it, and wait for their first messages. */
static void start_switches(fc_calls *self, fc_instance *instance, fc_ops *ready)
{
    int size = instance->communicator->size, switches = fc_plan_switches(instance->call->plan);
    for (int position = size; position < size + switches; position++)
        instance->unfinished += fc_lanes_start(self, instance, position, 0, ready);
}

static void queue_kernel(fc_call_queue *queue, fc_instance *instance)
{
    instance->previous_kernel = queue->last_kernel;
    if (queue->last_kernel)
        queue->last_kernel->next_kernel = instance;
    queue->last_kernel = instance;
}

/* NULL after an error. */
static fc_instance *open_instance(fc_calls *self, const fc_call_entry *entry, fc_call_queue *queue,
                                  fc_ops *ready)
{
    fc_prepared_call *call = entry->request ? plan_entry(self, entry) : entry->prepared;
    if (!fc_is_ok(self->diagnostics))
        return NULL;
    int size = entry->communicator->size;
    fc_instance *instance = g_malloc0(sizeof *instance + size * sizeof(fc_member));
    instance->link.data = instance;
    instance->call = call ? g_rc_box_acquire(call) : NULL;
    instance->communicator = entry->communicator;
    instance->serial = queue->first_serial + queue->instances->len;
    instance->stream = (uint8_t)entry->stream;
    instance->unfinished = size;
    g_queue_push_tail_link(&self->open, &instance->link);
    g_ptr_array_add(queue->instances, instance);
    fc_resources_assign(self, instance);
    if (entry->is_uneven && call) {
        g_assert(fc_plan_switches(call->plan) == 0);
        instance->uneven = g_new0(fc_uneven_sends, size);
    }
    instance->may_repeat =
        call && !instance->uneven && call->plan->method.algorithm->collective != FC_BARRIER;
    if (call && call->plan->runs_on_own_stream)
        queue_kernel(queue, instance);
    if (call && entry->condensed && self->condenser && !instance->uneven)
        self->condenser->open(self->condenser, instance, entry->condensed);
    if (call && !instance->condensed)
        start_switches(self, instance, ready);
    return instance;
}

static void close_instance(fc_calls *self, fc_instance *instance)
{
    fc_call_queue *queue = instance->communicator->queues[instance->stream];
    GPtrArray *all = queue->instances;
    g_assert(instance->begun == instance->communicator->size);
    all->pdata[instance->serial - queue->first_serial] = NULL;
    while (queue->oldest < all->len && !all->pdata[queue->oldest])
        queue->oldest++;
    if (2 * queue->oldest >= all->len) {
        g_ptr_array_remove_range(all, 0, queue->oldest);
        queue->first_serial += queue->oldest;
        queue->oldest = 0;
    }
    if (instance->previous_kernel)
        instance->previous_kernel->next_kernel = instance->next_kernel;
    if (instance->next_kernel)
        instance->next_kernel->previous_kernel = instance->previous_kernel;
    if (queue->last_kernel == instance)
        queue->last_kernel = instance->previous_kernel;
    free_instance(self, instance);
}

/* Subtracts from the instance's `unfinished`, and frees the instance when that reaches 0. */
static void count_off(fc_calls *self, fc_instance *instance, int finished)
{
    g_assert(instance->unfinished >= finished);
    instance->unfinished -= finished;
    if (instance->unfinished == 0)
        close_instance(self, instance);
}

static bool sends_no_messages(const fc_instance *instance)
{
    return !instance->call || instance->condensed;
}

/* A call that sends no messages is a pause for each member, from when the last has entered.
 * With `shares_pauses`, consecutive members that leave at the same time share one pause. Its lane's
 * `next_step` says how many they are. */
static void pause_members(fc_calls *self, fc_instance *instance, fc_ticks now, fc_ops *ready)
{
    g_assert(self->program->needs_ordered_completions);
    fc_member *members = instance->members;
    int size = instance->communicator->size;
    if (instance->condensed)
        self->condenser->replay(self->condenser, instance, now);
    for (int i = 0; !instance->condensed && i < size; i++)
        members[i].time = 0;
    for (int first = 0, end = 0; first < size; first = end) {
        end++;
        while (self->client.shares_pauses && end < size && members[end].time == members[first].time)
            end++;
        uint32_t token = fc_lane_take(self, instance, first);
        self->lanes[token].next_step = end - first;
        fc_ops_add(ready, (fc_op){.kind = FC_OP_PAUSE,
                                  .seconds = fc_to_seconds(members[first].time),
                                  .ready = now,
                                  .rank = fc_instance_endpoint(instance, first),
                                  .token = token,
                                  .context = instance->context});
    }
}

/* In a folded program each rank of a node stands for all of them, so they leave together. Their
 * lanes are counted at the first rank of the node or, if that is lower, of its mirror image. */
static fc_member *counting_member(const fc_calls *self, fc_instance *instance, int position)
{
    if (self->program->copies) {
        const fc_layout *layout = instance->call->plan->layout;
        int node = layout->node_of[position];
        position = fc_layout_member(
            layout, self->program->is_mirrored ? MIN(node, layout->nodes - 1 - node) : node, 0);
    }
    return &instance->members[position];
}

/* Starts a member's part of the call at its `time`. False if it has none. */
static bool begin(fc_calls *self, fc_instance *instance, int position, fc_ops *ready)
{
    fc_member *member = &instance->members[position];
    member->stage = FC_MEMBER_RUNNING;
    instance->begun++;
    if (sends_no_messages(instance)) {
        if (instance->condensed)
            self->condenser->begin(self->condenser, instance, position);
        if (instance->begun == instance->communicator->size)
            pause_members(self, instance, member->time, ready);
        return true;
    }
    if (fc_simulated_rank(self->program, position) != position)
        return false;
    int busy = fc_lanes_start(self, instance, position, member->time, ready);
    counting_member(self, instance, position)->busy_lanes += busy;
    return busy > 0 || self->program->copies;
}

/* Takes a member out of the call, begins its next kernel if that is queued, and tells the client.
 * The caller calls count_off only afterwards, so that the instance outlives the client's `left`. */
static void leave(fc_calls *self, fc_instance *instance, int position, fc_ticks time, fc_ops *ready)
{
    fc_member *member = &instance->members[position];
    g_assert(member->stage == FC_MEMBER_RUNNING);
    member->stage = FC_MEMBER_LEFT;
    if (instance->condensed)
        self->condenser->leave(self->condenser, instance, position, time);
    fc_instance *next = instance->next_kernel;
    if (next && next->members[position].stage == FC_MEMBER_QUEUED) {
        fc_ticks start = next->members[position].time = MAX(next->members[position].time, time);
        if (!begin(self, next, position, ready)) {
            leave(self, next, position, start, ready);
            count_off(self, next, 1);
        }
    }
    self->client.left(self->program, fc_instance_endpoint(instance, position), member->token, time,
                      ready);
}

/* For two requests of one collective and size: what else differs, or NULL. */
static const char *other_difference(const fc_call_request *a, const fc_call_request *b)
{
    if (g_strcmp0(a->algorithm ? a->algorithm->text : NULL,
                  b->algorithm ? b->algorithm->text : NULL))
        return "algorithm";
    return fc_call_requests_share_blocks(a, b) ? NULL : "list of sizes";
}

static void check_agreement(const fc_calls *self, fc_instance *instance, const fc_call_entry *entry)
{
    const fc_call_request *own = entry->request;
    int rank = fc_communicator_rank(entry->communicator, entry->position);
    if (instance->entered == 0) {
        instance->first.rank = rank;
        instance->first.root = own->root;
        instance->first.place = entry->place;
        instance->first.bytes = own->bytes;
    }
    fc_collective_id collective = instance->call->request.collective;
    bool is_same_call =
        own->collective == collective && own->root == instance->first.root &&
        (own->bytes == instance->first.bytes || entry->is_uneven || entry->sizes_may_differ);
    const char *difference = is_same_call ? other_difference(own, &instance->call->request) : NULL;
    if (is_same_call && !difference)
        return;
    g_autofree char *other =
        self->client.locate(self->program, instance->first.rank, instance->first.place);
    if (difference)
        fail_at(self, rank, entry->place, "rank %d gives this %s another %s than rank %d does (%s)",
                rank, fc_collectives[collective].name, difference, instance->first.rank, other);
    else
        fail_at(
            self, rank, entry->place,
            "rank %d calls %s of %s with root %d where rank %d calls %s of %s with root %d (%s); "
            "all the ranks of a group make the same collectives in the same order",
            rank, fc_collectives[own->collective].name, fc_format_size(own->bytes).text, own->root,
            instance->first.rank, fc_collectives[collective].name,
            fc_format_size(instance->first.bytes).text, instance->first.root, other);
}

/* A member copies its own block or, if the call is priced, pays the price of its own size. */
static void note_uneven_sends(fc_calls *self, fc_instance *instance, const fc_call_entry *entry)
{
    size_t size = instance->communicator->size;
    uint64_t mean = entry->request->bytes;
    const fc_prepared_call *own =
        instance->call->plan->is_priced ? plan_entry(self, entry) : instance->call;
    if (!own)
        return;
    instance->uneven[entry->position] = (fc_uneven_sends){
        .bytes = mean,
        .blocks = entry->blocks ? g_memdup2(entry->blocks, size * sizeof *entry->blocks) : NULL,
        .launch_s = fc_plan_launch_with_s(
            own->plan, entry->blocks ? entry->blocks[entry->position] : mean, mean * size)};
}

bool fc_calls_enter(fc_calls *self, const fc_call_entry *entry, fc_ticks time, fc_ops *ready)
{
    int position = entry->position;
    g_assert(self->is_sealed && position >= 0 && position < entry->communicator->size);
    fc_call_queue *queue = fc_communicator_queue(entry->communicator, entry->stream);
    uint32_t index = queue->calls_made[position]++ - queue->first_serial;
    fc_instance *instance = index < queue->instances->len
                                ? queue->instances->pdata[index]
                                : open_instance(self, entry, queue, ready);
    if (instance && entry->request)
        check_agreement(self, instance, entry);
    if (!instance || !fc_is_ok(self->diagnostics))
        return false;
    g_assert(entry->request || entry->prepared == instance->call);
    if (instance->uneven && entry->request)
        note_uneven_sends(self, instance, entry);

    fc_member *member = &instance->members[position];
    g_assert(member->stage == FC_MEMBER_ABSENT);
    instance->entered++;
    member->stage = FC_MEMBER_QUEUED;
    member->time = time;
    member->token = entry->token;
    const fc_instance *previous = instance->previous_kernel;
    if ((previous && previous->members[position].stage != FC_MEMBER_LEFT) ||
        begin(self, instance, position, ready))
        return true;
    member->stage = FC_MEMBER_LEFT;
    count_off(self, instance, 1);
    return false;
}

/* A lane has no more steps. If it was its member's last, the member leaves. Returns the number to
 * pass to count_off. */
static int end_lane(fc_calls *self, const fc_lane *lane, fc_ops *ready)
{
    fc_instance *instance = lane->instance;
    int position = lane->position;
    if (position >= instance->communicator->size)
        return 1;
    if (sends_no_messages(instance)) {
        for (int i = 0; i < lane->next_step; i++)
            leave(self, instance, position + i, lane->latest, ready);
        return (int)lane->next_step;
    }
    fc_member *member = counting_member(self, instance, position);
    member->time = MAX(member->time, lane->latest);
    if (--member->busy_lanes > 0)
        return 0;
    if (!self->program->copies) {
        leave(self, instance, position, member->time, ready);
        return 1;
    }
    const fc_layout *layout = instance->call->plan->layout;
    int leaving = layout->most << self->program->is_mirrored, node = layout->node_of[position];
    for (int i = 0; i < leaving; i++)
        leave(self, instance,
              fc_layout_member(layout, i < layout->most ? node : layout->nodes - 1 - node,
                               i % layout->most),
              member->time, ready);
    return leaving;
}

void fc_calls_finished(fc_calls *self, const fc_op *op, fc_ticks time, fc_ops *ready)
{
    fc_lane *lane = &self->lanes[op->token];
    lane->latest = MAX(lane->latest, time);
    if (--lane->unfinished > 0 ||
        (op->kind != FC_OP_PAUSE && fc_lane_advance(self, op, time, ready)))
        return;
    fc_lane ended = *lane;
    fc_lane_release(self, op->token);
    count_off(self, ended.instance, end_lane(self, &ended, ready));
}

void fc_calls_prefetch_lane(const fc_calls *self, uint32_t token)
{
    fc_prefetch_record(&self->lanes[token], sizeof(fc_lane));
    if (self->steady)
        fc_steady_prefetch(self->steady, token);
}

/* In a lone call of MPI, a rank's number is also its position and the index of its lane. */
void fc_calls_prefetch_rank(const fc_calls *self, int rank)
{
    const fc_instance *oldest = self->open.head ? self->open.head->data : NULL;
    if (!oldest || rank >= oldest->communicator->size || (uint32_t)rank >= self->lane_count)
        return;
    fc_prefetch_record(&self->lanes[rank], sizeof(fc_lane));
    __builtin_prefetch(&oldest->members[rank]);
}

bool fc_calls_token_of(const fc_calls *self, const fc_op *op, uint32_t *token)
{
    const fc_lane *lane = &self->lanes[op->token];
    const fc_instance *instance = lane->instance;
    if (!instance || lane->position >= instance->communicator->size ||
        instance->context != op->context || fc_call_tag(instance->serial, op->tag) != op->tag ||
        fc_instance_endpoint(instance, lane->position) != op->rank)
        return false;
    *token = instance->members[lane->position].token;
    return true;
}

void fc_calls_check_all_entered(const fc_calls *self)
{
    for (const GList *link = self->open.head; link && fc_is_ok(self->diagnostics);
         link = link->next) {
        const fc_instance *instance = link->data;
        if (instance->entered < instance->communicator->size)
            fail_at(self, instance->first.rank, instance->first.place,
                    "only %d of the group's %d ranks call this %s", instance->entered,
                    instance->communicator->size,
                    fc_collectives[instance->call->request.collective].name);
    }
}
