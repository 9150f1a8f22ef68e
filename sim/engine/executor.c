/* Runs a program's operations through a link model. */
#include "sim/engine/executor.h"

#include "base/limits.h"

fc_executor *fc_executor_new(const fc_link_model *model, fc_solver_new *new_solver,
                             fc_resources_new *new_resources, fc_program *program,
                             fc_fabric *fabric, int watches, fc_diagnostics *diagnostics)
{
    fc_executor *executor = g_malloc0(model->state_bytes);
    int endpoints = fc_program_endpoints(program);
    executor->model = model;
    executor->program = program;
    executor->fabric = fabric;
    executor->diagnostics = diagnostics;
    executor->jitter =
        fc_jitter_new(fabric->platform, endpoints, program->cpus, fabric->noise_seed);
    executor->sends.record_bytes = model->request_bytes;
    executor->requests.record_bytes = sizeof(fc_request);
    executor->cpu_free = g_new0(fc_ticks, (size_t)endpoints * program->cpus);
    executor->rank_end = g_new0(fc_ticks, endpoints);
    fc_events_init(&executor->events);
    fc_matcher_init(&executor->matcher, endpoints, program->any_source);
    executor->observer = watches ? fc_observer_new(executor, watches) : NULL;
    model->init(executor, new_solver);
    executor->waits =
        program->needs_ordered_completions ? fc_waits_new(executor, new_resources) : NULL;

    for (int rank = 0; rank < endpoints && fc_is_ok(diagnostics); rank++) {
        fc_ticks start = executor->jitter && rank < program->ranks
                             ? fc_to_ticks(fc_jitter_start_s(executor->jitter, rank))
                             : 0;
        for (int cpu = 0; start > 0 && cpu < program->cpus; cpu++)
            *fc_executor_cpu(executor, rank, cpu) = start;
        FC_OBSERVE(executor, fc_observe_start, rank, start);
        program->start(program, rank, &executor->ready);
        for (int i = 0; i < executor->ready.count; i++)
            executor->ready.items[i].ready = start;
        fc_executor_post_ready(executor);
    }
    return executor;
}

void fc_executor_free(fc_executor *executor)
{
    executor->model->clear(executor);
    g_clear_pointer(&executor->waits, fc_waits_free);
    g_clear_pointer(&executor->observer, fc_observer_free);
    g_clear_pointer(&executor->jitter, fc_jitter_free);
    fc_events_clear(&executor->events);
    fc_matcher_clear(&executor->matcher);
    fc_pool_clear(&executor->sends);
    fc_pool_clear(&executor->requests);
    fc_route_clear(&executor->route);
    g_free(executor->ready.items);
    g_free(executor->cpu_free);
    g_free(executor->rank_end);
    g_free(executor->registered);
    g_free(executor);
}

fc_ticks fc_executor_step(void *executor, fc_ticks now)
{
    fc_executor *self = executor;
    if (!fc_is_ok(self->diagnostics))
        return FC_NEVER;
    self->now = now;
    fc_events_move_to(&self->events, now);
    if (!self->waits)
        return self->model->run_instant(self);
    fc_waits_run(self->waits);
    fc_ticks next = self->model->run_instant(self);
    return MIN(next, fc_waits_next_time(self->waits));
}

static void post(fc_executor *executor, const fc_op *op)
{
    if (op->kind == FC_OP_SEND) {
        executor->messages++;
        if (fc_send_crosses_network(executor->fabric, op))
            executor->network_bytes += (double)op->bytes;
        if (op->bytes > FC_MAX_MESSAGE_BYTES)
            fc_fail(executor->diagnostics, FC_NOWHERE,
                    "rank %d would send a message above the limit of 2^50 bytes", op->rank);
    }
    executor->unfinished++;
    if (op->kind >= FC_OP_PAUSE) {
        fc_waits_post(executor->waits, op);
        return;
    }
    fc_request *request =
        fc_pool_take(op->kind == FC_OP_SEND ? &executor->sends : &executor->requests);
    request->op = *op;
    FC_OBSERVE(executor, fc_observe_ready, request, MAX(executor->now, op->ready));
    executor->model->post(executor, request);
}

void fc_executor_post_ready(fc_executor *executor)
{
    fc_ops *ready = &executor->ready;
    for (int kind = 0, left = ready->count; left > 0; kind++)
        for (int i = 0; i < ready->count; i++)
            if (ready->items[i].kind == kind) {
                post(executor, &ready->items[i]);
                left--;
            }
    ready->count = 0;
}

/* The cache remembers the largest buffer that each rank has pinned, and later ones reuse it. */
double fc_executor_registration_s(fc_executor *executor, const fc_op *op,
                                  const fc_connection_profile *profile, uint64_t bytes)
{
    const fc_registration *cost = &profile->registration;
    if ((cost->fixed_s == 0 && cost->s_per_byte == 0) || op->flags & FC_OP_REGISTERED ||
        fc_executor_is_switch(executor, op->rank))
        return 0;
    if (cost->cache) {
        if (!executor->registered)
            executor->registered = g_new0(uint64_t, executor->program->ranks);
        if (bytes <= executor->registered[op->rank])
            return 0;
        executor->registered[op->rank] = bytes;
    }
    return cost->fixed_s + (double)bytes * cost->s_per_byte;
}

double fc_executor_work_s(fc_executor *executor, const fc_op *op)
{
    if (op->kind == FC_OP_COMPUTE || op->kind == FC_OP_REDUCE)
        return op->seconds;
    const fc_connection_profile *profile = fc_executor_profile(executor, op);
    return fc_profile_is_eager(profile, op->bytes)
               ? 0
               : fc_executor_registration_s(executor, op, profile, op->bytes);
}

bool fc_executor_route(fc_executor *executor, const fc_subflow *subflow, uint64_t bytes)
{
    return fc_is_ok(executor->diagnostics) &&
           fc_fabric_route(executor->fabric, subflow, bytes, &executor->route,
                           &executor->diagnostics->error);
}
