/* Numbers and names the links of a fabric, and routes subflows over them. The router chooses the
 * cables between switches; this file adds the links inside the two nodes. */
#include "models/platform/fabric.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"

/* Links that come in pairs have the outgoing one first. */
enum { OUT, IN };

static int internal_links_per_slot(const fc_node *node)
{
    return !node->internal ? 0 : node->internal_mesh ? node->ranks : 2;
}

/* A ping-pong runs on an idle node. On a full one, the ranks compete for caches and for the NIC's
 * queues, each polls many peers, and the cores run at a lower clock. */
static fc_connection_profiles mpi_profiles_of(const fc_platform *platform, double occupancy)
{
    fc_connection_profiles profiles = fc_platform_mpi_profiles(platform);
    if (platform->primitives.are_used)
        return profiles;
    profiles.network.added.overhead_s = profiles.internal.added.overhead_s =
        occupancy * platform->node.busy_overhead_s;
    if (platform->node.device_buffers)
        profiles.network.buffer_overhead_s = profiles.internal.buffer_overhead_s =
            platform->node.device_overhead_s;
    return profiles;
}

static fc_fabric *new_fabric(const fc_platform *platform, const fc_placement *placement,
                             uint64_t seed, fc_routing routing)
{
    const fc_node *node = &platform->node;
    int slots = fc_platform_ranks(platform);
    fc_fabric *fabric = g_new0(fc_fabric, 1);
    fabric->platform = platform;
    fabric->locations = placement->locations;
    fabric->ranks = placement->ranks;
    double beyond_pair = (double)placement->ranks / MAX(placement->nodes, 1) - 2;
    fabric->occupancy = CLAMP(beyond_pair / MAX(node->ranks - 2, 1), 0, 1);
    fabric->mpi_profiles = mpi_profiles_of(platform, fabric->occupancy);
    fabric->seed = fabric->noise_seed = seed;
    fabric->routing = routing;
    fabric->router = fc_router_new(platform->topology, routing);
    fabric->units = fc_router_units(fabric->router);
    fabric->arcs = fc_router_graph(fabric->router)->arcs;
    fabric->first_port_link = fc_router_graph(fabric->router)->arc_count;
    fabric->first_internal_link = fabric->first_port_link + 2 * platform->topology->port_count;
    fabric->first_pcie_link = fabric->first_internal_link + slots * internal_links_per_slot(node);
    fabric->first_memory_link = fabric->first_pcie_link + (node->pcie ? 2 * slots : 0);
    fabric->first_cache_link =
        fabric->first_memory_link + (node->memory_Bps > 0 ? platform->nodes : 0);
    fabric->first_duplex_link =
        fabric->first_cache_link + (node->cached_Bps > 0 ? platform->nodes : 0);
    fabric->backplane_link = fabric->first_duplex_link +
                             (platform->link->duplex_Bps > 0 ? platform->topology->port_count : 0);
    fabric->link_count = fabric->backplane_link + (platform->topology->backplane_Bps > 0);
    /* GPUs copy to each other directly, past the host's memory. */
    fabric->internal_uses_memory = node->internal && !fc_link_joins_gpus(node->internal);
    return fabric;
}

fc_fabric *fc_fabric_new(const fc_platform *platform, const fc_placement *placement, uint64_t seed)
{
    return new_fabric(platform, placement, seed, platform->routing);
}

fc_fabric *fc_fabric_new_unpooled(const fc_platform *platform, const fc_placement *placement,
                                  uint64_t seed)
{
    return new_fabric(platform, placement, seed,
                      platform->routing >= FC_ROUTING_ADAPTIVE ? FC_ROUTING_ECMP
                                                               : platform->routing);
}

void fc_fabric_add_switches(fc_fabric *fabric, const int *nodes, int count)
{
    if (count == 0)
        return;
    fabric->own_locations = g_new(fc_location, fabric->ranks + count);
    memcpy(fabric->own_locations, fabric->locations, fabric->ranks * sizeof(fc_location));
    for (int i = 0; i < count; i++)
        fabric->own_locations[fabric->ranks + i] = (fc_location){nodes[i], 0};
    fabric->locations = fabric->own_locations;
    /* A reduction crosses as many switches as a message from the first rank to the last. */
    g_auto(fc_route) longest = {0};
    fc_subflow across = {.to = fabric->ranks - 1, .stripes = 1};
    if (fc_fabric_route(fabric, &across, 0, &longest, NULL))
        fabric->aggregation_s = longest.delay_s;
}

void fc_fabric_free(fc_fabric *fabric)
{
    g_free(fabric->own_locations);
    g_free(fabric->stand_ins);
    fc_router_free(fabric->router);
    g_free(fabric);
}

static int slot_number(const fc_fabric *fabric, fc_location location)
{
    return location.node * fabric->platform->node.ranks + location.slot;
}

/* The slot whose NIC a subflow uses at the end where `rank` is. That is the rank's own, unless the
 * subflow is relayed to the slot on the receiver's rail. A GPU must relay to reach another plane.
 */
static inline fc_location nic_owner(const fc_fabric *fabric, int rank, const fc_subflow *subflow)
{
    const fc_node *node = &fabric->platform->node;
    fc_location location = fabric->locations[rank];
    int planes = fabric->platform->topology->planes;
    if ((!subflow->relayed && (planes == 1 || !node->device_buffers)) ||
        subflow->to >= fabric->ranks)
        return location;
    int receiver = fabric->locations[subflow->to].slot,
        apart = node->nic_of_slot[location.slot] - node->nic_of_slot[receiver];
    if (subflow->relayed ? apart != 0 : apart % planes != 0 && subflow->stripes < node->nics)
        location.slot = receiver;
    return location;
}

/* `skipped` is the number of NICs that have been tried and cannot reach the other end. */
static inline int port_of(const fc_fabric *fabric, int rank, const fc_subflow *subflow, int skipped)
{
    const fc_node *node = &fabric->platform->node;
    /* A switch that reduces has no port, so it borrows that of the rank at the other end. */
    fc_location location =
        nic_owner(fabric, rank < fabric->ranks ? rank : MIN(subflow->from, subflow->to), subflow);
    int nic = 0;
    if (node->nics > 1) {
        /* Striped over every NIC, a stripe keeps to one rail. */
        int own = subflow->stripes == node->nics ? 0 : node->nic_of_slot[location.slot];
        nic = (own + subflow->nic + subflow->stripe + skipped) % node->nics;
    }
    return fc_topology_port(fabric->platform->topology, location.node, nic);
}

static char *describe_end(const fc_fabric *fabric, int rank, int port)
{
    if (rank >= fabric->ranks)
        return g_strdup("the switches that reduce");
    const fc_topology *topology = fabric->platform->topology;
    g_autofree char *node = fc_topology_node_name(topology, fabric->locations[rank].node);
    return g_strdup_printf(
        "rank %d (%s, %s %s)", rank, node,
        fc_topology_port_Bps(topology, port) > 0 ? "on" : "cut off from",
        fc_topology_switch(topology, fc_topology_switch_at(topology, port))->name);
}

bool fc_fabric_ports(const fc_fabric *fabric, const fc_subflow *subflow, fc_ports *ports,
                     GError **error)
{
    int nics = fabric->platform->node.nics;
    for (int from_skipped = 0; from_skipped < nics; from_skipped++)
        for (int to_skipped = 0; to_skipped < nics; to_skipped++) {
            *ports = (fc_ports){port_of(fabric, subflow->from, subflow, from_skipped),
                                port_of(fabric, subflow->to, subflow, to_skipped)};
            if (fc_router_connects(fabric->router, ports->from, ports->to))
                return true;
        }
    g_autofree char *from =
        describe_end(fabric, subflow->from, port_of(fabric, subflow->from, subflow, 0));
    g_autofree char *to =
        describe_end(fabric, subflow->to, port_of(fabric, subflow->to, subflow, 0));
    g_set_error(error, FC_ERROR, FC_ERROR_STUCK,
                "the network is partitioned: no route leads from %s to %s", from, to);
    return false;
}

static void route_inside(fc_fabric *fabric, fc_location from, fc_location to, bool is_cached,
                         fc_route *route)
{
    const fc_node *node = &fabric->platform->node;
    if (from.slot == to.slot && from.node == to.node)
        return;
    int first = fabric->first_internal_link;
    if (node->internal_mesh) {
        fc_route_add(route, first + slot_number(fabric, from) * node->ranks + to.slot,
                     fabric->units);
    } else {
        fc_route_add(route, first + 2 * slot_number(fabric, from) + OUT, fabric->units);
        fc_route_add(route, first + 2 * slot_number(fabric, to) + IN, fabric->units);
    }
    if (!fabric->internal_uses_memory)
        return;
    fabric->uses |= is_cached ? FC_USED_CACHED_BANDWIDTH : FC_USED_MEMORY;
    if (is_cached || node->memory_Bps > 0)
        fc_route_add(route,
                     (is_cached ? fabric->first_cache_link : fabric->first_memory_link) + from.node,
                     fabric->units);
}

/* The links between a GPU and its NIC. The two share the link from their PCIe switch to the host,
 * so staged data crosses that twice: up into the host's memory, and down again. */
static inline void route_to_nic(const fc_fabric *fabric, fc_location location, int direction,
                                fc_route *route)
{
    const fc_node *node = &fabric->platform->node;
    int pcie = fabric->first_pcie_link + 2 * slot_number(fabric, location);
    if (node->pcie)
        fc_route_add(route, pcie + direction, fabric->units);
    if (node->staged)
        fc_route_add(route, pcie + (direction == OUT ? IN : OUT), fabric->units);
    if (node->staged && node->memory_Bps > 0)
        fc_route_add(route, fabric->first_memory_link + location.node, fabric->units);
}

static void route_through_nic(const fc_fabric *fabric, int port, int direction, fc_route *route)
{
    fc_route_add(route, fabric->first_port_link + 2 * port + direction, fabric->units);
    if (fabric->platform->link->duplex_Bps > 0)
        fc_route_add(route, fabric->first_duplex_link + port, fabric->units);
}

/* The route between a rank and the network's switches that reduce. The result streams back while
 * the data goes up, so the message up holds the rank's links in both directions, and the message
 * down holds none. The cables between switches carry one reduced stream each, which is never the
 * limit. */
static void route_to_reduction(fc_fabric *fabric, const fc_subflow *subflow, int port,
                               fc_route *route)
{
    for (int direction = OUT; direction <= IN && subflow->from < fabric->ranks; direction++) {
        route_to_nic(fabric, fabric->locations[subflow->from], direction, route);
        fc_route_add(route, fabric->first_port_link + 2 * port + direction, fabric->units);
    }
}

/* GPU data that is staged through host memory is copied at both ends. The copies are pipelined with
 * the network, so each adds the time of one chunk. */
static double staging_delay(const fc_node *node, uint64_t bytes)
{
    if (!node->staged || bytes == 0)
        return 0;
    uint64_t chunk = node->staging_chunk_bytes ? MIN(bytes, node->staging_chunk_bytes) : bytes;
    const fc_link_range *costs = fc_link_range_of(node->pcie, chunk);
    return 2 * (costs->send_overhead_s + costs->latency_s +
                fc_link_wire_bytes(node->pcie, chunk) / costs->bandwidth_Bps);
}

static uint64_t hash_connection(const fc_fabric *fabric, const fc_subflow *subflow, int from_port)
{
    const int *outer = fabric->outer_ranks;
    uint64_t from = outer ? outer[subflow->from] : subflow->from,
             to = outer ? outer[subflow->to] : subflow->to,
             channel = (uint8_t)(subflow->channel + fabric->outer_channel);
    return fc_hash(fc_hash(fabric->seed, from << 32 | to),
                   (uint64_t)from_port << 32 | channel << 16 | subflow->connection);
}

static bool find_route(fc_fabric *fabric, const fc_subflow *subflow, uint64_t bytes,
                       fc_route *route, GError **error)
{
    const fc_platform *platform = fabric->platform;
    route->count = route->switches = 0;
    route->delay_s = 0;
    fc_location from = fabric->locations[subflow->from], to = fabric->locations[subflow->to];
    bool with_switch = MAX(subflow->from, subflow->to) >= fabric->ranks;
    bool is_internal = fc_fabric_distance(fabric, subflow->from, subflow->to) <= FC_SAME_DOMAIN;
    if (is_internal && with_switch) {
        bool up = subflow->from < fabric->ranks;
        fc_route_add(route,
                     fabric->first_internal_link + 2 * slot_number(fabric, up ? from : to) +
                         (up ? OUT : IN),
                     fabric->units);
        return true;
    }
    if (is_internal) {
        route_inside(fabric, from, to, subflow->cached, route);
        return true;
    }
    fc_ports ports;
    if (!fc_fabric_ports(fabric, subflow, &ports, error))
        return false;
    if (with_switch) {
        route_to_reduction(fabric, subflow, ports.from, route);
        route->delay_s = subflow->from < fabric->ranks ? fabric->aggregation_s : 0;
        return true;
    }
    uint64_t connection =
        fabric->routing == FC_ROUTING_STATIC ? 0 : hash_connection(fabric, subflow, ports.from);
    fc_location owner = nic_owner(fabric, subflow->from, subflow);
    route_inside(fabric, from, owner, subflow->cached, route);
    route_to_nic(fabric, owner, OUT, route);
    route_through_nic(fabric, ports.from, OUT, route);
    fc_router_route(fabric->router, ports.from, ports.to, connection, route);
    if (platform->topology->backplane_Bps > 0)
        fc_route_add(route, fabric->backplane_link, fabric->units);
    fabric->uses |= route->switches > 1 ? FC_USED_CABLES : 0;
    route_through_nic(fabric, ports.to, IN, route);
    route_to_nic(fabric, to, IN, route);
    route->delay_s +=
        route->switches * platform->link->hop_latency_s + staging_delay(&platform->node, bytes);
    return true;
}

bool fc_fabric_route(fc_fabric *fabric, const fc_subflow *subflow, uint64_t bytes, fc_route *route,
                     GError **error)
{
    bool found = find_route(fabric, subflow, bytes, route, error);
    for (int i = 0; fabric->stand_ins && i < route->count; i++) {
        fc_hop stand_in = fabric->stand_ins[route->hops[i].link];
        route->hops[i] = (fc_hop){stand_in.link, route->hops[i].units * stand_in.units};
    }
    return found;
}

/* Whether no hash of a connection has a say in the cables between two ports. */
static bool ports_decide_cables(const fc_fabric *fabric)
{
    const fc_topology *topology = fabric->platform->topology;
    return fabric->routing == FC_ROUTING_STATIC || topology->graph->arc_count == 0 ||
           (fc_routing_pools(fabric->routing, topology) && fabric->units == 1 &&
            !topology->irregular);
}

bool fc_fabric_routes_by_nics(const fc_fabric *fabric)
{
    const fc_node *node = &fabric->platform->node;
    bool may_relay = node->device_buffers && fabric->platform->topology->planes > 1;
    return ports_decide_cables(fabric) && !node->pcie && !node->staged && !may_relay;
}

bool fc_fabric_routes_join(const fc_fabric *fabric, int rank, int other)
{
    const fc_topology *topology = fabric->platform->topology;
    int port = fc_topology_port(topology, fabric->locations[rank].node, 0),
        other_port = fc_topology_port(topology, fabric->locations[other].node, 0);
    return fabric->platform->node.nics == 1 && ports_decide_cables(fabric) &&
           fc_topology_switch_at(topology, port) == fc_topology_switch_at(topology, other_port);
}

double fc_fabric_capacity(const fc_fabric *fabric, int link)
{
    const fc_node *node = &fabric->platform->node;
    if (link < fabric->first_port_link)
        return fabric->arcs[link].bandwidth_Bps;
    if (link < fabric->first_internal_link)
        return fc_topology_port_Bps(fabric->platform->topology,
                                    (link - fabric->first_port_link) / 2);
    if (link < fabric->first_pcie_link)
        return node->internal->bandwidth_Bps / (node->internal_mesh ? MAX(node->ranks - 1, 1) : 1);
    if (link == fabric->backplane_link)
        return fabric->platform->topology->backplane_Bps;
    if (link >= fabric->first_duplex_link)
        return fabric->platform->link->duplex_Bps;
    if (link >= fabric->first_cache_link)
        return node->cached_Bps;
    return link < fabric->first_memory_link ? fc_link_payload_rate(node->pcie) : node->memory_Bps;
}

int fc_fabric_cables(const fc_fabric *fabric, int link)
{
    const fc_graph *graph = fc_router_graph(fabric->router);
    return graph->cables && fc_fabric_is_arc(fabric, link) ? graph->cables[link] : 1;
}

/* The rate of the whole subflow at which this hop is full. A hop that carries half of the subflow
 * allows twice its link's capacity. */
static double rate_through(const fc_fabric *fabric, fc_hop hop)
{
    double rate = fc_fabric_capacity(fabric, hop.link);
    return hop.units == fabric->units ? rate : rate * fabric->units / hop.units;
}

double fc_fabric_bottleneck(const fc_fabric *fabric, const fc_route *route)
{
    double least_Bps = INFINITY;
    for (int i = 0; i < route->count; i++) {
        double rate = rate_through(fabric, route->hops[i]);
        least_Bps = MIN(least_Bps, rate);
    }
    return least_Bps;
}

double fc_fabric_narrowest_cable(const fc_fabric *fabric, const fc_route *route)
{
    double least_Bps = INFINITY;
    for (int i = 0; i < route->count; i++) {
        int link = route->hops[i].link;
        if (link < fabric->first_internal_link || link == fabric->backplane_link ||
            (link >= fabric->first_pcie_link && link < fabric->first_memory_link))
            least_Bps = MIN(least_Bps, rate_through(fabric, route->hops[i]));
    }
    return least_Bps;
}

static char *port_name(const fc_topology *topology, int port)
{
    for (int node = 0; node < topology->nodes; node++)
        for (int nic = 0; nic < fc_topology_nics_of(topology, node); nic++)
            if (fc_topology_port(topology, node, nic) == port) {
                g_autofree char *name = fc_topology_node_name(topology, node);
                return g_strdup_printf("%s NIC %d", name, nic);
            }
    g_assert_not_reached();
}

char *fc_fabric_switch_name(const fc_fabric *fabric, int index)
{
    const fc_topology *topology = fabric->platform->topology;
    int members = 0;
    for (int i = 0; i < (int)topology->switches->len; i++)
        members += fc_topology_switch(topology, i)->pool == index;
    const char *name = fc_topology_switch(topology, index)->name;
    return members > 1 && fc_routing_pools(fabric->routing, topology)
               ? g_strdup_printf("%s and %d more", name, members - 1)
               : g_strdup(name);
}

/* The name of a link of `slot`, which is counted through all the nodes. */
static char *slot_link_name(const fc_platform *platform, int slot, const char *what, int direction)
{
    g_autofree char *node = fc_topology_node_name(platform->topology, slot / platform->node.ranks);
    return g_strdup_printf("%s slot %d %s %s", node, slot % platform->node.ranks, what,
                           direction == OUT ? "out" : "in");
}

char *fc_fabric_link_name(const fc_fabric *fabric, int link)
{
    const fc_platform *platform = fabric->platform;
    if (link < fabric->first_port_link) {
        g_autofree char *from = fc_fabric_switch_name(fabric, fabric->arcs[link].from);
        g_autofree char *to = fc_fabric_switch_name(fabric, fabric->arcs[link].to);
        return g_strdup_printf("%s -> %s", from, to);
    }
    if (link < fabric->first_internal_link) {
        int index = link - fabric->first_port_link;
        g_autofree char *nic = port_name(platform->topology, index / 2);
        g_autofree char *leaf =
            fc_fabric_switch_name(fabric, fc_topology_switch_at(platform->topology, index / 2));
        return g_strdup_printf("%s -> %s", index % 2 == OUT ? nic : leaf,
                               index % 2 == OUT ? leaf : nic);
    }
    if (link < fabric->first_pcie_link) {
        int index = link - fabric->first_internal_link,
            each = MAX(internal_links_per_slot(&platform->node), 1);
        return slot_link_name(platform, index / each, platform->node.internal->name,
                              platform->node.internal_mesh ? OUT : index % 2);
    }
    if (link < fabric->first_memory_link) {
        int index = link - fabric->first_pcie_link;
        return slot_link_name(platform, index / 2, platform->node.pcie->name, index % 2);
    }
    if (link == fabric->backplane_link)
        return g_strdup_printf("%s backplane", fc_topology_switch(platform->topology, 0)->name);
    if (link >= fabric->first_duplex_link) {
        g_autofree char *nic = port_name(platform->topology, link - fabric->first_duplex_link);
        return g_strdup_printf("%s, both ways", nic);
    }
    g_autofree char *node = fc_topology_node_name(
        platform->topology, (link - fabric->first_memory_link) % platform->nodes);
    return g_strdup_printf("%s %s", node, link < fabric->first_cache_link ? "memory" : "caches");
}
