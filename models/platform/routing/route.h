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

enum { FC_MOST_UNITS = 511 }; /* the solver keeps them in nine bits */

/* The hops of a divided route say how much crosses each arc. Its legs also say in which order: the
 * units of a leg with `crossed` n > 0 are among those of the latest legs with n - 1. */
typedef struct {
    int arc, units;
    int crossed; /* how many arcs those units have crossed before */
} fc_leg;

typedef struct {
    GArray *legs; /* of fc_leg; NULL unless the route's owner creates it */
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
    g_clear_pointer(&route->legs, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_route, fc_route_clear)
