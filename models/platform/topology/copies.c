/* Builds a network of several planes or sites from copies of one switch or one fat tree. The copies
 * are numbered site by site, and in a site plane by plane.
 *
 * No cable joins two planes. Long cables join the top switches of one plane at different sites. */
#include "models/platform/topology/copies.h"

#include "base/limits.h"
#include "models/platform/topology/kinds.h"

enum { MOST_SITES = 16 };

typedef struct {
    int planes, sites;
    bool is_rail_only;
    int long_cables;
    double long_Bps, long_latency_s;
} layout;

static const fc_key site_rows[] = {
    {"count", FC_KEY_INT, "2", FC_FIELD(layout, sites), .least = 2, .most = MOST_SITES,
     .meaning = "The sites. They have equal shares of the nodes, in the nodes' order"},
    {"cables", FC_KEY_INT, FC_FIELD(layout, long_cables), .required = "16", .least = 1,
     .most = FC_MAX_RANKS, .meaning = "The long cables between each two sites, in each plane"},
    {"link", FC_KEY_MAPPING, .table = &fc_link_keys, .default_text = "that of a switch's port",
     .meaning = "The link of one such cable, or just its bandwidth. Only the bandwidth counts"},
    {"latency", FC_KEY_TIME, FC_FIELD(layout, long_latency_s), .required = "500us",
     .meaning = "Its latency one way. Light takes 5 us for each km of fibre"},
    {0}};
static const fc_key_table site_keys = {
    "sites", "sites", site_rows,
    .summary = "[Sites](platforms.md#planes-rails-and-sites) that each have the `topology`."};

static const fc_key rows[] = {
    {"planes", FC_KEY_INT, "1", FC_FIELD(layout, planes), .least = 1, .most = FC_MAX_NICS,
     .meaning = "[Separate copies](platforms.md#planes-rails-and-sites) of the `topology`. NIC n "
                "of each node is in plane n mod `planes`"},
    {"rail_only", FC_KEY_BOOL, "false", FC_FIELD(layout, is_rail_only),
     .meaning = "Gives each NIC of a node its own plane, so that no switch joins two rails"},
    {"sites", FC_KEY_MAPPING, FC_SAME_STRUCT, .table = &site_keys, .default_text = "one",
     .meaning = "Divides the nodes among sites that long cables join"},
    {0}};
const fc_key_table fc_copies_keys = {.rows = rows};

static layout read_layout(fc_diagnostics *diagnostics, const fc_value *network, int nodes, int nics,
                          const fc_link *nic_link)
{
    layout self = {0};
    fc_keys_fill(diagnostics, network, &fc_copies_keys, &self);
    const fc_value *planes = fc_value_get(network, "planes"),
                   *sites = fc_value_get(network, "sites");
    self.sites = sites ? self.sites : 1;
    self.long_Bps = fc_link_read_bandwidth(diagnostics, fc_value_get(sites, "link"),
                                           nic_link->bandwidth_Bps * nic_link->links_per_port);
    if (self.is_rail_only) {
        fc_read_unused(diagnostics, network, "planes", "with rail_only");
        self.planes = nics;
    }
    if (self.is_rail_only && nics == 1)
        fc_read_unused(diagnostics, network, "rail_only", "with one NIC in a node");
    if (!fc_is_ok(diagnostics))
        return self;
    if (nics % self.planes)
        fc_fail(diagnostics, planes->at,
                "%d planes cannot share a node's %d NIC%s evenly; count each port of a NIC in "
                "nodes.nics, with the port's rate as network.link",
                self.planes, nics, nics == 1 ? "" : "s");
    if (nodes % self.sites)
        fc_fail(diagnostics, sites->at, "%d sites cannot have equal shares of %d nodes", self.sites,
                nodes);
    return self;
}

static void add_copy(fc_topology *topology, const fc_topology *base, const layout *self, int copy)
{
    int first = (int)topology->switches->len;
    g_autoptr(GString) prefix = g_string_new(NULL);
    if (self->sites > 1)
        g_string_append_printf(prefix, "site%d-", copy / self->planes);
    if (self->planes > 1)
        g_string_append_printf(prefix, "%s%d-", self->is_rail_only ? "rail" : "plane",
                               copy % self->planes);
    for (int i = 0; i < base->graph->switch_count; i++) {
        const fc_switch *original = fc_topology_switch(base, i);
        int added = fc_topology_add_switch(topology, "%s%s", prefix->str, original->name);
        fc_topology_switch(topology, added)->pool = first + original->pool;
    }
    for (int i = 0; i < base->graph->arc_count; i++) {
        fc_arc arc = base->graph->arcs[i];
        arc.from += first;
        arc.to += first;
        g_array_append_val(topology->new_arcs, arc);
    }
    for (int port = 0; port < base->port_count; port++)
        topology->port_switch[copy * base->port_count + port] =
            first + fc_topology_switch_at(base, port);
}

static void plug_in_nics(fc_topology *topology, const fc_topology *base, const layout *self)
{
    topology->first_nic = g_new(int, topology->nodes + 1);
    topology->nic_port = g_new(int, (size_t)topology->nodes * topology->nics);
    for (int node = 0; node <= topology->nodes; node++)
        topology->first_nic[node] = node * topology->nics;
    for (int node = 0; node < topology->nodes; node++)
        for (int nic = 0; nic < topology->nics; nic++) {
            int copy = node / base->nodes * self->planes + nic % self->planes;
            topology->nic_port[node * topology->nics + nic] =
                copy * base->port_count +
                fc_topology_port(base, node % base->nodes, nic / self->planes);
        }
}

/* The top level is the last pool of a tree. The cables are dealt to its switches in turn. */
static void join_sites(fc_topology *topology, const fc_topology *base, const layout *self)
{
    int each = base->graph->switch_count, first_top = fc_topology_switch(base, each - 1)->pool,
        copies = self->sites * self->planes;
    for (int copy = 0; copy < copies; copy++)
        for (int other = copy + self->planes; other < copies; other += self->planes)
            for (int cable = 0; cable < self->long_cables; cable++) {
                int top = first_top + cable % (each - first_top);
                fc_topology_add_cables(topology,
                                       (fc_arc){copy * each + top, other * each + top,
                                                self->long_Bps, self->long_latency_s},
                                       1);
                topology->parts.long_cables++;
            }
}

static char *summarise(const fc_topology *base, const layout *self)
{
    GString *text = g_string_new(NULL);
    if (self->sites > 1)
        g_string_printf(text, "%d sites, %s apart over %d cable%s%s, each ", self->sites,
                        fc_format_time(self->long_latency_s).text, self->long_cables,
                        self->long_cables == 1 ? "" : "s", self->planes > 1 ? " a plane" : "");
    if (self->planes > 1)
        g_string_append_printf(text, "%s%d %s, each ", self->sites > 1 ? "with " : "", self->planes,
                               self->is_rail_only ? "separate rails" : "planes");
    g_string_append_printf(text, "%s%s", base->graph->switch_count > 1 ? "a " : "", base->summary);
    return g_string_free(text, FALSE);
}

/* The copies keep their kind's name, but not its formulas for routes. */
static fc_topology *copy_topology(const fc_topology *base, const layout *self, int nodes, int nics,
                                  const fc_link *nic_link)
{
    int copies = self->sites * self->planes;
    fc_topology_kind *kind = g_new(fc_topology_kind, 1);
    *kind = (fc_topology_kind){.name = base->kind->name};
    fc_topology *topology = fc_topology_new(kind, nodes, nics, nic_link);
    topology->shape = kind;
    topology->planes = self->planes;
    topology->site_switches = self->sites > 1 ? self->planes * base->graph->switch_count : 0;
    topology->leaf_size = base->leaf_size;
    topology->site_latency_s = self->long_latency_s;
    topology->site_nodes = base->nodes;
    topology->single_pooled_path = true;
    topology->port_count = copies * base->port_count;
    topology->port_switch = g_new(int, topology->port_count);
    for (int copy = 0; copy < copies; copy++)
        add_copy(topology, base, self, copy);
    plug_in_nics(topology, base, self);
    join_sites(topology, base, self);
    topology->parts.switches = copies * base->parts.switches;
    topology->parts.switch_cables = copies * base->parts.switch_cables;
    topology->summary = summarise(base, self);
    fc_topology_finish(topology);
    return topology;
}

fc_topology *fc_topology_read_copies(fc_diagnostics *diagnostics, const fc_value *network,
                                     int nodes, int nics, const fc_link *nic_link)
{
    g_autoptr(fc_value) shape = fc_value_ref(fc_value_get(network, "topology"));
    layout self = read_layout(diagnostics, network, nodes, MAX(nics, 1), nic_link);
    if (!fc_is_ok(diagnostics))
        return NULL;
    int copies = self.sites * self.planes;
    if (copies > 1 && self.planes == nics && fc_value_get(shape, "rails"))
        fc_value_set(&shape, "rails", NULL);
    fc_topology *base =
        fc_topology_read(diagnostics, shape, nodes / self.sites, nics / self.planes, nic_link);
    if (!base || (copies == 1 && !self.is_rail_only))
        return base;
    if (!base->kind->can_be_copied)
        fc_fail(diagnostics, shape->at,
                "planes, rail_only and sites need the topology switch or fat-tree; a graph can "
                "list any other wiring");
    if (base->backplane_Bps > 0)
        fc_fail(diagnostics, shape->at,
                "planes, rail_only and sites need switches without a backplane");
    double long_cables = (double)copies * (self.sites - 1) / 2 * self.long_cables;
    fc_topology *whole = NULL;
    if (fc_topology_fits(diagnostics, network, (double)copies * base->graph->switch_count,
                         (double)copies * base->graph->arc_count / 2 + long_cables))
        whole = copies == 1 ? g_steal_pointer(&base)
                            : copy_topology(base, &self, nodes, MAX(nics, 1), nic_link);
    fc_topology_free(base);
    return whole;
}
