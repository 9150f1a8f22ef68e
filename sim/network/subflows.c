/* Divides a message into flows, and finds what limits each besides its links. */
#include "sim/network/subflows.h"

/* What limits each stripe besides its links, or INFINITY. The bandwidth of a size range limits each
 * stripe, and the CPU's copying limits all of them together. */
static double stripe_limit_Bps(const fc_network_message *message, const fc_link_range *costs,
                               double wire_bytes, int stripes)
{
    uint64_t bytes = message->request.op.bytes;
    double limit_Bps = costs->bandwidth_Bps < message->profile->link->bandwidth_Bps
                           ? costs->bandwidth_Bps
                           : INFINITY;
    if (costs->overhead_s_per_byte > 0 && bytes)
        return MIN(limit_Bps, wire_bytes / ((double)bytes * costs->overhead_s_per_byte * stripes));
    return limit_Bps;
}

/* Beyond its first window, a message moves a window for each round trip. Only the distance between
 * two sites is long enough for that to matter. The limit is on the wire's bytes. */
static double window_limit_Bps(const fc_fabric *fabric, const fc_network_message *message,
                               double wire_bytes)
{
    const fc_op *op = &message->request.op;
    double window = message->profile->window_bytes, rest = (double)op->bytes - window;
    if (window == 0 || rest <= 0)
        return INFINITY;
    double latency_s = fc_fabric_site_latency_s(fabric, op->rank, op->peer);
    return latency_s > 0 ? wire_bytes / (rest / window * 2 * latency_s) : INFINITY;
}

fc_division fc_divide_message(const fc_network_setup *setup, fc_network_message *message)
{
    const fc_op *op = &message->request.op;
    fc_link_range costs = fc_profile_costs(message->profile, op->bytes);
    fc_subflow subflow = fc_send_subflow(setup->program, setup->fabric, op, message->profile);
    int connections = fc_send_connections(setup->program, setup->fabric, op, message->profile);
    double wire_bytes = fc_profile_wire_bytes(message->profile, op->bytes);
    double limit_Bps = stripe_limit_Bps(message, &costs, wire_bytes, subflow.stripes);
    limit_Bps =
        MIN(limit_Bps, window_limit_Bps(setup->fabric, message, wire_bytes) / subflow.stripes);
    if (op->correction || setup->program->twins > 1) {
        double factor = fc_send_wire_correction(setup->program, setup->fabric, op);
        wire_bytes *= factor;
        limit_Bps *= factor / fc_corrected(setup->program, op, 1);
    }
    return (fc_division){subflow,
                         connections,
                         {.owner = message,
                          .bytes = wire_bytes / (subflow.stripes * connections),
                          .limit_Bps = limit_Bps / connections},
                         fc_link_latency_s(&costs, op->bytes)};
}

fc_route_extremes fc_start_subflows(const fc_network_setup *setup, const fc_division *division,
                                    fc_route *route, fc_flow_starter *start, fc_network *network,
                                    fc_ticks now)
{
    const fc_network_message *message = division->flow.owner;
    fc_flow flow = division->flow;
    flow.route = route;
    fc_route_extremes extremes = {INFINITY, 0};
    for (fc_subflow subflow = division->first; subflow.stripe < subflow.stripes; subflow.stripe++)
        for (subflow.connection = 0; subflow.connection < division->connections;
             subflow.connection++) {
            if (!fc_network_route(setup, &subflow, message->request.op.bytes, route))
                return extremes;
            double bottleneck_Bps = fc_fabric_bottleneck(setup->fabric, route);
            start(network, flow, bottleneck_Bps, now);
            extremes.narrowest_Bps = MIN(extremes.narrowest_Bps, bottleneck_Bps);
            extremes.delay_s = MAX(extremes.delay_s, route->delay_s);
        }
    return extremes;
}

/* A stripe's connections share its NIC. */
fc_time_alone fc_time_message(const fc_network_setup *setup, const fc_division *division,
                              fc_route_extremes extremes)
{
    const fc_flow *flow = &division->flow;
    fc_network_message *message = flow->owner;
    const fc_op *op = &message->request.op;
    message->latency = op->rank == op->peer
                           ? 0
                           : fc_network_latency(setup, op, division->latency_s, extremes.delay_s);
    double on_link_s = flow->bytes / extremes.narrowest_Bps * division->connections,
           alone_s = on_link_s > 0 ? MAX(on_link_s, flow->bytes / flow->limit_Bps) : 0;
    return (fc_time_alone){fc_to_ticks(alone_s), fc_to_ticks(on_link_s)};
}
