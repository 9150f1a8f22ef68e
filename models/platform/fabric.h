/* A fabric is a platform with ranks placed on it. It numbers every link that messages can share,
 * inside nodes and between them, and gives the route between two ranks.
 *
 * Routes join endpoints. These are the ranks, and then any switches that reduce (SHARP, NVLS).
 */
#pragma once

#include "models/platform/placement.h"

typedef struct fc_fabric {
    const fc_platform *platform;
    const fc_location *locations; /* indexed by endpoint */
    fc_location *own_locations;   /* the same array if the fabric allocated it; else NULL */
    int ranks;
    double aggregation_s; /* the delay of the switches that a reduction in the network crosses */
    fc_connection_profiles mpi_profiles;
    fc_routing
        routing; /* the router's, which may differ from the platform's in an unpooled fabric */
    fc_router *router;
    const fc_arc *arcs;
    uint64_t seed, noise_seed;
    /* A rehearsal runs some ranks of a larger run. These are the larger run's numbers for its ranks
     * and its first channel, so that each connection hashes to the same route in both. */
    const int *outer_ranks;
    int outer_channel;
    int units; /* in a whole subflow; see fc_hop */
    /* Links are numbered kind by kind. The arcs between switches start at 0, and the other kinds
     * here. A duplex link is a NIC's limit on its two directions together. */
    int first_port_link, first_internal_link, first_pcie_link, first_memory_link, first_cache_link,
        first_duplex_link, backplane_link, link_count;
    bool internal_uses_memory; /* a message inside a node also loads the node's memory */
    unsigned uses;             /* the bits of usage.h that the messages have set so far */
    /* NULL unless the program is folded. Routes then have stand_ins[link].link in place of each
     * link, with its load multiplied by stand_ins[link].units. */
    fc_hop *stand_ins;
    double
        occupancy; /* of the job's nodes: from 0 with two ranks on each, to 1 when they are full */
} fc_fabric;

/* The part of a message that takes one route. A large message may be striped over several NICs, and
 * each stripe divided over several connections. */
typedef struct {
    int from, to; /* endpoints */
    int channel;  /* tells apart the connections that a library keeps between one pair */
    int nic;      /* an offset from the NIC that each rank is bound to */
    int stripes, stripe;
    int connection; /* below 65,536; ECMP hashes it to choose the path */
    bool relayed;   /* it leaves through the sending node's NIC on the receiver's rail */
    bool cached;    /* inside a node, its data stays in the caches */
} fc_subflow;

typedef struct {
    int from, to;
} fc_ports;

/* Under adaptive routing its routes are pooled: one route spreads over all the shortest paths. */
fc_fabric *fc_fabric_new(const fc_platform *platform, const fc_placement *placement, uint64_t seed);

/* Each of its routes is one path of real cables, hop by hop. Under adaptive routing that is one of
 * the shortest paths, chosen by the subflow's `connection`, so a network sprays by varying that. */
fc_fabric *fc_fabric_new_unpooled(const fc_platform *platform, const fc_placement *placement,
                                  uint64_t seed);

/* Adds an endpoint for the switch of each of these nodes; node -1 stands for the network's. */
void fc_fabric_add_switches(fc_fabric *fabric, const int *nodes, int count);
void fc_fabric_free(fc_fabric *fabric);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_fabric, fc_fabric_free)

/* The distance between two endpoints. */
static inline fc_distance fc_fabric_distance(const fc_fabric *fabric, int from, int to)
{
    return fc_distance_between(fabric->platform, fabric->locations[from].node,
                               fabric->locations[to].node);
}

/* The kinds of link that packets queue for. */
static inline bool fc_fabric_is_arc(const fc_fabric *fabric, int link)
{
    return link < fabric->first_port_link;
}

static inline bool fc_fabric_is_cable(const fc_fabric *fabric, int link)
{
    return link < fabric->first_internal_link;
}

static inline bool fc_fabric_leaves_nic(const fc_fabric *fabric, int link)
{
    return fc_fabric_is_cable(fabric, link) && !fc_fabric_is_arc(fabric, link) &&
           (link - fabric->first_port_link) % 2 == 0;
}

/* The switch at one end of a NIC's cable. */
static inline int fc_fabric_switch_of_port_link(const fc_fabric *fabric, int link)
{
    return fc_topology_switch_at(fabric->platform->topology, (link - fabric->first_port_link) / 2);
}

/* How many working cables a link stands for: more than one where routes are pooled. */
int fc_fabric_cables(const fc_fabric *fabric, int link);

/* The link whose costs a message between two ranks pays. */
static inline const fc_link *fc_fabric_link(const fc_fabric *fabric, int from, int to)
{
    const fc_platform *platform = fabric->platform;
    return platform->node.internal && fc_fabric_distance(fabric, from, to) <= FC_SAME_DOMAIN
               ? platform->node.internal
               : platform->link;
}

/* Finds the ports at both ends of a subflow that crosses the network. If its own NICs cannot reach
 * each other, it takes other NICs of the same nodes. Fails with FC_ERROR_STUCK when none can. */
bool fc_fabric_ports(const fc_fabric *fabric, const fc_subflow *subflow, fc_ports *ports,
                     GError **error);

/* Overwrites `route` with that of a subflow. `bytes` is the size of its whole message. */
bool fc_fabric_route(fc_fabric *fabric, const fc_subflow *subflow, uint64_t bytes, fc_route *route,
                     GError **error);

/* Whether a route across the network depends only on the NICs at its ends. */
bool fc_fabric_routes_by_nics(const fc_fabric *fabric);

/* Whether the routes from two ranks to any third are sure to be the same from their first switch
 * on, and their links before it the same for all receivers across the network. */
bool fc_fabric_routes_join(const fc_fabric *fabric, int rank, int other);

/* In bytes a second; 0 for a link that has failed. */
double fc_fabric_capacity(const fc_fabric *fabric, int link);

/* The rate that a subflow would get on the route if it were alone. */
double fc_fabric_bottleneck(const fc_fabric *fabric, const fc_route *route);

/* The same, counting only the cables and ports of the network and PCIe. */
double fc_fabric_narrowest_cable(const fc_fabric *fabric, const fc_route *route);

/* "spine3", "leaf0 -> spine3", and so on. The caller frees them. */
char *fc_fabric_switch_name(const fc_fabric *fabric, int index);
char *fc_fabric_link_name(const fc_fabric *fabric, int link);

/* The latency of the long cable between two endpoints, or 0 if they are at one site. */
static inline double fc_fabric_site_latency_s(const fc_fabric *fabric, int rank, int other)
{
    const fc_topology *topology = fabric->platform->topology;
    bool are_apart =
        topology->site_switches && fabric->locations[rank].node / topology->site_nodes !=
                                       fabric->locations[other].node / topology->site_nodes;
    return are_apart ? topology->site_latency_s : 0;
}
