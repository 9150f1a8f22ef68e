/* One switch with a port for every NIC. Only the NICs' own links are shared, and perhaps its
 * backplane. */
#include "models/platform/topology/topology.h"

static const fc_key rows[] = {
    {"backplane", FC_KEY_BANDWIDTH, FC_FIELD(fc_topology, backplane_Bps),
     .default_text = "no limit",
     .meaning = "The most that the switch carries for all messages together"},
    {0}};

static void build(fc_diagnostics *diagnostics, const fc_value *map, fc_topology *topology)
{
    fc_keys_fill(diagnostics, map, &topology->kind->keys, topology);
    fc_topology_add_switch(topology, "switch0");
    topology->leaf_size = topology->port_count;
    topology->single_pooled_path = true;
    topology->summary = g_strdup("one switch");
}

const fc_topology_kind fc_topology_one_switch = {
    .name = "switch",
    .keys = {"one_switch", .rows = rows,
             .summary = "One switch, which is non-blocking unless it has a `backplane`."},
    .can_be_copied = true,
    .build = build,
};
