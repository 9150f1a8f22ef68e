/* The links that one transfer occupies. */
#pragma once

#include <glib.h>

/* A transfer that is spread over several paths puts only some of its units on a link. */
typedef struct {
    int link;
    int units;
} fc_hop;

typedef struct {
    fc_hop *hops;
    int count, capacity;
    int switches;   /* crossed on the longest path */
    double delay_s; /* on top of the link's latency: switches, long cables and staging */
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
