/* Takes the ranks of an application through their tasks. */
#include "base/hash.h"
#include "models/runtime/graph/running.h"

fc_communicator *fc_communicator_new(int size, int *members, guint context)
{
    return g_memdup2(&(fc_communicator){size, members, (uint16_t)(context % (1 << 15))},
                     sizeof(fc_communicator));
}

static void free_communicator(void *memory)
{
    g_free(((fc_communicator *)memory)->members);
    g_free(memory);
}

GPtrArray *fc_communicators_new(int ranks)
{
    GPtrArray *communicators = g_ptr_array_new_with_free_func(free_communicator);
    g_ptr_array_add(communicators, fc_communicator_new(ranks, NULL, 0));
    return communicators;
}

void fc_application_fail(fc_application *self, int rank, uint32_t place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *where = self->source->locate(self->source, rank, place);
    fc_fail(self->diagnostics, FC_NOWHERE, "%s: %s", where, text);
}

uint32_t fc_application_slot(fc_application *self, fc_slot slot)
{
    if (!self->free_slot)
        return g_array_append_val(self->slots, slot)->len - 1;
    uint32_t token = self->free_slot - 1;
    self->free_slot = g_array_index(self->slots, fc_slot, token).token;
    g_array_index(self->slots, fc_slot, token) = slot;
    return token;
}

static guint hash_request(const void *request)
{
    return (guint)fc_hash(((const fc_pending *)request)->rank, ((const fc_pending *)request)->id);
}

static gboolean same_request(const void *a, const void *b)
{
    const fc_pending *one = a, *other = b;
    return one->rank == other->rank && one->id == other->id;
}

static void post_message(fc_application *self, fc_pending *request, const fc_task *task)
{
    const fc_communicator *communicator = self->source->communicators->pdata[task->communicator];
    int peer = task->peer == FC_ANY_SOURCE || !communicator->members
                   ? task->peer
                   : communicator->members[task->peer];
    fc_ops_add(self->ready,
               (fc_op){.kind = task->kind == FC_TASK_SEND ? FC_OP_SEND : FC_OP_RECV,
                       .bytes = task->bytes,
                       .ready = self->now,
                       .rank = request->rank,
                       .peer = peer,
                       .tag = task->tag,
                       .context = communicator->context,
                       .flags = task->flags & FC_TASK_SYNCHRONOUS ? FC_OP_SYNCHRONOUS : 0,
                       .token = fc_application_slot(self, (fc_slot){.request = request})});
    request->unfinished = 1;
    if (task->kind == FC_TASK_RECV)
        return;
    self->messages++;
    self->bytes += (double)task->bytes;
    const fc_location *locations = self->environment.placement->locations;
    fc_primitives_check_message(self->diagnostics, &self->environment.platform->primitives,
                                locations[peer].node == locations[request->rank].node, task->bytes,
                                &self->program.extrapolated);
}

static void retire(fc_application *self, fc_pending *request)
{
    g_clear_pointer(&request->blocks, g_free);
    fc_pool_release(&self->request_pool, request);
}

/* A request that is waited for at once needs no place in the table. */
static void post(fc_application *self, int rank, const fc_task *task)
{
    fc_process *process = &self->processes[rank];
    fc_pending *request = fc_pool_take(&self->request_pool);
    *request = (fc_pending){.rank = rank, .id = task->id, .place = task->place};
    (task->kind == FC_TASK_CALL ? fc_calls_enter : post_message)(self, request, task);
    if (request->unfinished == 0) {
        retire(self, request);
        return;
    }
    process->unfinished++;
    if (task->flags & FC_TASK_BLOCKING)
        process->awaited = request;
    else
        g_hash_table_add(self->requests, request);
}

static void proceed(fc_application *self, int rank)
{
    fc_process *process = &self->processes[rank];
    while (!process->awaited && process->unfinished <= process->most &&
           fc_is_ok(self->diagnostics)) {
        fc_task task;
        self->source->next(self->source, rank, &task);
        process->most = INT_MAX;
        double seconds = task.kind == FC_TASK_COMPUTE ? task.seconds * self->compute_scale : 0;
        if (task.kind == FC_TASK_END || seconds > 0)
            process->most = -1;
        if (seconds > 0) {
            process->compute_s += seconds;
            fc_ops_add(self->ready, (fc_op){.kind = FC_OP_COMPUTE,
                                            .seconds = seconds,
                                            .ready = self->now,
                                            .rank = rank,
                                            .token = fc_application_slot(self, (fc_slot){0})});
        } else if (task.kind == FC_TASK_SEND || task.kind == FC_TASK_RECV ||
                   task.kind == FC_TASK_CALL) {
            post(self, rank, &task);
        } else if (task.kind == FC_TASK_WAIT) {
            process->awaited =
                g_hash_table_lookup(self->requests, &(fc_pending){.rank = rank, .id = task.id});
        } else if (task.kind == FC_TASK_WAIT_UNTIL) {
            process->most = (int)task.bytes;
        }
    }
}

/* A rank starts with an empty computation, so that nothing happens before a late one has. */
static void start(fc_program *program, int rank, fc_ops *ready)
{
    if (rank < program->ranks)
        fc_ops_add(ready,
                   (fc_op){.kind = FC_OP_COMPUTE,
                           .rank = rank,
                           .token = fc_application_slot((fc_application *)program, (fc_slot){0})});
}

static void finished(fc_program *program, const fc_op *op, fc_ticks time, fc_ops *ready)
{
    fc_application *self = (fc_application *)program;
    self->now = time;
    self->ready = ready;
    fc_slot slot = g_array_index(self->slots, fc_slot, op->token);
    g_array_index(self->slots, fc_slot, op->token) = (fc_slot){.token = self->free_slot};
    self->free_slot = op->token + 1;
    if (slot.call)
        fc_calls_finished(self, slot, op);
    if (op->rank >= program->ranks || (slot.request && --slot.request->unfinished > 0))
        return;
    fc_process *process = &self->processes[op->rank];
    process->end = time;
    if (slot.request) {
        if (g_hash_table_lookup(self->requests, slot.request) == slot.request)
            g_hash_table_remove(self->requests, slot.request);
        process->awaited = process->awaited == slot.request ? NULL : process->awaited;
        process->unfinished--;
        retire(self, slot.request);
    } else {
        process->most = INT_MAX;
    }
    proceed(self, op->rank);
}

static char *locate(const fc_program *program, const fc_op *op)
{
    const fc_application *self = (const fc_application *)program;
    const fc_pending *request = op->token < self->slots->len
                                    ? g_array_index(self->slots, fc_slot, op->token).request
                                    : NULL;
    return request && request->rank == op->rank
               ? self->source->locate(self->source, op->rank, request->place)
               : g_strdup("a call that has returned");
}

static double progress(const fc_program *program)
{
    const fc_source *source = ((const fc_application *)program)->source;
    return source->progress(source);
}

/* All of a rank's time that is not its own computation counts as inside MPI. */
static void report(const fc_program *program, json_t *result)
{
    fc_application *self = (fc_application *)program;
    const GArray *slow_ranks = self->environment.platform->slow_ranks;
    fc_calls_check(self);
    for (guint i = 0; i < slow_ranks->len; i++) {
        fc_slow_rank slow = g_array_index(slow_ranks, fc_slow_rank, i);
        if (slow.rank < program->ranks)
            self->processes[slow.rank].compute_s =
                self->processes[slow.rank].compute_s * slow.slowdown + slow.delay_s;
    }
    json_t *inside = json_array();
    double compute_s = 0, inside_s = 0;
    for (const fc_process *process = self->processes; process < self->processes + program->ranks;
         process++) {
        double own_s = fc_to_seconds(MAX(process->end - fc_to_ticks(process->compute_s), 0));
        json_array_append_new(inside, json_real(own_s));
        compute_s += (fc_to_seconds(process->end) - own_s) / program->ranks;
        inside_s += own_s / program->ranks;
    }
    json_object_update_new(result, json_pack("{sfsfsososo}", "compute_s", compute_s, "mpi_time_s",
                                             inside_s, "rank_mpi_time_s", inside, "p2p_messages",
                                             fc_json_count(self->messages), "p2p_bytes",
                                             fc_json_count(self->bytes)));
    if (self->source->report)
        self->source->report(self->source, result);
}

static void free_application(fc_program *program)
{
    fc_application *self = (fc_application *)program;
    for (guint i = 0; i < self->slots->len; i++)
        if (g_array_index(self->slots, fc_slot, i).request)
            g_clear_pointer(&g_array_index(self->slots, fc_slot, i).request->blocks, g_free);
    fc_calls_free(self->calls);
    self->source->free(self->source);
    fc_value_unref(self->algorithms);
    g_hash_table_unref(self->requests);
    fc_pool_clear(&self->request_pool);
    g_array_unref(self->slots);
    g_free(self->processes);
    g_free(self);
}

fc_program *fc_application_program(fc_diagnostics *diagnostics, const fc_value *workload,
                                   const fc_environment *environment, fc_source *source)
{
    if (!source)
        return NULL;
    int ranks = environment->placement->ranks;
    fc_application *self = g_new(fc_application, 1);
    *self = (fc_application){.program = {.ranks = ranks,
                                         .cpus = 2,
                                         .nics = 1,
                                         .any_source = source->any_source,
                                         .needs_ordered_completions = true,
                                         .start = start,
                                         .finished = finished,
                                         .locate = locate,
                                         .progress = progress,
                                         .report = report,
                                         .free = free_application},
                             .diagnostics = diagnostics,
                             .source = source,
                             .environment = {.platform = environment->platform,
                                             .placement = environment->placement,
                                             .seed = environment->seed},
                             .algorithms = fc_choice_read(diagnostics, workload),
                             .compute_scale = fc_read_quantity(diagnostics, workload,
                                                               "compute_scale", fc_parse_number, 1),
                             .processes = g_new0(fc_process, ranks),
                             .requests = g_hash_table_new(hash_request, same_request),
                             .request_pool = {.record_bytes = sizeof(fc_pending)},
                             .slots = g_array_new(FALSE, FALSE, sizeof(fc_slot))};
    self->calls = fc_calls_new(self);
    return &self->program;
}
