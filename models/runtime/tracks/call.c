/* Plans a routine's calls. */
#include "models/runtime/tracks/call.h"

fc_call_site *fc_call_site_new(fc_site_request request, int number)
{
    fc_call_site *self = g_new(fc_call_site, 1);
    *self = (fc_call_site){.request = request,
                           .number = number,
                           .forms = g_new0(fc_call_form, request.grouping->shapes->len)};
    self->request.choices = fc_value_ref(request.choices);
    return self;
}

void fc_call_site_free(void *memory)
{
    fc_call_site *self = memory;
    for (guint i = 0; i < self->request.grouping->shapes->len; i++) {
        fc_plan_free(self->forms[i].plan);
        g_clear_pointer(&self->forms[i].connections, g_array_unref);
    }
    fc_value_unref((fc_value *)self->request.choices);
    g_free(self->forms);
    g_free(self->series);
    g_free(self);
}

/* Frameworks pad a buffer that is divided, so that the blocks are equal and of whole elements. */
static fc_value *call_keys(const fc_site_request *request, int ranks)
{
    enum { ELEMENT_BYTES = 2 };
    uint64_t bytes = request->bytes, unit = (uint64_t)ranks * ELEMENT_BYTES;
    if (fc_collective_find(request->collective)->size == FC_SIZE_BLOCK)
        bytes = (bytes + unit - 1) / unit * ELEMENT_BYTES;
    fc_value *keys = fc_value_ref(request->choices);
    fc_value_set_text(&keys, "collective", request->collective, FC_NOWHERE);
    fc_value_set_text(&keys, "size", fc_format_exact((double)bytes).text, FC_NOWHERE);
    return keys;
}

void fc_call_site_plan(fc_diagnostics *diagnostics, fc_call_site *self,
                       const fc_environment *environment)
{
    const GPtrArray *shapes = self->request.grouping->shapes;
    self->platform = *environment->platform;
    if (self->request.over_mpi && self->platform.library.kind == FC_NCCL)
        self->platform.library.kind = FC_MPI;
    double most = 0;
    for (guint i = 0;
         self->request.collective && self->uses > 0 && i < shapes->len && fc_is_ok(diagnostics);
         i++) {
        const fc_placement *shape = shapes->pdata[i];
        if (shape->ranks == 1)
            continue;
        g_autoptr(fc_value) keys = call_keys(&self->request, shape->ranks);
        fc_call_form *form = &self->forms[i];
        form->plan = fc_plan_read(diagnostics, keys, &self->platform, shape->locations, NULL,
                                  shape->ranks, environment->seed);
        if (form->plan)
            form->tally = fc_plan_tally(form->plan);
        most = MAX(most, form->tally.messages / shape->ranks);
    }
    self->messages = most * self->uses;
}

/* A link that caches registrations makes the first call dearer than the later ones. */
static bool remembers_calls(const fc_link *link)
{
    return link && link->registration.cache &&
           (link->registration.fixed_s > 0 || link->registration.s_per_byte > 0);
}

/* A replay begins when the last rank enters, so no rank may be able to exit before that. */
static bool can_replay(const fc_call_form *form)
{
    enum { LEAST_MESSAGES_PER_RANK = 8 }; /* below which a replay saves nothing */
    const fc_plan *plan = form->plan;
    return plan &&
           fc_collective_keeps_in_step(&fc_collectives[plan->method.algorithm->collective]) &&
           form->tally.messages >= (double)LEAST_MESSAGES_PER_RANK * plan->call.ranks &&
           (plan->profiles.network.link || !(remembers_calls(plan->platform->link) ||
                                             remembers_calls(plan->platform->node.internal)));
}

int fc_call_site_condense(fc_call_site *self)
{
    int nodes = 0;
    for (guint i = 0; i < self->request.grouping->shapes->len; i++)
        if (can_replay(&self->forms[i])) {
            self->forms[i].connections = fc_plan_connections(self->forms[i].plan);
            nodes = MAX(nodes, self->forms[i].plan->nodes);
        }
    return nodes;
}
