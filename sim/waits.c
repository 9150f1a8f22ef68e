/* Finishes the operations that only wait. */
#include "sim/executor.h"

struct fc_waits {
    fc_executor *executor;
    fc_events events;
    fc_disks *disks;
};

static fc_request *keep(const fc_waits *self, const fc_op *op)
{
    fc_request *request = fc_pool_take(&self->executor->requests);
    request->op = *op;
    request->event.order = self->executor->order++;
    return request;
}

static void read_ended(void *listener, void *request, fc_ticks time)
{
    fc_events_add(&((fc_waits *)listener)->events, &((fc_request *)request)->event, time);
}

fc_waits *fc_waits_new(fc_executor *executor, fc_disks_new *new_disks)
{
    fc_waits *self = g_new0(fc_waits, 1);
    self->executor = executor;
    fc_events_init(&self->events);
    if (executor->program->reads && new_disks)
        self->disks = new_disks(
            &(fc_disks_setup){executor->fabric->platform->node.disk_Bps, self, read_ended});
    else if (executor->program->reads)
        fc_reader_fail(executor->reader, FC_NOWHERE,
                       "a fit cannot read from disks; fit on runs with synthetic input");
    return self;
}

void fc_waits_free(fc_waits *self)
{
    if (self->disks)
        self->disks->free(self->disks);
    fc_events_clear(&self->events);
    g_free(self);
}

void fc_waits_defer(fc_waits *self, const fc_op *op, fc_ticks end)
{
    fc_events_add(&self->events, &keep(self, op)->event, end);
}

void fc_waits_post(fc_waits *self, const fc_op *op)
{
    const fc_executor *executor = self->executor;
    if (op->kind == FC_OP_READ)
        self->disks->read(self->disks, executor->fabric->seats[op->rank].node, op->bytes,
                          keep(self, op));
    else
        fc_waits_defer(self, op, MAX(executor->now, op->ready) + fc_to_ticks(op->seconds));
}

void fc_waits_run(fc_waits *self)
{
    fc_executor *executor = self->executor;
    fc_events_move_to(&self->events, executor->now);
    for (fc_request *request; (request = (fc_request *)fc_events_take(&self->events));) {
        fc_executor_finished(executor, &request->op, executor->now);
        fc_pool_release(&executor->requests, request);
        fc_executor_post_ready(executor);
    }
}

fc_ticks fc_waits_next_time(const fc_waits *self)
{
    return fc_events_next_time(&self->events);
}
