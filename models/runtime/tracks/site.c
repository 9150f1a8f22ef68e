/* Prepares the calls of a routine. */
#include "models/runtime/tracks/site.h"

fc_call_site *fc_call_site_new(fc_site_request request, int number)
{
    fc_call_site *self = g_new(fc_call_site, 1);
    *self = (fc_call_site){.request = request,
                           .number = number,
                           .prepared = g_new0(fc_prepared_call *, request.grouping->count)};
    self->request.choices = fc_value_ref(request.choices);
    return self;
}

void fc_call_site_free(void *memory)
{
    fc_call_site *self = memory;
    fc_value_unref((fc_value *)self->request.choices);
    g_free(self->prepared);
    g_free(self);
}

/* Frameworks pad a buffer that is divided, so that the blocks are equal and of whole elements. */
static uint64_t size_on(const fc_collective *collective, uint64_t total_bytes, int ranks)
{
    enum { ELEMENT_BYTES = 2 };
    uint64_t unit = (uint64_t)ranks * ELEMENT_BYTES;
    return collective->size == FC_SIZE_BLOCK ? (total_bytes + unit - 1) / unit * ELEMENT_BYTES
                                             : total_bytes;
}

void fc_call_site_prepare(fc_diagnostics *diagnostics, fc_call_site *self, fc_calls *calls)
{
    const fc_grouping *grouping = self->request.grouping;
    fc_call_request request;
    if (!self->request.collective || !self->tracks ||
        !fc_call_request_read_choices(diagnostics, self->request.choices, &request))
        return;
    const fc_collective *collective = fc_collective_find(self->request.collective);
    request.collective = fc_collective_id_of(collective);
    for (int i = 0; i < grouping->count; i++) {
        const fc_group *group = &grouping->groups[i];
        if (group->size <= 1)
            continue;
        request.bytes = size_on(collective, self->request.bytes, group->size);
        for (int track = 0; track < FC_CALL_STREAMS; track++)
            if (self->tracks & 1U << track)
                self->prepared[i] =
                    fc_calls_prepare(calls, group->communicator, fc_stream_of_track(track),
                                     &request, self->request.over_mpi);
        if (!self->prepared[i])
            return;
        double per_member = fc_prepared_sample(self->prepared[i]).messages / group->size;
        self->messages = MAX(self->messages, per_member * self->uses);
    }
}

int fc_call_site_condensable_nodes(const fc_call_site *self)
{
    int nodes = 0;
    for (int i = 0; i < self->request.grouping->count; i++)
        if (self->prepared[i] && fc_can_condense(self->prepared[i]))
            nodes = MAX(nodes, fc_prepared_plan(self->prepared[i])->nodes);
    return nodes;
}
