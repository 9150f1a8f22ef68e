/* Starts a program's ranks, posts their operations to the scheduler, and steps through time. */
#include "sim/engine/executor.h"

#include "base/limits.h"

static void start_observer(fc_executor *executor, const fc_executor_setup *setup)
{
    executor->observer =
        fc_observer_new(&(fc_observed_run){.program = executor->program,
                                           .fabric = executor->fabric,
                                           .diagnostics = executor->diagnostics,
                                           .jitter = executor->jitter,
                                           .now = &executor->now,
                                           .rank_end = executor->rank_end,
                                           .notes_offset = executor->scheduler->send_bytes,
                                           .watches = setup->watches,
                                           .trees = setup->trees});
    executor->sends.record_bytes = executor->requests.record_bytes =
        fc_observer_request_bytes(executor->observer);
}

/* A slow rank may start late. Its start may also make other endpoints' operations ready, which are
 * not delayed. */
static void start_rank(fc_executor *executor, int rank)
{
    fc_program *program = executor->program;
    fc_ticks start = executor->jitter && rank < program->ranks
                         ? fc_to_ticks(fc_jitter_start_s(executor->jitter, rank))
                         : 0;
    for (int cpu = 0; start > 0 && cpu < program->cpus; cpu++)
        *fc_executor_cpu(executor, rank, cpu) = start;
    FC_OBSERVE(executor, fc_observe_start, rank, start);
    program->start(program, rank, &executor->ready);
    for (int i = 0; i < executor->ready.count; i++)
        if (executor->ready.items[i].rank == rank)
            executor->ready.items[i].ready = start;
    fc_executor_post_ready(executor);
}

fc_executor *fc_executor_new(const fc_executor_setup *setup, fc_program *program, fc_fabric *fabric,
                             fc_diagnostics *diagnostics)
{
    fc_executor *executor = g_malloc0(setup->scheduler->state_bytes);
    int endpoints = fc_program_endpoints(program);
    executor->scheduler = setup->scheduler;
    executor->model = setup->model;
    executor->program = program;
    executor->fabric = fabric;
    executor->diagnostics = diagnostics;
    executor->jitter =
        fc_jitter_new(fabric->platform, endpoints, program->cpus, fabric->noise_seed);
    executor->sends.record_bytes = setup->scheduler->send_bytes;
    executor->requests.record_bytes = sizeof(fc_request);
    executor->cpu_free = g_new0(fc_ticks, (size_t)endpoints * program->cpus);
    executor->rank_end = g_new0(fc_ticks, endpoints);
    fc_events_init(&executor->events);
    fc_matcher_init(&executor->matcher, endpoints, program->any_source);
    executor->ties = program->block_ranks ? fc_ties_new() : NULL;
    if (setup->watches)
        start_observer(executor, setup);
    setup->scheduler->init(
        executor,
        &(fc_network_setup){
            program, fabric, diagnostics, executor->jitter, .new_solver = setup->new_solver,
            .pauses = executor->observer ? fc_observer_pauses(executor->observer) : NULL,
            .early_end = setup->early_end,
            .has_rounded = program->block_ranks ? &program->may_break_symmetry : NULL});
    if (program->needs_ordered_completions)
        executor->waits =
            fc_waits_new(program->shares_node_resources ? setup->new_resources : NULL);
    if (program->shares_node_resources && !setup->new_resources)
        fc_fail(diagnostics, FC_NOWHERE,
                "a fit cannot share disks or GPUs; fit on runs with synthetic input and a "
                "GPU for each rank");
    for (int rank = 0; rank < endpoints && fc_is_ok(diagnostics); rank++)
        start_rank(executor, rank);
    return executor;
}

void fc_executor_free(fc_executor *executor)
{
    executor->scheduler->clear(executor);
    g_clear_pointer(&executor->waits, fc_waits_free);
    g_clear_pointer(&executor->observer, fc_observer_free);
    g_clear_pointer(&executor->ties, fc_ties_free);
    g_clear_pointer(&executor->jitter, fc_jitter_free);
    fc_events_clear(&executor->events);
    fc_matcher_clear(&executor->matcher);
    fc_pool_clear(&executor->sends);
    fc_pool_clear(&executor->requests);
    g_free(executor->ready.items);
    g_free(executor->cpu_free);
    g_free(executor->rank_end);
    g_free(executor->registered);
    g_free(executor);
}

/* A request for the queue in waits.h. The observer counts its wait from `since`. */
static fc_request *new_wait(fc_executor *executor, const fc_op *op, fc_ticks since)
{
    fc_request *request = fc_pool_take(&executor->requests);
    request->op = *op;
    request->event.order = executor->order++;
    FC_OBSERVE(executor, fc_observe_ready, request, since);
    return request;
}

void fc_executor_defer(fc_executor *executor, const fc_op *op, fc_ticks end)
{
    fc_waits_add(executor->waits, new_wait(executor, op, end), end);
}

/* Starts a pause, or work on a resource that the node's ranks share. */
static void post_wait(fc_executor *executor, const fc_op *op)
{
    static const double LONGEST_SHARED_WORK_S = 9e6;
    g_assert(executor->waits);
    fc_ticks start = MAX(executor->now, op->ready);
    if (op->kind == FC_OP_PAUSE)
        fc_waits_add(executor->waits, new_wait(executor, op, start),
                     start + fc_to_ticks(op->seconds));
    else if (op->seconds > LONGEST_SHARED_WORK_S)
        fc_fail(executor->diagnostics, FC_NOWHERE,
                "work on a disk or a GPU is above the limit of 100 days");
    else
        fc_waits_add_shared(executor->waits, new_wait(executor, op, executor->now),
                            executor->fabric->locations[op->rank].node);
}

static void finish_waits(fc_executor *executor)
{
    fc_waits_move_to(executor->waits, executor->now);
    for (fc_request *request; (request = fc_waits_take(executor->waits));) {
        FC_OBSERVE(executor, fc_observe_waited, request);
        fc_executor_finished(executor, &request->op, executor->now);
        fc_pool_release(&executor->requests, request);
        fc_executor_post_ready(executor);
    }
}

fc_ticks fc_executor_step(fc_executor *executor, fc_ticks now)
{
    if (!fc_is_ok(executor->diagnostics))
        return FC_NEVER;
    g_assert(now >= executor->now);
    executor->now = now;
    fc_events_move_to(&executor->events, now);
    if (!executor->waits)
        return executor->scheduler->run_instant(executor);
    finish_waits(executor);
    fc_ticks next = executor->scheduler->run_instant(executor);
    return MIN(next, fc_waits_next_time(executor->waits));
}

static void count_send(fc_executor *executor, const fc_op *send)
{
    g_assert((unsigned)send->peer < (unsigned)executor->matcher.ranks);
    executor->messages++;
    if (fc_send_crosses_network(executor->fabric, send))
        executor->network_bytes += (double)send->bytes;
    if (send->bytes > FC_MAX_MESSAGE_BYTES)
        fc_fail(executor->diagnostics, FC_NOWHERE,
                "rank %d would send a message above the limit of 2^50 bytes", send->rank);
}

static void post(fc_executor *executor, const fc_op *op)
{
    g_assert(op->cpu < executor->program->cpus);
    if (op->kind == FC_OP_SEND)
        count_send(executor, op);
    executor->unfinished++;
    if (op->kind >= FC_OP_PAUSE) {
        post_wait(executor, op);
        return;
    }
    fc_request *request =
        fc_pool_take(op->kind == FC_OP_SEND ? &executor->sends : &executor->requests);
    request->op = *op;
    FC_OBSERVE(executor, fc_observe_ready, request, MAX(executor->now, op->ready));
    executor->scheduler->post(executor, request);
}

/* Posts them kind by kind, in the order of fc_op_kind. */
void fc_executor_post_ready(fc_executor *executor)
{
    fc_ops *ready = &executor->ready;
    const fc_op *first = ready->items;
    for (int i = 0; ready->count > 2 && fc_executor_outgrows_cache(executor) && i < ready->count;
         i++)
        if (first[i].kind <= FC_OP_RECV)
            fc_matcher_prefetch(&executor->matcher, &first[i]);
    for (int kind = 0, count = ready->count, left = count; left > 0; kind++)
        for (int i = 0; i < count; i++)
            if (first[i].kind == kind) {
                post(executor, &first[i]);
                left--;
            }
    ready->count = 0;
}

fc_ticks *fc_executor_shared_cpu(const fc_executor *executor, int rank, int cpu)
{
    const fc_program *program = executor->program;
    fc_ticks *clock =
        &executor->cpu_free[(size_t)fc_simulated_rank(program, rank) * program->cpus + cpu];
    fc_ties_note_use(executor->ties, clock, executor->now);
    return clock;
}

double fc_executor_registration_s(fc_executor *executor, const fc_op *op,
                                  const fc_connection_profile *profile, uint64_t bytes)
{
    const fc_registration *cost = &profile->registration;
    if ((cost->fixed_s == 0 && cost->s_per_byte == 0) || op->flags & FC_OP_REGISTERED ||
        fc_executor_is_switch(executor, op->rank))
        return 0;
    if (!executor->registered)
        executor->registered = g_new0(uint64_t, executor->program->ranks);
    int messages = cost->cache ? 1 : 1 + profile->further_messages;
    return messages *
           fc_registration_s(
               cost, &executor->registered[fc_simulated_rank(executor->program, op->rank)], bytes);
}

double fc_executor_work_s(fc_executor *executor, const fc_op *op)
{
    if (op->kind == FC_OP_COMPUTE || op->kind == FC_OP_REDUCE)
        return op->seconds;
    g_assert(op->kind == FC_OP_REGISTER);
    const fc_connection_profile *profile = fc_executor_profile(executor, op);
    return fc_profile_is_eager(profile, op->bytes)
               ? 0
               : fc_executor_registration_s(executor, op, profile, op->bytes);
}
