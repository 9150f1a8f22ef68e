/* The clocks and wire times of the LogGP network, and the two link models that use it. */
#include "sim/network/loggp/loggp.h"

#include "sim/network/link_models.h"

static bool routes_matter(const fc_platform *platform)
{
    const fc_graph *graph = platform->topology->graph;
    bool matter = platform->link->hop_latency_s > 0 || platform->topology->irregular ||
                  platform->topology->site_switches || platform->node.staged;
    for (int i = 0; i < graph->arc_count; i++)
        matter |= graph->arcs[i].delay_s > 0;
    return matter;
}

void fc_loggp_init(fc_loggp *self, const fc_network_setup *setup)
{
    const fc_program *program = setup->program;
    const fc_platform *platform = setup->fabric->platform;
    *self = (fc_loggp){.setup = *setup, .nics = MAX(platform->node.nics, program->nics)};
    self->first_internal_clock = 2 * (size_t)platform->nodes * self->nics;
    size_t internal_clocks = platform->node.internal || program->profiles
                                 ? 2 * (size_t)fc_program_endpoints(program)
                                 : 0;
    self->clocks = g_new0(fc_ticks, self->first_internal_clock + internal_clocks);
    /* A measured price already includes the route. */
    if (!platform->primitives.are_used) {
        self->narrowed = fc_platform_has_narrow_cables(platform);
        self->routed = self->narrowed || routes_matter(platform);
    }
    /* Where no route is looked up, any message may have passed between switches. */
    if (!self->routed && platform->topology->graph->arc_count > 0)
        setup->fabric->uses |= FC_USED_CABLES;
}

void fc_loggp_clear(fc_loggp *self)
{
    g_free(self->clocks);
    fc_route_clear(&self->route);
}

/* No message shares a cable, but none is faster than the narrowest cable of any of its stripes. */
fc_loggp_times fc_loggp_times_of(fc_loggp *self, const fc_op *send,
                                 const fc_connection_profile *profile, const fc_link_range *costs)
{
    const fc_network_setup *setup = &self->setup;
    fc_subflow subflow = fc_send_subflow(setup->program, setup->fabric, send, profile);
    double latency_s = fc_link_latency_s(costs, send->bytes), rate_Bps = costs->bandwidth_Bps;
    bool has_route = self->routed && fc_network_route(setup, &subflow, send->bytes, &self->route);
    if (has_route)
        latency_s += self->route.delay_s;
    double wire_Bps = profile->link->bandwidth_Bps;
    while (has_route && self->narrowed) {
        wire_Bps = MIN(wire_Bps, fc_fabric_narrowest_cable(setup->fabric, &self->route));
        rate_Bps = MIN(rate_Bps, fc_fabric_narrowest_cable(setup->fabric, &self->route));
        has_route = ++subflow.stripe < subflow.stripes &&
                    fc_network_route(setup, &subflow, send->bytes, &self->route);
    }
    /* The engine multiplies these times by the send's correction, which must not beat the wire. */
    if (send->correction)
        rate_Bps = MIN(rate_Bps, wire_Bps * fc_corrected(setup->program, send, 1) /
                                     fc_send_wire_correction(setup->program, setup->fabric, send));
    double charged_bytes = MAX(fc_profile_wire_bytes(profile, send->bytes) - 1, 0);
    double transfer_s = charged_bytes / (rate_Bps * subflow.stripes);
    if (profile->driver != FC_BY_NCCL || rate_Bps >= wire_Bps)
        return (fc_loggp_times){latency_s, transfer_s};
    /* A slow channel delays its own message, and leaves the rest of the link to the others. Where
     * a rank sends to all its peers at once, the turns that they take stand for that delay. */
    double on_wire_s = transfer_s * rate_Bps / wire_Bps;
    return (fc_loggp_times){latency_s + (profile->is_one_of_many ? 0 : transfer_s - on_wire_s),
                            on_wire_s};
}

const fc_link_model fc_loggp_model = {
    .name = "loggp",
    .summary = "LogGOPS, without contention",
    .allows_skipping = true,
    .allows_condensing = true,
};

/* The platform's links and calls carry the measured prices, so the rules are LogGP's. */
const fc_link_model fc_primitives_model = {
    .name = "primitives",
    .summary = "measured curves",
    .uses_primitives = true,
    .allows_skipping = true,
};
