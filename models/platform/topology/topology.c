/* What all kinds of topology share: building, counting parts and finding them by name. */
#include "models/platform/topology/topology.h"

#include <math.h>

#include "base/limits.h"

static const fc_key uplink_rows[] = {
    {"uplink", FC_KEY_MAPPING, .table = &fc_link_keys,
     .default_text =
         "the NICs' link, or the whole port where NICs [share one](planning.md#split-ports)",
     .meaning = "The link between switches, or just its bandwidth. Only the bandwidth counts"},
    {0}};
const fc_key_table fc_uplink_keys = {.rows = uplink_rows};

double fc_topology_read_uplink(fc_diagnostics *diagnostics, const fc_value *map,
                               const fc_topology *topology)
{
    return fc_link_read_bandwidth(diagnostics, fc_value_get(map, "uplink"),
                                  fc_topology_full_port_Bps(topology));
}

static void clear_switch(void *element)
{
    g_free(((fc_switch *)element)->name);
}

/* Counts the NICs, and adds to `whole_ports` the ports that they take on each switch. */
static void count_nics(fc_topology *topology, double *whole_ports)
{
    for (int node = 0; node < topology->nodes; node++)
        for (int nic = 0; nic < fc_topology_nics_of(topology, node);
             nic++, topology->parts.nics++) {
            int port = fc_topology_port(topology, node, nic);
            whole_ports[fc_topology_switch_at(topology, port)] +=
                1.0 /
                (topology->port_split ? topology->port_split[port] : topology->links_per_port);
        }
}

/* A splitter cable has one end at a switch, so only NICs on the same switch can share it. */
static void count_parts(fc_topology *topology)
{
    const fc_graph *graph = topology->graph;
    fc_parts *parts = &topology->parts;
    g_autofree double *whole_ports = g_new0(double, graph->switch_count);
    if (graph->switch_count == 1 && !topology->first_nic && !topology->port_split) {
        parts->nics = topology->nodes * topology->nics; /* perhaps millions, and all alike */
        whole_ports[0] = (double)parts->nics / topology->links_per_port;
    } else {
        count_nics(topology, whole_ports);
    }
    for (int i = 0; i < graph->switch_count; i++)
        parts->nic_cables += (int)ceil(whole_ports[i] - 1e-3); /* thirds do not add up exactly */
    if (parts->switches == 0) {
        parts->switches = graph->switch_count;
        parts->switch_cables = graph->arc_count / 2;
    }
}

fc_topology *fc_topology_new(const fc_topology_kind *kind, int nodes, int nics,
                             const fc_link *nic_link)
{
    fc_topology *topology = g_new0(fc_topology, 1);
    *topology = (fc_topology){.kind = kind,
                              .nodes = nodes,
                              .nics = kind->lists_nodes ? nics : MAX(nics, 1),
                              .nic_Bps = nic_link->bandwidth_Bps,
                              .links_per_port = nic_link->links_per_port,
                              .switches = g_array_new(FALSE, FALSE, sizeof(fc_switch)),
                              .new_arcs = g_array_new(FALSE, FALSE, sizeof(fc_arc)),
                              .planes = 1,
                              .port_count = nodes * MAX(nics, 1)};
    g_array_set_clear_func(topology->switches, clear_switch);
    return topology;
}

void fc_topology_finish(fc_topology *topology)
{
    if (!topology->graph)
        topology->graph =
            fc_graph_new((int)topology->switches->len, g_steal_pointer(&topology->new_arcs));
    count_parts(topology);
}

fc_topology *fc_topology_build(fc_diagnostics *diagnostics, const fc_topology_kind *kind,
                               const fc_value *map, int nodes, int nics, const fc_link *nic_link)
{
    fc_topology *topology = fc_topology_new(kind, nodes, nics, nic_link);
    if (nodes > 0 || kind->lists_nodes)
        kind->build(diagnostics, map, topology);
    if (fc_is_ok(diagnostics))
        fc_topology_finish(topology);
    else
        g_clear_pointer(&topology, fc_topology_free);
    return topology;
}

void fc_topology_free(fc_topology *topology)
{
    if (!topology)
        return;
    g_free(topology->summary);
    g_array_unref(topology->switches);
    g_clear_pointer(&topology->new_arcs, g_array_unref);
    fc_graph_free(topology->graph);
    g_free(topology->shape);
    g_clear_pointer(&topology->node_names, g_ptr_array_unref);
    g_free(topology->first_nic);
    g_free(topology->nic_port);
    g_free(topology->port_switch);
    g_free(topology->port_Bps);
    g_free(topology->port_split);
    g_free(topology);
}

int fc_topology_split_of(const fc_value *link)
{
    /* A cable needs only a bandwidth, so it is no error here if this is not a complete link. */
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_link) whole = fc_link_read(&quiet, link);
    return whole ? whole->links_per_port : 1;
}

int fc_topology_add_switch(fc_topology *topology, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fc_switch added = {g_strdup_vprintf(format, arguments), (int)topology->switches->len};
    va_end(arguments);
    g_array_append_val(topology->switches, added);
    return added.pool;
}

void fc_topology_add_cables(fc_topology *topology, fc_arc cable, int count)
{
    fc_arc both[] = {cable, {cable.to, cable.from, cable.bandwidth_Bps, cable.delay_s}};
    for (int i = 0; i < count; i++)
        g_array_append_vals(topology->new_arcs, both, 2);
}

bool fc_topology_fits(fc_diagnostics *diagnostics, const fc_value *map, double switches,
                      double cables)
{
    if (switches > FC_MAX_RANKS || cables > FC_MAX_CABLES)
        fc_fail(diagnostics, map->at,
                "this network has %.0f switches and %.0f cables between them, above the "
                "limits of 2^24 and 2^25",
                switches, cables);
    return fc_is_ok(diagnostics);
}

char *fc_topology_node_name(const fc_topology *topology, int node)
{
    return topology->node_names ? g_strdup(topology->node_names->pdata[node])
                                : g_strdup_printf("node%d", node);
}

int fc_topology_find_node(const fc_topology *topology, const char *name)
{
    if (topology->node_names) {
        for (int node = 0; node < topology->nodes; node++)
            if (g_ascii_strcasecmp(name, topology->node_names->pdata[node]) == 0)
                return node;
        return -1;
    }
    guint64 number = 0;
    bool numbered = g_ascii_strncasecmp(name, "node", 4) == 0 &&
                    g_ascii_string_to_unsigned(name + 4, 10, 0, topology->nodes - 1, &number, NULL);
    return numbered ? (int)number : -1;
}

int fc_topology_find_switch(const fc_topology *topology, const char *name)
{
    for (int i = 0; i < (int)topology->switches->len; i++)
        if (g_ascii_strcasecmp(name, fc_topology_switch(topology, i)->name) == 0)
            return i;
    return -1;
}

int *fc_topology_levels(const fc_topology *topology)
{
    const fc_graph *graph = topology->graph;
    int *level = fc_graph_unreached(graph), count = 0;
    g_autofree int *queue = g_new(int, topology->graph->switch_count);
    for (int port = 0; port < topology->port_count; port++) {
        int at = fc_topology_switch_at(topology, port);
        if (level[at] == FC_UNREACHED)
            queue[count++] = at;
        level[at] = 0;
    }
    for (int next = 0; next < count; next++)
        for (int arc = graph->first[queue[next]]; arc < graph->first[queue[next] + 1]; arc++) {
            int to = graph->arcs[arc].to;
            if (level[to] != FC_UNREACHED)
                continue;
            level[to] = level[queue[next]] + 1;
            queue[count++] = to;
        }
    return level;
}
