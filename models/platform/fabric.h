/* A platform with ranks placed on it: numbers every link that messages can share, inside nodes
 * and between them, and gives the route between two ranks. */
#pragma once

#include "models/platform/placement.h"

typedef struct fc_fabric {
    const fc_platform *platform;
    const fc_location *locations; /* of the ranks, and then of any switches that reduce */
    fc_location *own_locations;
    int ranks;
    double aggregation_s; /* the delay of the switches that a sum crosses */
    fc_connection_profiles mpi_profiles;
    fc_router *router;
    const fc_arc *arcs;
    uint64_t seed, noise_seed;
    /* Where these ranks are some of a larger run, its numbers for them and for their first channel,
     * so that connections are hashed to the same routes. */
    const int *outer_ranks;
    int outer_channel;
    int units; /* of a whole transfer */
    /* The arcs between switches come first, and then each of these runs of links. */
    int first_port_link, first_internal_link, first_pcie_link, first_memory_link, first_duplex_link,
        link_count;
    bool internal_uses_memory;
    unsigned uses;     /* what the messages so far have used, as usage.h numbers it */
    fc_hop *stand_ins; /* for a folded program: what replaces each link, and how many times over */
} fc_fabric;

/* One subflow of bytes between two ranks. */
typedef struct {
    int from, to;
    int channel; /* tells apart the connections that a library keeps between one pair */
    int nic;     /* counted on from each rank's own */
    int stripes, stripe, connection;
    bool relayed; /* through the NIC on the receiver's rail */
} fc_subflow;

typedef struct {
    int from, to;
} fc_ports;

fc_fabric *fc_fabric_new(const fc_platform *platform, const fc_placement *placement, uint64_t seed);
/* Adds endpoints after the ranks, for the switches of these nodes; -1 stands for the network's. */
void fc_fabric_add_switches(fc_fabric *fabric, const int *nodes, int count);
void fc_fabric_free(fc_fabric *fabric);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_fabric, fc_fabric_free)

static inline bool fc_fabric_is_local(const fc_fabric *fabric, int from, int to)
{
    return fabric->locations[from].node == fabric->locations[to].node;
}

/* The link whose costs a message between two ranks pays. */
static inline const fc_link *fc_fabric_link(const fc_fabric *fabric, int from, int to)
{
    const fc_platform *platform = fabric->platform;
    return platform->node.internal && fc_fabric_is_local(fabric, from, to) ? platform->node.internal
                                                                           : platform->link;
}

/* The ports at both ends of a subflow between nodes, moving on to other NICs where its own cannot
 * reach. Fails with FC_ERROR_STUCK when none can. */
bool fc_fabric_ports(const fc_fabric *fabric, const fc_subflow *subflow, fc_ports *ports,
                     GError **error);

/* Replaces `route` by the links of a subflow that carries a message of `bytes`. */
bool fc_fabric_route(fc_fabric *fabric, const fc_subflow *subflow, uint64_t bytes, fc_route *route,
                     GError **error);

double fc_fabric_capacity(const fc_fabric *fabric, int link);

/* The rate that a transfer alone would get on the route. */
double fc_fabric_bottleneck(const fc_fabric *fabric, const fc_route *route);

/* The same, counting only the cables and ports of the network and PCIe. */
double fc_fabric_narrowest_cable(const fc_fabric *fabric, const fc_route *route);

/* "spine3", "leaf0 -> spine3", and so on. The caller frees them. */
char *fc_fabric_switch_name(const fc_fabric *fabric, int index);
char *fc_fabric_link_name(const fc_fabric *fabric, int link);
