/* The queue of operations that only wait. */
#include "sim/engine/waits.h"

struct fc_waits {
    fc_events ends;
    fc_resources *resources;
};

static void shared_work_ended(void *waits, void *request, fc_ticks time)
{
    fc_waits_add(waits, request, time);
}

fc_waits *fc_waits_new(fc_resources_new *new_resources)
{
    fc_waits *self = g_new0(fc_waits, 1);
    fc_events_init(&self->ends);
    if (new_resources)
        self->resources = new_resources(&(fc_resources_setup){self, shared_work_ended});
    return self;
}

void fc_waits_free(fc_waits *self)
{
    if (self->resources)
        self->resources->free(self->resources);
    fc_events_clear(&self->ends);
    g_free(self);
}

void fc_waits_add(fc_waits *self, fc_request *request, fc_ticks end)
{
    fc_events_add(&self->ends, &request->event, end);
}

void fc_waits_add_shared(fc_waits *self, fc_request *request, int node)
{
    self->resources->use(self->resources, (uint64_t)node << 32 | request->op.peer,
                         request->op.seconds, request);
}

void fc_waits_move_to(fc_waits *self, fc_ticks now)
{
    fc_events_move_to(&self->ends, now);
}

fc_request *fc_waits_take(fc_waits *self)
{
    return (fc_request *)fc_events_take(&self->ends);
}

fc_ticks fc_waits_next_time(const fc_waits *self)
{
    return fc_events_next_time(&self->ends);
}
