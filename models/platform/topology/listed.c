/* Any network, as lists of its switches, of the nodes on them and of the cables between them. */
#include <string.h>

#include "base/hostlist.h"
#include "base/limits.h"
#include "models/platform/topology/topology.h"

typedef struct {
    double rate_Bps;
    int links_per_port;
} wire;

typedef struct {
    int node, at_switch;
    wire link;
} nic;

typedef struct {
    fc_diagnostics *diagnostics;
    fc_topology *topology;
    GHashTable *switches, *nodes; /* lower-case name -> number + 1 */
    GHashTable *wires;            /* a link's name -> its wire, to load each preset only once */
    GArray *nics;
} builder;

static const fc_key node_rows[] = {
    {"name", FC_KEY_TEXT, .shape = FC_ONE_OR_LIST, .required = "'node[0-15]'",
     .meaning = "The names of the nodes, in Slurm's notation, as in `'a[0-7]'`"},
    {"switches", FC_KEY_TEXT, .shape = FC_ONE_OR_LIST, .required = "leaf0",
     .meaning = "Each node gets a NIC on each of these switches"},
    {"link", FC_KEY_MAPPING, .table = &fc_link_keys, .default_text = "`network.link`",
     .meaning = "The link of those NICs, or just its bandwidth"},
    {0}};
static const fc_key_table node_keys = {
    "graph_nodes", "an entry of nodes", node_rows,
    .summary = "Some nodes of a `graph`, and the switches that they plug into."};

static const fc_key cable_rows[] = {
    {"between", FC_KEY_ANY, .shape = FC_LIST_ONLY, .required = "[leaf0, spine0]",
     .meaning = "The two ends. An end may name several switches; every switch of one end is joined "
                "to every switch of the other"},
    {"count", FC_KEY_INT, "1", .least = 1, .most = FC_MAX_CABLES,
     .meaning = "The cables between each such pair"},
    {"link", FC_KEY_MAPPING, .table = &fc_link_keys,
     .default_text = "a whole port of `network.link`",
     .meaning = "The link of those cables, or just its bandwidth"},
    {"latency", FC_KEY_TIME, "0", FC_FIELD(fc_arc, delay_s),
     .meaning = "Latency added by each cable"},
    {0}};
static const fc_key_table cable_keys = {"graph_link", "an entry of links", cable_rows,
                                        .summary =
                                            "Some cables between the switches of a `graph`."};

static const fc_key rows[] = {
    {"switches", FC_KEY_TEXT, .shape = FC_ONE_OR_LIST, .default_text = "required",
     .meaning = "The names of the switches, in Slurm's notation, as in `['leaf[0-1]', spine]`"},
    {"nodes", FC_KEY_MAPPING, .shape = FC_LIST_ONLY, .table = &node_keys,
     .default_text = "required", .meaning = "The nodes"},
    {"links", FC_KEY_MAPPING, .shape = FC_LIST_ONLY, .table = &cable_keys,
     .meaning = "The cables between switches"},
    {0}};

static GPtrArray *read_names(fc_diagnostics *diagnostics, const fc_value *list)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    list = fc_read_list(diagnostics, list, NULL);
    for (guint i = 0; i < fc_value_count(list) && fc_is_ok(diagnostics); i++)
        fc_hostlist_expand(diagnostics, fc_read_text(diagnostics, fc_value_item(list, i), NULL, ""),
                           fc_value_item(list, i)->at, names);
    if (list && names->len == 0)
        fc_fail(diagnostics, list->at,
                "this names nothing; give a name, or a list such as 'leaf[0-3]'");
    return names;
}

static int find(GHashTable *numbers, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return GPOINTER_TO_INT(g_hash_table_lookup(numbers, lower)) - 1;
}

static int enter(GHashTable *numbers, const char *name)
{
    int number = (int)g_hash_table_size(numbers);
    g_hash_table_insert(numbers, g_ascii_strdown(name, -1), GINT_TO_POINTER(number + 1));
    return number;
}

static GArray *read_switches(const builder *self, const fc_value *list)
{
    g_autoptr(GPtrArray) names = read_names(self->diagnostics, list);
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint i = 0; i < names->len && fc_is_ok(self->diagnostics); i++) {
        int number = find(self->switches, names->pdata[i]);
        if (number < 0)
            fc_fail(self->diagnostics, list->at,
                    "there is no switch '%s'; add it to the topology's 'switches'",
                    (char *)names->pdata[i]);
        else
            g_array_append_val(numbers, number);
    }
    return numbers;
}

static wire read_wire(const builder *self, const fc_value *entry, wire usual)
{
    const fc_value *link = fc_value_get(entry, "link");
    if (!link)
        return usual;
    const wire *known = link->text ? g_hash_table_lookup(self->wires, link->text) : NULL;
    if (known)
        return *known;
    wire read = {fc_link_read_bandwidth(self->diagnostics, link, usual.rate_Bps),
                 fc_topology_split_of(link)};
    if (link->text)
        g_hash_table_insert(self->wires, link->text, g_memdup2(&read, sizeof read));
    return read;
}

/* Each named node gets a NIC on each named switch, after any that it has already. */
static void read_nodes(builder *self, const fc_value *entry)
{
    fc_diagnostics *diagnostics = self->diagnostics;
    fc_keys_check(diagnostics, entry, &node_keys);
    g_autoptr(GPtrArray) names = read_names(diagnostics, fc_value_get(entry, "name"));
    g_autoptr(GArray) switches = read_switches(self, fc_value_get(entry, "switches"));
    if (self->nics->len + (double)names->len * switches->len > FC_MAX_RANKS)
        fc_fail(diagnostics, entry->at, "the platform is above the limit of 2^24 NICs");
    wire usual = {self->topology->nic_Bps, self->topology->links_per_port};
    nic added = {.link = read_wire(self, entry, usual)};
    for (guint i = 0; i < names->len && fc_is_ok(diagnostics); i++) {
        if ((added.node = find(self->nodes, names->pdata[i])) < 0) {
            added.node = enter(self->nodes, names->pdata[i]);
            g_ptr_array_add(self->topology->node_names, g_strdup(names->pdata[i]));
        }
        for (guint j = 0; j < switches->len; j++) {
            added.at_switch = g_array_index(switches, int, j);
            g_array_append_val(self->nics, added);
        }
    }
}

/* Every switch of one end is joined to every switch of the other. */
static void read_cables(const builder *self, const fc_value *entry)
{
    fc_diagnostics *diagnostics = self->diagnostics;
    fc_arc cable = {0};
    fc_keys_read(diagnostics, entry, &cable_keys, &cable);
    const fc_value *ends = fc_value_get(entry, "between");
    if (ends && (ends->kind != FC_LIST || fc_value_count(ends) != 2))
        fc_fail(diagnostics, ends->at, "name a link's two ends, as in [leaf0, spine0]");
    if (!ends || !fc_is_ok(diagnostics))
        return;
    g_autoptr(GArray) near = read_switches(self, fc_value_item(ends, 0));
    g_autoptr(GArray) far = read_switches(self, fc_value_item(ends, 1));
    int count = fc_read_int(diagnostics, entry, "count", 1, FC_MAX_CABLES, 1);
    wire usual = {fc_topology_full_port_Bps(self->topology), 1};
    cable.bandwidth_Bps = read_wire(self, entry, usual).rate_Bps;
    fc_topology_fits(diagnostics, entry, self->topology->switches->len,
                     self->topology->new_arcs->len / 2.0 + (double)near->len * far->len * count);
    for (guint i = 0; i < near->len * far->len && fc_is_ok(diagnostics); i++) {
        cable.from = g_array_index(near, int, i / far->len);
        cable.to = g_array_index(far, int, i % far->len);
        if (cable.from == cable.to)
            fc_fail(diagnostics, ends->at, "this joins %s to itself",
                    fc_topology_switch(self->topology, cable.to)->name);
        fc_topology_add_cables(self->topology, cable, count);
    }
}

/* Numbers the NICs node by node and their ports switch by switch, and returns the most on a node.
 */
static int number_ports(fc_topology *topology, const nic *nics, int count)
{
    int switch_count = (int)topology->switches->len, most = 0;
    g_autofree int *next_port = g_new0(int, switch_count + 1);
    g_autofree int *taken = g_new0(int, topology->nodes);
    topology->port_count = count;
    topology->first_nic = g_new0(int, topology->nodes + 1);
    topology->nic_port = g_new(int, count);
    topology->port_switch = g_new(int, count);
    topology->port_Bps = g_new(double, count);
    topology->port_split = g_new(int, count);
    for (int i = 0; i < count; i++) {
        next_port[nics[i].at_switch + 1]++;
        topology->first_nic[nics[i].node + 1]++;
    }
    for (int i = 0; i < switch_count; i++)
        next_port[i + 1] += next_port[i];
    for (int i = 0; i < topology->nodes; i++) {
        most = MAX(most, topology->first_nic[i + 1]);
        topology->first_nic[i + 1] += topology->first_nic[i];
    }
    for (int i = 0; i < count; i++) {
        int port = next_port[nics[i].at_switch]++;
        topology->nic_port[topology->first_nic[nics[i].node] + taken[nics[i].node]++] = port;
        topology->port_switch[port] = nics[i].at_switch;
        topology->port_Bps[port] = nics[i].link.rate_Bps;
        topology->port_split[port] = nics[i].link.links_per_port;
    }
    return most;
}

static void find_pools(fc_topology *topology)
{
    int count = topology->graph->switch_count;
    g_autofree bool *has_ports = g_new0(bool, count);
    for (int port = 0; port < topology->port_count; port++)
        has_ports[topology->port_switch[port]] = true;
    g_autofree int *pool_of = fc_graph_find_alike(topology->graph, has_ports);
    for (int i = 0; i < count; i++)
        fc_topology_switch(topology, i)->pool = pool_of[i];
}

static void read_lists(builder *self, const fc_value *map)
{
    fc_diagnostics *diagnostics = self->diagnostics;
    const fc_value *switches =
        fc_read_required(diagnostics, map, "switches", "[leaf0, leaf1, spine0]");
    g_autoptr(GPtrArray) names = read_names(diagnostics, switches);
    for (guint i = 0; i < names->len && fc_is_ok(diagnostics); i++) {
        if (find(self->switches, names->pdata[i]) >= 0)
            fc_fail(diagnostics, switches->at, "the switch '%s' is named twice",
                    (char *)names->pdata[i]);
        enter(self->switches, names->pdata[i]);
        fc_topology_add_switch(self->topology, "%s", (char *)names->pdata[i]);
    }
    const fc_value *nodes = fc_read_list(diagnostics, map, "nodes"),
                   *links = fc_read_list(diagnostics, map, "links");
    for (guint i = 0; i < fc_value_count(nodes) && fc_is_ok(diagnostics); i++)
        read_nodes(self, fc_value_item(nodes, i));
    if (self->nics->len == 0)
        fc_fail(diagnostics, map->at,
                "the graph has no nodes; add 'nodes: [{name: \"node[0-15]\", switches: leaf0}]'");
    for (guint i = 0; i < fc_value_count(links) && fc_is_ok(diagnostics); i++)
        read_cables(self, fc_value_item(links, i));
}

static void build(fc_diagnostics *diagnostics, const fc_value *map, fc_topology *topology)
{
    g_autoptr(GHashTable) switches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) wires = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GArray) nics = g_array_new(FALSE, FALSE, sizeof(nic));
    builder self = {diagnostics, topology, switches, nodes, wires, nics};
    topology->node_names = g_ptr_array_new_with_free_func(g_free);
    read_lists(&self, map);
    int listed = (int)topology->node_names->len;
    if (topology->nodes && topology->nodes != listed)
        fc_fail(diagnostics, map->at,
                "the graph lists %d nodes and nodes.count is %d; leave the count out", listed,
                topology->nodes);
    if (!fc_is_ok(diagnostics))
        return;
    topology->nodes = listed;
    int most = number_ports(topology, (const nic *)(void *)nics->data, (int)nics->len);
    if (topology->nics > most || most > FC_MAX_NICS)
        fc_fail(diagnostics, map->at,
                "the graph gives a node at most %d NICs; nodes.nics may not be above that, "
                "nor that above %d",
                most, FC_MAX_NICS);
    topology->nics = topology->nics ? topology->nics : most;
    topology->irregular = true;
    topology->graph =
        fc_graph_new((int)topology->switches->len, g_steal_pointer(&topology->new_arcs));
    topology->summary = g_strdup("a listed graph");
    find_pools(topology);
}

const fc_topology_kind fc_topology_listed = {
    .name = "graph",
    .keys = {"graph", .rows = rows,
             .summary = "Any network, as lists of its switches, nodes and cables."},
    .lists_nodes = true,
    .build = build,
};
