/* Reads a platform's `network`. */
#include "models/platform/network.h"

#include "models/link/transport.h"
#include "models/platform/topology/copies.h"
#include "models/platform/topology/kinds.h"

static const fc_key rows[] = {
    {"link", FC_KEY_MAPPING, .table = &fc_link_keys, .default_text = "required",
     .meaning = "The link between a NIC and its switch"},
    {"transport", FC_KEY_MAPPING, .table = &fc_transport_keys, .default_text = "the link's",
     .meaning = "The protocol stack: `rdma`, `ipoib` or `tcp`"},
    {"topology", FC_KEY_MAPPING, .table = &fc_topology_keys, .default_text = "one switch",
     .meaning = "How the switches are joined"},
    {FC_INCLUDE(fc_copies_keys)},
    {"routing", FC_KEY_CHOICE, "static", FC_FIELD(fc_platform, routing),
     .choices = FC_ROUTING_NAMES,
     .meaning = "How a message's [path](platforms.md#routing) is chosen"},
    {"connections", FC_KEY_INT, "1", FC_FIELD(fc_platform, connections), .least = 1, .most = 128,
     .meaning = "Under `ecmp`, the connections over which a pair of NICs divides a large message"},
    {"flow_control", FC_KEY_CHOICE, FC_FIELD(fc_platform, flow_control), .choices = "fair lossless",
     .default_text = "`fair`, and a congested run gives both answers",
     .meaning = "How [congestion](congestion.md) behaves. `fair`: working congestion control gives "
                "max-min shares. `lossless`: there are only credits or PFC, so it spreads"},
    {"buffer", FC_KEY_SIZE, "64KiB", FC_FIELD(fc_platform, buffer_bytes),
     .meaning = "The bytes that a switch of a lossless fabric holds for each input"},
    {"virtual_lanes", FC_KEY_BOOL, FC_FIELD(fc_platform, has_virtual_lanes),
     .default_text = "`true` on a dragonfly, and on a torus of several dimensions",
     .meaning = "Whether packets change lanes, so that no [cycle of "
                "credits](congestion.md#cycles-of-credits) can form"},
    {"sharp", FC_KEY_BOOL, "false", FC_FIELD(fc_platform, asks_for_sharp),
     .meaning = "Whether the switches can reduce. Only the transport `rdma` can use that"},
    {0}};
const fc_key_table fc_network_keys = {"network", "network", rows,
                                      .summary = "The network between the nodes."};

static void read_flow_control(fc_diagnostics *diagnostics, const fc_value *map,
                              fc_platform *platform)
{
    enum { LEAST_BUFFER_BYTES = 1024, MOST_BUFFER_BYTES = 1 << 30 };
    platform->states_flow_control = fc_value_get(map, "flow_control");
    if (!fc_value_get(map, "virtual_lanes"))
        platform->has_virtual_lanes = platform->topology->needs_virtual_lanes;
    const fc_value *buffer = fc_value_get(map, "buffer");
    uint64_t least_bytes =
        MAX(platform->link->mtu_bytes + platform->link->packet_overhead_bytes, LEAST_BUFFER_BYTES);
    if (buffer &&
        (platform->buffer_bytes < least_bytes || platform->buffer_bytes > MOST_BUFFER_BYTES))
        fc_fail(diagnostics, buffer->at,
                "a buffer must hold from a packet (%" G_GUINT64_FORMAT
                " bytes) to 1 GiB; write a size such as 64KiB",
                least_bytes);
}

bool fc_platform_read_network(fc_diagnostics *diagnostics, const fc_value *map,
                              fc_node_counts counts, fc_platform *platform)
{
    if (!fc_keys_read(diagnostics, map, &fc_network_keys, platform))
        return false;
    platform->link = fc_link_read(diagnostics, fc_read_required(diagnostics, map, "link", "ndr"));
    if (!platform->link)
        return false;
    fc_transport_apply(diagnostics, fc_value_get(map, "transport"), platform->link);
    platform->topology =
        fc_topology_read_copies(diagnostics, map, counts.nodes, counts.nics, platform->link);
    if (!platform->topology)
        return false;
    platform->nodes = platform->topology->nodes;
    platform->sharp = platform->asks_for_sharp && !platform->link->over_sockets;
    read_flow_control(diagnostics, map, platform);
    if (platform->routing != FC_ROUTING_ECMP) {
        fc_read_unused(diagnostics, map, "connections", "unless the routing is ecmp");
        platform->connections = 1;
    }
    if (platform->topology->switches->len == 1 && platform->routing != FC_ROUTING_STATIC)
        fc_read_unused(diagnostics, map, "routing", "on one switch");
    return fc_is_ok(diagnostics);
}
