/* Chooses the path of a transfer between two ports, on demand. */
#pragma once

#include "models/platform/routing/route.h"
#include "models/platform/topology/topology.h"

typedef enum { FC_ROUTING_STATIC, FC_ROUTING_ECMP, FC_ROUTING_ADAPTIVE } fc_routing;
#define FC_ROUTING_NAMES "static ecmp adaptive"

typedef struct fc_router fc_router;

fc_router *fc_router_new(const fc_topology *topology, fc_routing routing);
void fc_router_free(fc_router *router);

/* The graph whose arcs the routes name: under adaptive routing, the pooled one. */
const fc_graph *fc_router_graph(const fc_router *router);

/* The units that make up a whole transfer; 1 unless routes divide. */
int fc_router_units(const fc_router *router);

bool fc_router_connects(const fc_router *router, int from_port, int to_port);

/* Appends the arcs between two connected ports, and sets the route's switches and delay.
 * `connection` is a hash that tells this connection from others. */
void fc_router_route(fc_router *router, int from_port, int to_port, uint64_t connection,
                     fc_route *route);

/* A dragonfly's adaptive routes depend on the transfers under way. Where the first is true, count
 * each one in (`change` 1) before routing it, and out (-1) when it ends. */
bool fc_router_follows_demand(const fc_router *router);
void fc_router_count_demand(fc_router *router, int from_port, int to_port, int change);
