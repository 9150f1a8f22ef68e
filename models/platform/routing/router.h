/* Chooses the path between two ports of the network. Routes are computed on demand, never stored.
 *
 * Static and ECMP routing give one path of real cables. Adaptive routing spreads the traffic over
 * all shortest paths of the pooled graph, in which switches that routes cannot tell apart, such as
 * the spines of a healthy fat tree, are merged into one. */
#pragma once

#include "models/platform/routing/route.h"
#include "models/platform/topology/topology.h"

typedef enum {
    FC_ROUTING_STATIC,
    FC_ROUTING_ECMP,
    FC_ROUTING_ADAPTIVE,
    FC_ROUTING_SPRAY
} fc_routing;
#define FC_ROUTING_NAMES "static ecmp adaptive spray"

/* Whether equivalent switches act as one. Spraying is blind to faults, so it needs the real
 * switches unless those are all alike. */
static inline bool fc_routing_pools(fc_routing routing, const fc_topology *topology)
{
    return routing == FC_ROUTING_ADAPTIVE ||
           (routing == FC_ROUTING_SPRAY && topology->single_pooled_path && !topology->irregular);
}

/* Whether a message is divided among paths that are simulated apart. */
static inline bool fc_routing_divides(fc_routing routing, const fc_topology *topology)
{
    return routing >= FC_ROUTING_ADAPTIVE &&
           !(topology->single_pooled_path && fc_routing_pools(routing, topology));
}

typedef struct fc_router fc_router;

fc_router *fc_router_new(const fc_topology *topology, fc_routing routing);
void fc_router_free(fc_router *router);

/* The graph whose arcs the routes name: under adaptive routing, the pooled one. */
const fc_graph *fc_router_graph(const fc_router *router);

/* How many units make up a whole subflow (see fc_hop); 1 if every route is one path. */
int fc_router_units(const fc_router *router);

/* Whether working cables join the two ports. */
bool fc_router_connects(const fc_router *router, int from_port, int to_port);

/* Appends the arcs between two connected ports, and sets the route's switches and delay.
 * `connection` is a hash that tells this connection from others. */
void fc_router_route(fc_router *router, int from_port, int to_port, uint64_t connection,
                     fc_route *route);

/* The working arcs that lead from switch `at` towards another, `goal`, for a packet that is routed
 * hop by hop. They are valid until the router's next call. */
const int *fc_router_next_arcs(fc_router *router, int at, int goal, int *count);

/* Whether routes depend on the traffic in flight, as a dragonfly's adaptive ones do. */
bool fc_router_follows_demand(const fc_router *router);

/* If they do, count each subflow in (`change` 1) before routing it, and out (-1) when it ends.
 */
void fc_router_count_demand(fc_router *router, int from_port, int to_port, int change);
