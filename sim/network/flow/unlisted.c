/* Sums the limits of the flows on links that have room for them all. */
#include "sim/network/flow/unlisted.h"

fc_unlisted *fc_unlisted_new(const fc_solver_setup *setup)
{
    fc_unlisted *self = g_new(fc_unlisted, 1);
    *self = (fc_unlisted){setup, g_new0(fc_unlisted_link, setup->link_count), g_ptr_array_new()};
    return self;
}

void fc_unlisted_free(fc_unlisted *self)
{
    g_ptr_array_unref(self->flows);
    g_free(self->links);
    g_free(self);
}

static fc_crossing *first_unlisted(fc_share *flow)
{
    return &flow->crossings[flow->crossing_count];
}

static void unload(fc_unlisted *self, fc_share *flow)
{
    const fc_crossing *first = first_unlisted(flow);
    for (const fc_crossing *crossing = first; crossing < first + flow->unlisted_count; crossing++) {
        fc_unlisted_link *on = &self->links[crossing->link];
        on->load -= flow->limit_Bps * (int)crossing->units;
        on->flows--;
    }
}

bool fc_unlisted_add(fc_unlisted *self, fc_share *flow)
{
    /* This covers the rounding of a capacity, and what the sums gather. */
    static const double NEARLY_FULL = 0.9999;
    bool fits = true;
    fc_crossing *first = first_unlisted(flow);
    for (const fc_crossing *crossing = first; crossing < first + flow->unlisted_count; crossing++) {
        fc_unlisted_link *on = &self->links[crossing->link];
        if (G_UNLIKELY(on->capacity == 0))
            on->capacity = (float)(self->setup->capacity_Bps(self->setup->links, crossing->link) *
                                   self->setup->route_units * NEARLY_FULL);
        on->load += flow->limit_Bps * (int)crossing->units;
        on->flows++;
        fits &= !on->is_listed & (on->load <= on->capacity);
    }
    if (!fits) {
        unload(self, flow);
        return false;
    }
    first->place = self->flows->len;
    g_ptr_array_add(self->flows, flow);
    return true;
}

void fc_unlisted_remove(fc_unlisted *self, fc_share *flow)
{
    guint place = first_unlisted(flow)->place;
    unload(self, flow);
    g_ptr_array_remove_index_fast(self->flows, place);
    if (place < self->flows->len)
        first_unlisted(self->flows->pdata[place])->place = place;
}

bool fc_unlisted_meets(const fc_unlisted *self, const fc_share *flow)
{
    for (int i = 0; self->flows->len && i < flow->crossing_count; i++)
        if (self->links[flow->crossings[i].link].flows)
            return true;
    return false;
}
