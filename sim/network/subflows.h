/* What the flow and packet networks share: a message becomes one flow for each of its subflows. */
#pragma once

#include "sim/network/network.h"

/* Starts a flow, and returns the seconds that it would take alone. Its `owner` is its message, and
 * its `limit_Bps` leaves out its links, so it may be infinite. */
typedef double fc_flow_starter(fc_network *network, fc_flow flow, fc_ticks now);

/* Starts each flow of a message, with its route in `route`, and sets the message's latency on an
 * idle network. Returns how long the message would take to leave alone. */
fc_time_alone fc_start_flows(const fc_network_setup *setup, fc_network_message *message,
                             fc_route *route, fc_flow_starter *start, fc_network *network,
                             fc_ticks now);
