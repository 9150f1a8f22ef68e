/* One switch with a port for every NIC: only the NICs' own links are ever shared. */
#include "models/platform/topology/topology.h"

static void build(fc_diagnostics *diagnostics G_GNUC_UNUSED, const fc_value *map G_GNUC_UNUSED,
                  fc_topology *topology)
{
    fc_topology_add_switch(topology, "switch0");
    topology->leaf_size = topology->port_count;
    topology->single_pooled_path = true;
    topology->summary = g_strdup("one switch");
}

static const fc_key rows[] = {{0}};

const fc_topology_kind fc_topology_one_switch = {
    .name = "switch",
    .keys = {"one_switch", .rows = rows, .summary = "One non-blocking switch. It has no keys."},
    .can_be_copied = true,
    .build = build,
};
