/* A route: the links that one subflow occupies. A route of one path lists them in order, from the
 * sender to the receiver. */
#pragma once

#include <glib.h>

/* Adaptive routing spreads a subflow over several paths. The subflow is then counted as
 * fc_router_units equal parts, and `units` says how many of those cross this link. */
typedef struct {
    int link;
    int units;
} fc_hop;

typedef struct {
    fc_hop *hops;
    int count, capacity;
    int switches;   /* how many the longest path crosses */
    double delay_s; /* added to the link's latency by switches, long cables and staging */
} fc_route;

static inline void fc_route_add(fc_route *route, int link, int units)
{
    if (route->count == route->capacity) {
        route->capacity = 2 * route->capacity + 16;
        route->hops = g_renew(fc_hop, route->hops, route->capacity);
    }
    route->hops[route->count++] = (fc_hop){link, units};
}

static inline void fc_route_clear(fc_route *route)
{
    g_clear_pointer(&route->hops, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_route, fc_route_clear)
