/* What a message costs when nothing else is under way. */
#include "sim/simgrid/platform/alone.h"

double fc_lone_correction(const fc_lone_costs *self, const fc_op *send)
{
    const fc_fabric *fabric = self->routes.fabric;
    const fc_platform *platform = fabric->platform;
    bool is_in_node = fc_fabric_distance(fabric, send->rank, send->peer) == FC_SAME_NODE;
    fc_corrected_call pingpong = {.collective = FC_PINGPONG,
                                  .nodes = is_in_node ? 1 : 2,
                                  .ranks = 2,
                                  .library = platform->library.mpi_name,
                                  .device_buffers = platform->node.device_buffers};
    return fc_corrections_find(platform->corrections, pingpong, send->bytes).factor;
}

static double latency_with_noise_s(fc_lone_costs *self, const fc_op *send, double seconds)
{
    if (send->rank == send->peer)
        return 0;
    return self->jitter ? fc_jitter_latency_s(self->jitter, send->rank, 0, seconds) : seconds;
}

double fc_lone_latency_s(fc_lone_costs *self, const fc_op *send)
{
    fc_link_range costs = fc_profile_costs(fc_lone_profile(self, send), send->bytes);
    return latency_with_noise_s(
        self, send, fc_link_latency_s(&costs, send->bytes) + self->routes.route.delay_s);
}

double fc_lone_flow_s(fc_lone_costs *self, const fc_op *send, double correction)
{
    const fc_routes *routes = &self->routes;
    const fc_connection_profile *profile = fc_lone_profile(self, send);
    fc_link_range costs = fc_profile_costs(profile, send->bytes);
    double wire_bytes = fc_profile_wire_bytes(profile, send->bytes);
    int stripes = fc_send_subflow(&routes->program, routes->fabric, send, profile).stripes;
    double copy_s = (double)send->bytes * costs.overhead_s_per_byte;
    double software_s =
        MAX(fc_lone_cpu_s(self, send->rank, copy_s), fc_lone_cpu_s(self, send->peer, copy_s));
    if (costs.bandwidth_Bps < profile->link->bandwidth_Bps)
        software_s = MAX(software_s, wire_bytes / (costs.bandwidth_Bps * stripes));

    /* A correction cannot make the network's wire faster. */
    double wire_s = wire_bytes / fc_routes_bottleneck_Bps(routes);
    bool is_on_network = fc_send_crosses_network(routes->fabric, send);
    return MAX(software_s * correction, wire_s * (is_on_network ? MAX(correction, 1) : correction));
}

/* SimGrid ends a send and its receive together, so under `read` both bear half of the confirmation
 * that only the sender waits for. An advertisement counts half as well: an exchange waits for it,
 * and an answer does not. */
fc_handshake fc_lone_handshake(fc_lone_costs *self, const fc_op *send, double signal_latency_s)
{
    const fc_connection_profile *profile = fc_lone_profile(self, send);
    fc_link_range signal = fc_profile_costs(profile, 0);
    const fc_registration *pinning = &profile->registration;
    double own_overhead_s = fc_profile_costs(profile, send->bytes).send_overhead_s, signals = 0;
    double sender_s = fc_registration_s(pinning, &self->registered_bytes[send->rank], send->bytes);
    double receiver_s =
        fc_registration_s(pinning, &self->registered_bytes[send->peer], send->bytes);
    if (profile->protocol == FC_PROTOCOL_WRITE) {
        signals = 2;
        receiver_s += signal.receive_overhead_s;
        sender_s += signal.send_overhead_s;
    } else if (profile->protocol == FC_PROTOCOL_READ) {
        signals = 2.5;
        receiver_s += signal.receive_overhead_s;
        /* Part of handling the confirmation passes while the peer issues its next send. */
        sender_s += signal.receive_overhead_s - MIN(signal.receive_overhead_s, own_overhead_s) / 2;
    } else if (profile->protocol == FC_PROTOCOL_RECEIVER_WRITE) {
        signals = 0.5;
        receiver_s = 0; /* the two ends register at the same time */
        sender_s += MAX(signal.send_overhead_s - own_overhead_s / 2, 0);
    }
    return (fc_handshake){fc_lone_cpu_s(self, send->rank, sender_s),
                          fc_lone_cpu_s(self, send->peer, receiver_s),
                          signals * latency_with_noise_s(self, send, signal_latency_s)};
}
