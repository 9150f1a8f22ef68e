/* Numbers the profiles of a program. The groups of a call mostly share one. */
#include "models/runtime/profiles.h"

static bool same_profile(const fc_connection_profile *a, const fc_connection_profile *b)
{
    fc_link_range x = fc_profile_costs(a, 0), y = fc_profile_costs(b, 0);
    return a->padding == b->padding && a->pace_s_per_byte == b->pace_s_per_byte &&
           a->slots == b->slots && x.latency_s == y.latency_s && x.gap_s == y.gap_s &&
           x.bandwidth_Bps == y.bandwidth_Bps && x.send_overhead_s == y.send_overhead_s &&
           x.overhead_s_per_byte == y.overhead_s_per_byte;
}

guint fc_profiles_find(GArray *profiles, const fc_connection_profiles *profile)
{
    if (!profile->network.link)
        return 0;
    for (guint i = 0; i < profiles->len; i++) {
        const fc_connection_profiles *known = &g_array_index(profiles, fc_connection_profiles, i);
        if (same_profile(&known->network, &profile->network) &&
            same_profile(&known->internal, &profile->internal))
            return i + 1;
    }
    return g_array_append_vals(profiles, profile, 1)->len;
}
