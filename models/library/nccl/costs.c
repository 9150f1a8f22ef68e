/* What NCCL's messages cost: the platform's own figures or else the library's estimates, adapted to
 * the platform's hardware. */
#include "models/library/nccl/costs.h"

#include "base/limits.h"
#include "base/names.h"
#include "models/link/measured.h"

void fc_nccl_define_links(fc_terms *terms, fc_link_rates links)
{
    fc_terms_set(terms, "nic", links.nic_Bps / 1e9);
    fc_terms_set(terms, "internal", links.internal_Bps / 1e9);
    fc_terms_set(terms, "nvlink", links.has_nvlink);
}

fc_terms fc_nccl_terms(fc_diagnostics *diagnostics, const fc_plan *plan,
                       const fc_algorithm *algorithm, const char *protocol)
{
    const fc_platform *platform = plan->platform;
    fc_terms terms = {diagnostics,
                      fc_value_get(platform->library.nccl, "terms"),
                      {protocol, algorithm->nccl, fc_collectives[algorithm->collective].name},
                      NULL,
                      0};
    fc_plan_define(plan, &terms);
    fc_nccl_define_links(&terms, fc_link_rates_of(platform));
    fc_terms_set(&terms, "cc", platform->node.device.compute_capability);
    fc_terms_set(&terms, "nics",
                 plan->layout ? fc_layout_heads_on(plan->layout, 0) * plan->layout->nics_per_rank
                              : 1);
    return terms;
}

static const fc_value *given_cost(const fc_terms *terms, const fc_plan *plan, const char *name)
{
    return fc_terms_select(terms, fc_value_get(plan->platform->library.nccl_costs, name));
}

/* The cost that the platform's `nccl` gives. Without one, it is the term of that name in the
 * library's file times `unit`, or 1 if `unit` is 0. */
static double cost(fc_terms *terms, const fc_plan *plan, const char *name, fc_parser *parse,
                   double unit)
{
    const fc_value *given = given_cost(terms, plan, name);
    fc_usage *usage = plan->platform->usage;
    if (given && usage && !g_ptr_array_find(usage->nccl_costs, given, NULL))
        g_ptr_array_add(usage->nccl_costs, (fc_value *)given);
    if (given)
        return fc_read_quantity(terms->diagnostics, given, NULL, parse, 0);
    return unit > 0 ? fc_nccl_term(terms, name) * unit : 1;
}

/* How many channels of a large call would share a NIC or, on one node, a GPU's link, if the wires
 * had these payload rates. */
static double channels_on_link(const fc_terms *terms, const fc_plan *plan, bool networked,
                               double network_Bps, double internal_Bps)
{
    g_auto(fc_terms) other =
        fc_nccl_terms(terms->diagnostics, plan, plan->method.algorithm, plan->protocol);
    fc_terms_set(&other, "nic", network_Bps / 1e9);
    fc_terms_set(&other, "internal", internal_Bps / 1e9);
    fc_terms_set(&other, "N", networked ? MAX(plan->nodes, 2) : 1);
    fc_terms_set(&other, "total", (double)FC_MAX_MESSAGE_BYTES);
    return fc_nccl_term(&other, "channels") / (networked ? fc_nccl_term(&other, "nics") : 1);
}

/* Adapts a channel's fitted rate to a wire other than the one that it was fitted on. If the
 * channels together did not fill that wire, their thread blocks were the limit, and the rate stays.
 * Otherwise their sum scales with the wire, up to what NCCL expects of a thread block. */
static double scale_channel_rate(fc_terms *terms, const fc_plan *plan, bool networked,
                                 double channel_Bps, double efficiency)
{
    const fc_platform *platform = plan->platform;
    const fc_nccl_hardware *fitted = &platform->library.nccl_hardware;
    const fc_link *internal = platform->node.internal ? platform->node.internal : platform->link;
    double network_Bps = fc_link_wire_rate(platform->link),
           internal_Bps = fc_link_wire_rate(internal),
           from_Bps = networked ? fitted->network_Bps : fitted->internal_Bps,
           to_Bps = networked ? network_Bps : internal_Bps;
    if (from_Bps == 0 || from_Bps == to_Bps)
        return channel_Bps;
    double all_Bps = channel_Bps * channels_on_link(terms, plan, networked, fitted->network_Bps,
                                                    fitted->internal_Bps);
    if (all_Bps < FC_FILLS_WIRE * from_Bps * efficiency * fc_nccl_term(terms, "payload_share"))
        return channel_Bps;
    double scaled_Bps = all_Bps * to_Bps / from_Bps /
                        channels_on_link(terms, plan, networked, network_Bps, internal_Bps);
    return MIN(scaled_Bps, MAX(channel_Bps, 1e9 * fc_nccl_term(terms, "channel_bandwidth")));
}

static double read_channel_rate(fc_terms *terms, const fc_plan *plan, bool networked)
{
    networked &= given_cost(terms, plan, "network_channel_bandwidth") != NULL;
    const char *name = networked ? "network_channel_bandwidth" : "channel_bandwidth";
    double channel_Bps = cost(terms, plan, name, fc_parse_bandwidth, 1e9);
    if (!given_cost(terms, plan, name))
        return channel_Bps;
    return scale_channel_rate(terms, plan, networked, channel_Bps,
                              cost(terms, plan,
                                   networked ? "network_efficiency" : "internal_efficiency",
                                   fc_parse_fraction, 0));
}

static fc_nccl_hop read_hop(fc_terms *terms, const fc_plan *plan, bool networked)
{
    fc_nccl_hop hop = {
        cost(terms, plan, networked ? "network_latency" : "internal_latency", fc_parse_time, 1e-6) *
            plan->platform->library.nccl_latency_factor,
        read_channel_rate(terms, plan, networked),
        cost(terms, plan, networked ? "network_efficiency" : "internal_efficiency",
             fc_parse_fraction, 0)};
    if (!(hop.efficiency > 0 && hop.efficiency <= 1))
        fc_fail(terms->diagnostics, plan->platform->library.nccl_costs->at,
                "an efficiency lies above 0%% and up to 100%%");
    return hop;
}

/* What a message pays besides its bytes: the hop's latency, and those costs of the link that the
 * hop does not include (see nccl_hardware.h). */
static fc_link_range message_costs(const fc_platform *platform, fc_nccl_hop hop, bool networked)
{
    const fc_nccl_hardware *included = &platform->library.nccl_hardware;
    const fc_link *internal = platform->node.internal;
    fc_link_range costs = {.latency_s = hop.latency_s};
    if (networked) {
        const fc_link_range *small = &platform->link->ranges[0];
        costs.latency_s += small->latency_s + small->send_overhead_s + small->receive_overhead_s;
        costs.gap_s = platform->link->own.gap_s > included->gap_s ? platform->link->own.gap_s : 0;
    } else if (internal) {
        costs.latency_s =
            MAX(costs.latency_s + (internal->own.latency_s - included->internal_latency_s), 0);
        costs.gap_s = internal->own.gap_s > internal->usual.gap_s ? internal->own.gap_s : 0;
    }
    return costs;
}

/* NCCL adds up data while it moves it, and its costs include that. A GPU that adds more slowly than
 * the costs assume spends the difference on top. Returns the rate of that extra work for one lane,
 * or 0 if there is none. */
static double extra_reduction_Bps(const fc_plan *plan)
{
    double own_Bps = plan->platform->node.work.reduction_Bps,
           included_Bps = plan->platform->library.nccl_hardware.reduction_Bps;
    if (own_Bps == 0 || (included_Bps > 0 && own_Bps >= included_Bps))
        return 0;
    double s_per_byte = 1 / own_Bps - (included_Bps > 0 ? 1 / included_Bps : 0);
    return 1 / (s_per_byte * plan->method.channels * plan->method.slices);
}

static fc_connection_profile profile_of(fc_terms *terms, const fc_plan *plan, bool networked)
{
    const fc_platform *platform = plan->platform;
    const fc_link *base =
        !networked && platform->node.internal ? platform->node.internal : platform->link;
    const fc_link_range *small = &base->ranges[0];
    fc_nccl_hop hop = networked ? plan->between : plan->inside;
    fc_connection_profile profile =
        fc_profile_with_costs(base, FC_BY_NCCL, message_costs(platform, hop, networked));
    profile.padding = 1 / (fc_nccl_term(terms, "payload_share") * hop.efficiency) - 1;
    profile.slots = (int)CLAMP(fc_nccl_term(terms, "slots"), 2, 1024);
    /* Over sockets, the thread that copies the data limits a channel too. */
    double payload_Bps = hop.channel_Bps;
    if (networked && small->overhead_s_per_byte > 0)
        payload_Bps = MIN(payload_Bps, 1 / small->overhead_s_per_byte);
    if (!networked && fc_nccl_term(terms, "cut_through"))
        profile.pace_s_per_byte = 1 / payload_Bps;
    double wire_Bps = payload_Bps * fc_profile_wire_bytes(&profile, 1 << 30) / (1 << 30);
    profile.own_costs.bandwidth_Bps =
        profile.pace_s_per_byte > 0 ? base->bandwidth_Bps : MIN(base->bandwidth_Bps, wire_Bps);
    return profile;
}

void fc_nccl_set_costs(fc_terms *terms, fc_plan *plan)
{
    const fc_platform *platform = plan->platform;
    plan->launch_s = plan->call.ranks > 1 ? cost(terms, plan, "launch", fc_parse_time, 1e-6) *
                                                platform->library.nccl_latency_factor
                                          : 0;
    plan->inside = read_hop(terms, plan, false);
    plan->between = read_hop(terms, plan, true);
    plan->profiles =
        (fc_connection_profiles){profile_of(terms, plan, true), profile_of(terms, plan, false)};
    plan->reduction_Bps = extra_reduction_Bps(plan);
    bool adds = plan->reduction_Bps > 0 &&
                fc_collectives[plan->method.algorithm->collective].before == FC_EVERYONE;
    fc_platform_note_use(platform, FC_USED_NCCL | (adds ? FC_USED_REDUCTION : 0));
}

/* A cost is one figure, or a mapping by algorithm, protocol or collective. */
void fc_nccl_check_costs(fc_diagnostics *diagnostics, const fc_value *map, int depth)
{
    g_autofree char *collectives = fc_collective_names();
    g_autofree char *keys = g_strconcat(
        "ring tree collnet nvls nvls-tree pat p2p ll ll128 simple else ", collectives, NULL);
    for (guint i = 0; map && map->keys && i < fc_value_count(map); i++) {
        if (depth > 0 && *fc_value_key(map, i)->text &&
            fc_name_index(fc_value_key(map, i)->text, keys) < 0)
            fc_fail_unknown(diagnostics, fc_value_key(map, i), "algorithm or protocol", keys);
        if (!fc_name_equal(fc_value_key(map, i)->text, "fitted_on"))
            fc_nccl_check_costs(diagnostics, fc_value_item(map, i), depth + 1);
    }
}
