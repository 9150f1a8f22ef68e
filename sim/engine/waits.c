/* Finishes the operations that only wait. */
#include "sim/engine/executor.h"

struct fc_waits {
    fc_executor *executor;
    fc_events events;
    fc_resources *resources;
};

/* The operation only waits from `since` on. */
static fc_request *keep(const fc_waits *self, const fc_op *op, fc_ticks since)
{
    fc_request *request = fc_pool_take(&self->executor->requests);
    request->op = *op;
    request->event.order = self->executor->order++;
    FC_OBSERVE(self->executor, fc_observe_ready, request, since);
    return request;
}

static void use_ended(void *listener, void *request, fc_ticks time)
{
    fc_events_add(&((fc_waits *)listener)->events, &((fc_request *)request)->event, time);
}

fc_waits *fc_waits_new(fc_executor *executor, fc_resources_new *new_resources)
{
    fc_waits *self = g_new0(fc_waits, 1);
    self->executor = executor;
    fc_events_init(&self->events);
    if (executor->program->shares && new_resources)
        self->resources = new_resources(&(fc_resources_setup){self, use_ended});
    else if (executor->program->shares)
        fc_fail(executor->diagnostics, FC_NOWHERE,
                "a fit cannot share disks or GPUs; fit on runs with synthetic input and a "
                "GPU for each rank");
    return self;
}

void fc_waits_free(fc_waits *self)
{
    if (self->resources)
        self->resources->free(self->resources);
    fc_events_clear(&self->events);
    g_free(self);
}

void fc_waits_defer(fc_waits *self, const fc_op *op, fc_ticks end)
{
    fc_events_add(&self->events, &keep(self, op, end)->event, end);
}

void fc_waits_post(fc_waits *self, const fc_op *op)
{
    const fc_executor *executor = self->executor;
    static const double LONGEST_S = 9e6;
    fc_ticks start = MAX(executor->now, op->ready);
    if (op->kind == FC_OP_SHARE && op->seconds > LONGEST_S)
        fc_fail(executor->diagnostics, FC_NOWHERE,
                "work on a disk or a GPU is above the limit of 100 days");
    else if (op->kind == FC_OP_SHARE)
        self->resources->use(self->resources,
                             (uint64_t)executor->fabric->locations[op->rank].node << 32 | op->peer,
                             op->seconds, keep(self, op, executor->now));
    else
        fc_events_add(&self->events, &keep(self, op, start)->event,
                      start + fc_to_ticks(op->seconds));
}

void fc_waits_run(fc_waits *self)
{
    fc_executor *executor = self->executor;
    fc_events_move_to(&self->events, executor->now);
    for (fc_request *request; (request = (fc_request *)fc_events_take(&self->events));) {
        FC_OBSERVE(executor, fc_observe_waited, request);
        fc_executor_finished(executor, &request->op, executor->now);
        fc_pool_release(&executor->requests, request);
        fc_executor_post_ready(executor);
    }
}

fc_ticks fc_waits_next_time(const fc_waits *self)
{
    return fc_events_next_time(&self->events);
}
