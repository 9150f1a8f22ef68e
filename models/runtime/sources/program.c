/* The program of a source: takes each rank through its tasks. It issues computation and messages
 * itself, and hands collectives to ../collective/calls.h. */
#include "base/hash.h"
#include "models/runtime/condensing/condenser.h"
#include "models/runtime/sources/source.h"

/* An operation's token is its task's `id` or, with this bit, the `place` of a blocking task. */
#define BLOCKING UINT32_C(0x80000000)

/* What a rank waits for: one task (a blocking one, or FC_TASK_WAIT), the count of
 * FC_TASK_WAIT_UNTIL, or any task (FC_TASK_WAIT_ANY). It is RUNNING only inside `proceed`. */
typedef enum { RUNNING, AWAITS_TOKEN, AWAITS_COUNT, AWAITS_ANY, ENDED } rank_stage;

typedef struct {
    fc_ticks latest;  /* the latest end of its tasks */
    uint32_t awaited; /* a token, or how many tasks may stay unfinished */
    uint32_t unfinished : 28, stage : 4;
} rank_state;

typedef struct {
    fc_program program;
    fc_diagnostics *diagnostics;
    fc_source *source;
    fc_calls *calls;
    rank_state *ranks;
    /* Of a dynamic source: the place of each unfinished task that is not blocking, by key_of.
     * FC_TASK_WAIT takes a task that is not here to have finished. */
    GHashTable *places;
    uint64_t own_operations; /* those that are unfinished and belong to no call */
    /* A dynamic source cannot be folded, so its large calls are condensed instead. */
    fc_condenser_client condenser_client;
    fc_condenser *condenser;
    fc_condensed_site site;
    fc_uncertain_clock clock; /* one for all ranks */
    fc_abridging *abridging;
} source_program;

static void *key_of(int rank, uint32_t token)
{
    return GSIZE_TO_POINTER((size_t)rank << 32 | token);
}

static guint hash_key(const void *key)
{
    return (guint)fc_hash(0, GPOINTER_TO_SIZE(key));
}

static uint32_t token_of(const fc_task *task)
{
    return task->flags & FC_TASK_BLOCKING ? task->place | BLOCKING : task->id & ~BLOCKING;
}

static void issue_operation(source_program *self, int rank, const fc_task *task,
                            const fc_task_details *details, fc_ticks time, fc_ops *ready)
{
    static const uint8_t kinds[] = {[FC_TASK_COMPUTE] = FC_OP_COMPUTE,
                                    [FC_TASK_SEND] = FC_OP_SEND,
                                    [FC_TASK_RECV] = FC_OP_RECV,
                                    [FC_TASK_REGISTER] = FC_OP_REGISTER};
    fc_op op = {.kind = kinds[task->kind],
                .bytes = task->bytes, /* or seconds */
                .ready = time,
                .rank = rank,
                .token = token_of(task),
                .flags = (task->flags & FC_TASK_SYNCHRONOUS ? FC_OP_SYNCHRONOUS : 0) |
                         (task->flags & FC_TASK_REGISTERED ? FC_OP_REGISTERED : 0) |
                         (task->flags & FC_TASK_NOTIFY_START ? FC_OP_NOTIFY_START : 0),
                .cpu = task->stream};
    if (task->kind != FC_TASK_COMPUTE) {
        const fc_communicator *among = fc_source_communicator(self->source, task->communicator);
        op.peer =
            task->peer == FC_ANY_SOURCE ? task->peer : fc_communicator_rank(among, task->peer);
        op.tag = task->tag;
        op.context = (among->context + details->context) % FC_CONTEXTS;
        op.nic = task->nic;
    }
    self->own_operations++;
    fc_ops_add(ready, op);
}

/* False if the rank has nothing to do in the call. */
static bool enter_call(source_program *self, int rank, const fc_task *task,
                       const fc_task_details *details, fc_ticks time, fc_ops *ready)
{
    fc_communicator *among = fc_source_communicator(self->source, task->communicator);
    fc_call_entry entry = {.communicator = among,
                           .position = fc_communicator_position(among, rank),
                           .stream = task->stream,
                           .token = token_of(task),
                           .prepared = details->prepared};
    if (entry.position < 0) {
        g_autofree char *where = self->source->locate(self->source, rank, task->place);
        fc_fail(self->diagnostics, FC_NOWHERE,
                "%s: rank %d calls a collective of a group that it is not in", where, rank);
        return false;
    }
    if (entry.prepared)
        return fc_calls_enter(self->calls, &entry, time, ready);
    g_autoptr(GBytes) common_blocks =
        task->collective == FC_ALLGATHERV && details->blocks
            ? g_bytes_new(details->blocks, among->size * sizeof *details->blocks)
            : NULL;
    fc_call_request request = {.collective = task->collective,
                               .root = task->peer,
                               .bytes = task->bytes,
                               .blocks = common_blocks,
                               .algorithm = details->algorithm};
    entry.request = &request;
    entry.place = task->place;
    entry.sizes_may_differ = self->source->sizes_may_differ;
    entry.is_uneven = task->flags & FC_TASK_UNEVEN;
    entry.blocks = details->blocks;
    entry.condensed = &self->site;
    return fc_calls_enter(self->calls, &entry, time, ready);
}

static void await(rank_state *state, rank_stage stage, uint32_t awaited)
{
    state->stage = stage;
    state->awaited = awaited;
}

static void start_task(source_program *self, int rank, const fc_task *task,
                       const fc_task_details *details, fc_ticks time, fc_ops *ready)
{
    rank_state *state = &self->ranks[rank];
    uint32_t token = token_of(task);
    if (task->kind != FC_TASK_CALL) {
        issue_operation(self, rank, task, details, time, ready);
    } else if (!enter_call(self, rank, task, details, time, ready)) {
        if (self->source->notify && !(token & BLOCKING))
            self->source->notify(self->source, token, true, time);
        return;
    }
    state->unfinished++;
    if (token & BLOCKING)
        await(state, AWAITS_TOKEN, token);
    else if (self->places)
        g_hash_table_insert(self->places, key_of(rank, token), GUINT_TO_POINTER(task->place));
}

/* Starts the rank's next tasks, until it has to wait. */
static void proceed(source_program *self, int rank, fc_ticks time, fc_ops *ready)
{
    rank_state *state = &self->ranks[rank];
    for (state->stage = RUNNING; state->stage == RUNNING && fc_is_ok(self->diagnostics);) {
        fc_task task;
        fc_task_details details = {0};
        self->source->next(self->source, rank, time + self->program.skipped.time, &task, &details);
        switch ((fc_task_kind)task.kind) {
        case FC_TASK_END:
            state->stage = ENDED;
            break;
        case FC_TASK_NOTHING:
            break;
        case FC_TASK_WAIT:
            g_assert(self->source->is_dynamic);
            if (g_hash_table_contains(self->places, key_of(rank, task.id & ~BLOCKING)))
                await(state, AWAITS_TOKEN, task.id & ~BLOCKING);
            break;
        case FC_TASK_WAIT_UNTIL:
            if (state->unfinished > task.bytes)
                await(state, AWAITS_COUNT, (uint32_t)task.bytes);
            else
                time = MAX(time, state->latest);
            break;
        case FC_TASK_WAIT_ANY:
            state->stage = AWAITS_ANY;
            break;
        default:
            g_assert(task.kind != FC_TASK_BLOCK);
            start_task(self, rank, &task, &details, MAX(time, details.ready), ready);
        }
    }
}

/* A task has ended: its operation has finished, or the rank has left its call (this is the `left`
 * of fc_calls_client). If the rank was waiting for that, it goes on. */
static void finish_task(fc_program *program, int rank, uint32_t token, fc_ticks time, fc_ops *ready)
{
    source_program *self = (source_program *)program;
    rank_state *state = &self->ranks[rank];
    g_assert(state->unfinished > 0 && state->stage != RUNNING);
    state->unfinished--;
    state->latest = MAX(state->latest, time);
    if (!(token & BLOCKING) && self->places)
        g_hash_table_remove(self->places, key_of(rank, token));
    if (!(token & BLOCKING) && self->source->notify)
        self->source->notify(self->source, token, true, time);
    if (state->stage == AWAITS_ANY || (state->stage == AWAITS_TOKEN && state->awaited == token))
        proceed(self, rank, time, ready);
    else if (state->stage == AWAITS_COUNT && state->unfinished <= state->awaited)
        proceed(self, rank, state->latest, ready);
}

/* A slow rank may start late. A dynamic source must not be asked before then, so each of its ranks
 * begins with a computation of no length, which the executor delays until the rank's start. */
static void start(fc_program *program, int rank, fc_ops *ready)
{
    source_program *self = (source_program *)program;
    if (rank >= program->ranks)
        return;
    if (self->source->is_dynamic)
        start_task(self, rank, &(fc_task){.kind = FC_TASK_COMPUTE, .flags = FC_TASK_BLOCKING},
                   &(fc_task_details){0}, 0, ready);
    else
        proceed(self, rank, 0, ready);
}

static void started(fc_program *program, const fc_op *op, fc_ticks time, fc_ops *ready)
{
    source_program *self = (source_program *)program;
    self->source->notify(self->source, op->token, false, time);
    if (self->ranks[op->rank].stage == AWAITS_ANY)
        proceed(self, op->rank, time, ready);
}

static void finished(fc_program *program, const fc_op *op, fc_ticks time, fc_ops *ready)
{
    source_program *self = (source_program *)program;
    if (fc_is_of_call(op)) {
        fc_calls_finished(self->calls, op, time, ready);
        return;
    }
    self->own_operations--;
    finish_task(program, op->rank, op->token, time, ready);
}

static void prefetch(const fc_program *program, int rank, const fc_op *op)
{
    const source_program *self = (const source_program *)program;
    if (op && fc_is_of_call(op)) {
        fc_calls_prefetch_lane(self->calls, op->token);
    } else {
        __builtin_prefetch(&self->ranks[rank]);
        fc_calls_prefetch_rank(self->calls, rank);
    }
}

static bool is_only_in_calls(const fc_program *program)
{
    return ((const source_program *)program)->own_operations == 0;
}

static char *locate_place(const fc_program *program, int rank, uint32_t place)
{
    const fc_source *source = ((const source_program *)program)->source;
    return source->locate(source, rank, place);
}

static char *locate(const fc_program *program, const fc_op *op)
{
    const source_program *self = (const source_program *)program;
    uint32_t token = op->token;
    if (op->rank >= program->ranks)
        return g_strdup("a switch's part in a call");
    bool is_known = !fc_is_of_call(op) || fc_calls_token_of(self->calls, op, &token);
    void *place = GUINT_TO_POINTER(token & ~BLOCKING);
    if (is_known && self->places && !(token & BLOCKING))
        is_known =
            g_hash_table_lookup_extended(self->places, key_of(op->rank, token), NULL, &place);
    return is_known ? locate_place(program, op->rank, GPOINTER_TO_UINT(place))
                    : g_strdup("a collective call");
}

static double progress(const fc_program *program)
{
    const source_program *self = (const source_program *)program;
    return self->source->progress(self->source, fc_calls_progress(self->calls));
}

static void report(const fc_program *program, json_t *result)
{
    const source_program *self = (const source_program *)program;
    fc_calls_check_all_entered(self->calls);
    if (self->source->report)
        self->source->report(self->source, result);
}

/* The ranks of a folded node leave a call together, so in a loop one rank's end starts the others.
 * Otherwise the order of completions no longer matters, since folded channels cannot drift. */
static void fold(fc_program *program, struct fc_fabric *fabric)
{
    const source_program *self = (const source_program *)program;
    fc_calls_fold(self->calls, self->source->only_call, NULL, fabric);
    if (program->copies > 0)
        program->needs_ordered_completions = self->source->repeats_call;
}

static fc_uncertain_clock *clock_of(fc_program *program, int rank G_GNUC_UNUSED,
                                    int stream G_GNUC_UNUSED)
{
    return &((source_program *)program)->clock;
}

static void add_uncertainty(fc_program *program, const fc_op *send G_GNUC_UNUSED,
                            fc_ticks end G_GNUC_UNUSED, fc_ticks uncertainty)
{
    ((source_program *)program)->clock.uncertainty += uncertainty;
}

static void bind(fc_program *program, const fc_simulator *simulator)
{
    source_program *self = (source_program *)program;
    if (program->may_skip && simulator->shares_links)
        self->condenser = fc_condenser_new(self->calls, simulator, self->condenser_client);
}

static fc_causes apportion(const fc_program *program, const fc_op *op)
{
    return fc_is_of_call(op) ? fc_condensed_causes(((const source_program *)program)->calls, op)
                             : fc_causes_only(FC_CAUSE_COMPUTE);
}

static double audit(fc_program *program)
{
    source_program *self = (source_program *)program;
    if (self->source->audit)
        return self->source->audit(self->source);
    if (self->condenser)
        fc_condenser_finish(self->condenser);
    fc_ticks end = 0;
    for (int rank = 0; rank < program->ranks; rank++)
        end = MAX(end, self->ranks[rank].latest);
    if (program->is_abridged)
        return fc_calls_audit_abridging(self->calls, self->abridging, end);
    return self->clock.uncertainty > 0 ? self->clock.uncertainty / end : 0;
}

static void abridge(fc_program *program, struct fc_fabric *fabric)
{
    const source_program *self = (const source_program *)program;
    program->is_abridged =
        fc_calls_abridge(self->calls, self->source->only_call, fabric, self->abridging);
    if (program->is_abridged)
        program->audit = audit;
}

static int foresee_thinning(const fc_program *program, const struct fc_fabric *fabric,
                            double tolerance)
{
    const source_program *self = (const source_program *)program;
    return fc_calls_foresee_thinning(self->source->only_call, fabric, self->abridging, tolerance);
}

static void allow_abridging(source_program *self, const fc_environment *environment)
{
    if (!self->source->only_call || self->source->repeats_call || environment->tolerance == 0)
        return;
    self->abridging = &environment->attempt->abridging;
    self->program.abridge = abridge;
    self->program.foresee_thinning = foresee_thinning;
}

/* A dynamic source's call is condensed only so that its rehearsal can be folded, which is possible
 * only for NCCL's calls between nodes with several GPUs. */
static void allow_condensing(source_program *self, const fc_environment *environment)
{
    const fc_platform *platform = environment->platform;
    const fc_placement *placement = environment->placement;
    self->site = (fc_condensed_site){.key = 1, .only_to_fold = true};
    if (!self->source->is_dynamic || self->source->audit || environment->tolerance == 0 ||
        platform->library.kind != FC_NCCL || platform->primitives.are_used ||
        placement->nodes == 1 || placement->nodes == placement->ranks ||
        !fc_history_allows(environment->attempt, self->site.key))
        return;
    self->condenser_client = (fc_condenser_client){.attempt = environment->attempt,
                                                   .tolerance = environment->tolerance,
                                                   .spans_nodes = true,
                                                   .clock_of = clock_of,
                                                   .sent = add_uncertainty};
    self->program.bind = bind;
    self->program.apportion = apportion;
    self->program.audit = audit;
}

static fc_work estimate(fc_program *program, fc_shortcuts allowed)
{
    fc_source *source = ((source_program *)program)->source;
    allowed.condenses &= program->bind && allowed.skips;
    allowed.condenses_only_to_fold = source->is_dynamic;
    allowed.folds &= program->fold || allowed.condenses;
    return source->estimate(source, allowed);
}

static void free_program(fc_program *program)
{
    source_program *self = (source_program *)program;
    g_clear_pointer(&self->condenser, fc_condenser_free);
    fc_calls_free(self->calls);
    fc_source_free(self->source);
    g_clear_pointer(&self->places, g_hash_table_unref);
    g_free(self->ranks);
    g_free(self);
}

fc_program *fc_source_program(fc_diagnostics *diagnostics, const fc_environment *environment,
                              fc_source *source)
{
    if (!source)
        return NULL;
    source_program *self = g_new(source_program, 1);
    *self =
        (source_program){.program = {.ranks = fc_source_ranks(source),
                                     .nics = MAX(source->nics, 1),
                                     .any_source = source->any_source,
                                     .needs_ordered_completions = source->is_dynamic,
                                     .audit = source->audit ? audit : NULL,
                                     .start = start,
                                     .started = started,
                                     .finished = finished,
                                     .prefetch = prefetch,
                                     .estimate = estimate,
                                     .locate = locate,
                                     .progress = progress,
                                     .report = report,
                                     .free = free_program},
                         .diagnostics = diagnostics,
                         .source = source,
                         .ranks = g_new0(rank_state, fc_source_ranks(source)),
                         .places = source->is_dynamic ? g_hash_table_new(hash_key, NULL) : NULL};
    g_autoptr(fc_program) program = &self->program;
    self->calls =
        fc_calls_new(diagnostics, (fc_calls_client){.program = program,
                                                    .platform = environment->platform,
                                                    .locations = environment->placement->locations,
                                                    .seed = environment->seed,
                                                    .left = finish_task,
                                                    .locate = locate_place,
                                                    .is_only_in_calls = is_only_in_calls});
    if (program->ranks != environment->placement->ranks)
        fc_fail(diagnostics, FC_NOWHERE, "the workload's file changed during the run");
    if (source->prepare && fc_is_ok(diagnostics))
        source->prepare(source, self->calls);
    fc_calls_seal(self->calls, source->cpus);
    program->fold = source->only_call && environment->tolerance > 0 ? fold : NULL;
    /* NCCL's channels share links, where the order of simultaneous events can decide how a call
     * goes. This gives a call the order that it has in a script or a training step. */
    program->needs_ordered_completions |= program->profiles && !source->repeats_call;
    allow_condensing(self, environment);
    allow_abridging(self, environment);
    return fc_is_ok(diagnostics) ? g_steal_pointer(&program) : NULL;
}
