/* What the flow and packet networks share: a message becomes one flow for each of its subflows. */
#pragma once

#include "models/runtime/route_cache.h"
#include "sim/network/network.h"

typedef struct {
    fc_subflow first;
    int connections; /* of each stripe */
    /* Each subflow, without a route. Its `owner` is its message, and its `limit_Bps` leaves out its
     * links, so it may be infinite. */
    fc_flow flow;
    double latency_s; /* of the message's link */
} fc_division;

fc_division fc_divide_message(const fc_network_setup *setup, fc_network_message *message);

/* `bottleneck_Bps` is the rate that the flow's route allows. */
typedef void fc_flow_starter(fc_network *network, fc_flow flow, double bottleneck_Bps,
                             fc_ticks now);

/* Starts each flow of a message, with its route in `route`. */
fc_route_extremes fc_start_subflows(const fc_network_setup *setup, const fc_division *division,
                                    fc_route *route, fc_flow_starter *start, fc_network *network,
                                    fc_ticks now);

/* Sets the message's latency on an idle network, and returns how long it would take to leave alone.
 */
fc_time_alone fc_time_message(const fc_network_setup *setup, const fc_division *division,
                              fc_route_extremes extremes);
