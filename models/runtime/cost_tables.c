/* Numbers a program's profiles and corrections. */
#include "models/runtime/cost_tables.h"

enum { MOST_PROFILES = UINT8_MAX };

void fc_cost_tables_expect_profiles(fc_cost_tables *self, fc_program *program)
{
    if (self->profiles)
        return;
    /* It has its full size at once, since the executor points into it while it grows. */
    self->profiles = g_array_sized_new(FALSE, FALSE, sizeof(fc_connection_profiles), MOST_PROFILES);
    program->profiles = (const fc_connection_profiles *)(void *)self->profiles->data;
}

static bool same_profile(const fc_connection_profile *a, const fc_connection_profile *b)
{
    fc_link_range x = fc_profile_costs(a, 0), y = fc_profile_costs(b, 0);
    return a->link == b->link && a->driver == b->driver && a->padding == b->padding &&
           a->pace_s_per_byte == b->pace_s_per_byte && a->slots == b->slots &&
           a->added.large_s_per_byte == b->added.large_s_per_byte && x.latency_s == y.latency_s &&
           x.gap_s == y.gap_s && x.bandwidth_Bps == y.bandwidth_Bps &&
           x.send_overhead_s == y.send_overhead_s && x.overhead_s_per_byte == y.overhead_s_per_byte;
}

uint8_t fc_cost_tables_number_profile(fc_diagnostics *diagnostics, fc_cost_tables *self,
                                      fc_program *program, const fc_connection_profiles *profile)
{
    if (!profile->network.link)
        return 0;
    fc_cost_tables_expect_profiles(self, program);
    for (guint i = 0; i < self->profiles->len; i++) {
        const fc_connection_profiles *known = &program->profiles[i];
        if (same_profile(&known->network, &profile->network) &&
            same_profile(&known->internal, &profile->internal))
            return (uint8_t)(i + 1);
    }
    if (self->profiles->len < MOST_PROFILES)
        return (uint8_t)g_array_append_vals(self->profiles, profile, 1)->len;
    fc_fail(diagnostics, FC_NOWHERE,
            "the calls use more than the limit of 255 kinds of NCCL channel; place the ranks more "
            "evenly");
    return 0;
}

/* A trace may call with more sizes than there are numbers. Once half are taken, a factor therefore
 * shares the number of one within 2% of it, and once all are taken, that of the nearest. */
uint8_t fc_cost_tables_number_correction(fc_cost_tables *self, fc_program *program, double factor)
{
    if (factor == 1)
        return 0;
    if (!self->corrections)
        program->corrections = self->corrections = g_new0(double, FC_MOST_CORRECTIONS + 1);
    int nearest = 0;
    double least = INFINITY;
    for (int i = 1; i <= self->last_correction; i++) {
        double distance = fabs(log(self->corrections[i] / factor));
        nearest = distance < least ? i : nearest;
        least = MIN(least, distance);
    }
    if (self->last_correction == FC_MOST_CORRECTIONS ||
        least <= (self->last_correction > FC_MOST_CORRECTIONS / 2 ? 0.02 : 0))
        return (uint8_t)nearest;
    self->corrections[++self->last_correction] = factor;
    return (uint8_t)self->last_correction;
}

void fc_cost_tables_clear(fc_cost_tables *self)
{
    g_clear_pointer(&self->profiles, g_array_unref);
    g_free(self->corrections);
}
