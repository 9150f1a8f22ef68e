/* Chooses the path between two ports, on demand.
 *
 * A topology's formula gives the next arcs at each switch. Where there is none, or its path meets a
 * failed cable, they come from a search of the graph, so a fault moves only the routes it cuts. */
#include "models/platform/routing/router.h"

#include "base/hash.h"
#include "models/platform/routing/detour.h"
#include "models/platform/routing/paths.h"

/* Divisible by most port counts, so that spraying is usually exactly even. */
enum { SPRAY_UNITS = 240 };

/* The units of a sprayed subflow that have reached the switch `at`. */
typedef struct {
    int at, units;
    int crossed; /* how many arcs */
    double delay_s;
} parcel;

struct fc_router {
    const fc_topology *topology;
    fc_routing routing;
    fc_graph *pooled;
    const fc_graph *graph;
    int units;
    int *island; /* the connected part that each switch is in; NULL when all are connected */
    int *stride; /* of each switch, for static routing */
    fc_paths *paths;
    fc_detours *detours;
    int *choices; /* room for the arcs of one switch */
    int *hop_of;  /* each arc's index in the route being sprayed; stale for other arcs */
};

/* A route that is being found. */
typedef struct {
    int from, to; /* switches */
    int to_port;
    uint64_t connection;
    bool searched; /* by a search of the graph, in place of the topology's formula */
    fc_route *route;
    int first_hop; /* the route's hops before this one are inside the sender's node */
} journey;

/* Writes the arcs that lead from `at` towards `goal` to `router->choices`, and returns their
 * number. */
static int next_arcs(fc_router *router, const journey *trip, int at, int goal)
{
    if (trip->searched)
        return fc_paths_next_arcs(router->paths, at, goal, router->choices);
    return router->topology->kind->next_arcs(router->topology, router->graph, at, goal,
                                             router->routing == FC_ROUTING_STATIC, router->choices);
}

/* Destination-mod-k: each tier reads its own digit of the destination's port number, so the ports
 * of a leaf are reached over different spines, and over different cables of one spine. */
static int static_choice(const fc_router *router, int at, int to_port, int count)
{
    const fc_arc *arcs = router->graph->arcs;
    int parallel = 1;
    while (parallel < count && arcs[router->choices[parallel]].to == arcs[router->choices[0]].to)
        parallel++;
    int digit = to_port / router->stride[at] % count;
    if (parallel == 1 || count % parallel)
        return digit;
    int neighbours = count / parallel;
    return digit % neighbours * parallel + digit / neighbours;
}

static int choose_arc(fc_router *router, const journey *trip, int at)
{
    const fc_topology *topology = router->topology;
    if (router->routing == FC_ROUTING_STATIC && !trip->searched && topology->kind->static_arc)
        return topology->kind->static_arc(topology, at, trip->to_port);
    int count = next_arcs(router, trip, at, trip->to), choice = 0;
    if (count > 1 && router->routing == FC_ROUTING_STATIC)
        choice = static_choice(router, at, trip->to_port, count);
    else if (count > 1)
        choice = (int)((fc_hash(trip->connection, at) >> 32) * count >> 32);
    return router->choices[choice];
}

/* Follows one path; false when it meets a failed cable. */
static bool walk(fc_router *router, const journey *trip)
{
    for (int at = trip->from; at != trip->to; trip->route->switches++) {
        int chosen = choose_arc(router, trip, at);
        const fc_arc *arc = &router->graph->arcs[chosen];
        if (arc->bandwidth_Bps == 0)
            return false;
        fc_route_add(trip->route, chosen, 1);
        trip->route->delay_s += arc->delay_s;
        at = arc->to;
    }
    return true;
}

static void load_arc(fc_router *router, const journey *trip, int arc, int units)
{
    fc_route *route = trip->route;
    int hop = router->hop_of[arc];
    if (hop >= trip->first_hop && hop < route->count && route->hops[hop].link == arc) {
        route->hops[hop].units += units;
        return;
    }
    router->hop_of[arc] = route->count;
    fc_route_add(route, arc, units);
}

/* Merges a parcel with any that is at the same switch. Returns the new count. */
static int join(parcel *parcels, int count, parcel added)
{
    for (int i = 0; i < count; i++)
        if (parcels[i].at == added.at) {
            parcels[i].units += added.units;
            parcels[i].delay_s = MAX(parcels[i].delay_s, added.delay_s);
            return count;
        }
    parcels[count] = added;
    return count + 1;
}

/* Adaptive routing uses an arc by its bandwidth. Spraying uses all that work alike. */
static double weight_of(const fc_router *router, const fc_arc *arc)
{
    return router->routing == FC_ROUTING_SPRAY ? arc->bandwidth_Bps > 0 : arc->bandwidth_Bps;
}

/* Divides a parcel among the next arcs, into `next`. Returns the new count of those, or -1 when
 * every arc has failed. */
static int divide(fc_router *router, const journey *trip, parcel whole, int goal, parcel *next,
                  int next_count)
{
    int count = next_arcs(router, trip, whole.at, goal);
    const fc_arc *arcs = router->graph->arcs;
    double total = 0, passed = 0;
    for (int i = 0; i < count; i++)
        total += weight_of(router, &arcs[router->choices[i]]);
    if (total == 0)
        return -1;
    /* Rounding at a hashed offset favours no arc, and leaves an exact division exact. */
    double offset = ((double)(fc_hash(trip->connection + goal, whole.at) >> 54) + 0.5) / 1024;
    for (int i = 0, dealt = 0; i < count; i++) {
        const fc_arc *arc = &arcs[router->choices[i]];
        passed += weight_of(router, arc);
        int units = (int)(whole.units * (passed / total) + offset) - dealt;
        if (units == 0)
            continue;
        dealt += units;
        load_arc(router, trip, router->choices[i], units);
        if (trip->route->legs)
            g_array_append_vals(trip->route->legs,
                                &(fc_leg){router->choices[i], units, whole.crossed}, 1);
        next_count =
            join(next, next_count,
                 (parcel){arc->to, units, whole.crossed + 1, whole.delay_s + arc->delay_s});
    }
    return next_count;
}

/* Spreads units over all shortest paths, through the switches of `way` first if it has any. */
static bool spray(fc_router *router, const journey *trip, fc_detour way)
{
    parcel waves[2][SPRAY_UNITS];
    waves[0][0] = (parcel){trip->from, way.units, 0, 0};
    for (int count = 1, wave = 0; count > 0; wave++) {
        const parcel *parcels = waves[wave % 2];
        if (parcels[0].at >= way.first && parcels[0].at < way.first + way.switches)
            way.switches = 0;
        int next_count = 0;
        for (int i = 0; i < count && next_count >= 0; i++)
            if (parcels[i].at == trip->to) {
                trip->route->switches = MAX(trip->route->switches, wave + 1);
                trip->route->delay_s = MAX(trip->route->delay_s, parcels[i].delay_s);
            } else {
                next_count = divide(router, trip, parcels[i], way.switches ? way.first : trip->to,
                                    waves[(wave + 1) % 2], next_count);
            }
        if (next_count < 0)
            return false;
        count = next_count;
    }
    return true;
}

/* A detour that meets a failed cable hands its units back to the shortest paths. */
static bool spray_with_detours(fc_router *router, journey *trip)
{
    int direct_units = SPRAY_UNITS, count = 0;
    fc_detour detours[SPRAY_UNITS];
    if (router->detours)
        count = fc_detours_choose(router->detours, trip->from, trip->to, trip->connection,
                                  SPRAY_UNITS, detours);
    bool searched = trip->searched;
    trip->searched = false;
    for (int i = 0; i < count; i++) {
        g_auto(fc_route) trial = {0};
        journey trial_trip = *trip;
        trial_trip.route = &trial;
        trial_trip.first_hop = 0;
        /* With faults, try the detour on a scratch route first, and then repair `hop_of`. */
        if (router->topology->irregular) {
            if (!spray(router, &trial_trip, detours[i]))
                continue;
            for (int hop = trip->first_hop; hop < trip->route->count; hop++)
                router->hop_of[trip->route->hops[hop].link] = hop;
        }
        spray(router, trip, detours[i]);
        direct_units -= detours[i].units;
    }
    trip->searched = searched;
    return direct_units == 0 || spray(router, trip, (fc_detour){.units = direct_units});
}

/* The number that static routes go by. The same port of every leaf has the same low digits, so
 * between sites the leaf is added, or all the rails would meet on a few long cables. */
static int static_address(const fc_topology *topology, int from_port, int to_port)
{
    int site = topology->site_switches;
    bool crosses = site && fc_topology_switch_at(topology, from_port) / site !=
                               fc_topology_switch_at(topology, to_port) / site;
    /* A graph has no leaf size, and GCC 14.2 at -O1 divides before it tests. */
    return crosses ? to_port + to_port / MAX(topology->leaf_size, 1) : to_port;
}

void fc_router_route(fc_router *router, int from_port, int to_port, uint64_t connection,
                     fc_route *route)
{
    journey trip = {fc_topology_switch_at(router->topology, from_port),
                    fc_topology_switch_at(router->topology, to_port),
                    static_address(router->topology, from_port, to_port),
                    connection,
                    !router->topology->kind->next_arcs,
                    route,
                    route->count};
    for (;; trip.searched = true) {
        route->count = trip.first_hop;
        route->switches = 1;
        route->delay_s = 0;
        if (route->legs)
            g_array_set_size(route->legs, 0);
        if (router->units == 1 ? walk(router, &trip) : spray_with_detours(router, &trip))
            return;
        g_assert(!trip.searched);
    }
}

const int *fc_router_next_arcs(fc_router *router, int at, int goal, int *count)
{
    journey trip = {.searched = !router->topology->kind->next_arcs || router->topology->irregular};
    *count = next_arcs(router, &trip, at, goal);
    return router->choices;
}

/* A switch's stride is the place value of the digit that static_choice reads there: the product of
 * the numbers of parents that a switch has at each tier below it. */
static int *find_strides(const fc_topology *topology)
{
    const fc_graph *graph = topology->graph;
    g_autofree int *tier = fc_graph_unreached(graph);
    g_autofree int *queue = g_new(int, graph->switch_count);
    int *stride = g_new(int, graph->switch_count);
    int count = 0;
    for (int i = 0; i < graph->switch_count; i++)
        stride[i] = 1;
    int step = topology->port_switch ? 1 : topology->leaf_size;
    for (int port = 0; port < topology->port_count; port += step)
        if (count == 0 || queue[count - 1] != fc_topology_switch_at(topology, port))
            queue[count++] = fc_topology_switch_at(topology, port);
    count = fc_graph_search(graph, queue, count, tier);
    for (int i = 0; i < count; i++) {
        int at = queue[i], parents = 0;
        const fc_arc *arcs = &graph->arcs[graph->first[at]];
        int arc_count = graph->first[at + 1] - graph->first[at];
        for (int j = 0; j < arc_count; j++)
            parents += tier[arcs[j].to] > tier[at] && (j == 0 || arcs[j].to != arcs[j - 1].to);
        int64_t above = (int64_t)stride[at] * parents;
        for (int j = 0; j < arc_count; j++)
            if (tier[arcs[j].to] > tier[at] && above < topology->port_count)
                stride[arcs[j].to] = MAX(stride[arcs[j].to], (int)above);
    }
    return stride;
}

fc_router *fc_router_new(const fc_topology *topology, fc_routing routing)
{
    fc_router *router = g_new0(fc_router, 1);
    *router =
        (fc_router){.topology = topology, .routing = routing, .graph = topology->graph, .units = 1};
    int switch_count = topology->graph->switch_count;
    if (routing == FC_ROUTING_STATIC)
        router->stride = find_strides(topology);
    if (fc_routing_pools(routing, topology)) {
        g_autofree int *pool_of = g_new(int, switch_count);
        for (int i = 0; i < switch_count; i++)
            pool_of[i] = fc_topology_switch(topology, i)->pool;
        router->graph = router->pooled = fc_graph_pool(topology->graph, pool_of);
    }
    if (fc_routing_divides(routing, topology)) {
        router->units = SPRAY_UNITS;
        router->hop_of = g_new0(int, router->graph->arc_count);
    }
    if (routing == FC_ROUTING_ADAPTIVE && topology->group_size)
        router->detours = fc_detours_new(topology);
    if (topology->irregular || topology->planes > 1)
        router->island = fc_paths_islands(topology->graph);
    router->paths = fc_paths_new(router->graph);
    int most_arcs = 1;
    for (int i = 0; i < switch_count; i++)
        most_arcs = MAX(most_arcs, router->graph->first[i + 1] - router->graph->first[i]);
    router->choices = g_new(int, most_arcs);
    return router;
}

void fc_router_free(fc_router *router)
{
    fc_paths_free(router->paths);
    g_clear_pointer(&router->detours, fc_detours_free);
    fc_graph_free(router->pooled);
    g_free(router->island);
    g_free(router->stride);
    g_free(router->choices);
    g_free(router->hop_of);
    g_free(router);
}

const fc_graph *fc_router_graph(const fc_router *router)
{
    return router->graph;
}

int fc_router_units(const fc_router *router)
{
    return router->units;
}

bool fc_router_connects(const fc_router *router, int from_port, int to_port)
{
    const fc_topology *topology = router->topology;
    return !router->island || (fc_topology_port_Bps(topology, from_port) > 0 &&
                               fc_topology_port_Bps(topology, to_port) > 0 &&
                               router->island[fc_topology_switch_at(topology, from_port)] ==
                                   router->island[fc_topology_switch_at(topology, to_port)]);
}

bool fc_router_follows_demand(const fc_router *router)
{
    return router->detours;
}

void fc_router_count_demand(fc_router *router, int from_port, int to_port, int change)
{
    fc_detours_count(router->detours, fc_topology_switch_at(router->topology, from_port),
                     fc_topology_switch_at(router->topology, to_port), change);
}
