/* Dragonflies: groups of switches, with the same number of global cables between every two groups.
 * A plain group joins all its switches to each other. A dragonfly+ group is a two-level tree, whose
 * leaves have the NICs and whose spines have the global cables. */
#include "base/limits.h"
#include "models/platform/topology/topology.h"

enum { MOST_GROUPS = 2048, LARGEST_GROUP = 4096 };

typedef struct {
    int groups;
    int leaf_size;
    int leaves, spines; /* in a group; no spines in a plain one */
    int global_links;   /* on each switch that has them */
    double global_latency_s;
} dragonfly;

static const fc_key cable_rows[] = {
    {FC_INCLUDE(fc_uplink_keys)},
    {"global_link", FC_KEY_MAPPING, .table = &fc_link_keys, .default_text = "`uplink`",
     .meaning = "The link between groups, or just its bandwidth"},
    {"global_latency", FC_KEY_TIME, "0", FC_FIELD(dragonfly, global_latency_s),
     .meaning = "Latency added by a cable between groups"},
    {0}};
static const fc_key_table cable_keys = {.rows = cable_rows};

static const fc_key plain_rows[] = {
    {"leaf_size", FC_KEY_INT, FC_FIELD(dragonfly, leaf_size), .least = 1, .most = LARGEST_GROUP / 2,
     .default_text = "the least that holds the nodes", .meaning = "The NICs on one switch"},
    {"switches_per_group", FC_KEY_INT, FC_FIELD(dragonfly, leaves), .least = 1,
     .most = LARGEST_GROUP, .default_text = "2 × `leaf_size`",
     .meaning = "The switches of a group"},
    {"global_links", FC_KEY_INT, FC_FIELD(dragonfly, global_links), .least = 1,
     .most = LARGEST_GROUP, .default_text = "`leaf_size`",
     .meaning = "The cables from each switch to other groups"},
    {FC_INCLUDE(cable_keys), FC_SAME_STRUCT},
    {0}};

static const fc_key plus_rows[] = {
    {"leaf_size", FC_KEY_INT, FC_FIELD(dragonfly, leaf_size), .least = 1, .most = LARGEST_GROUP,
     .default_text = "the least that holds the nodes", .meaning = "The NICs on one leaf"},
    {"leaves_per_group", FC_KEY_INT, FC_FIELD(dragonfly, leaves), .least = 1, .most = LARGEST_GROUP,
     .default_text = "`leaf_size`", .meaning = "The leaves of a group"},
    {"spines_per_group", FC_KEY_INT, FC_FIELD(dragonfly, spines), .least = 1, .most = LARGEST_GROUP,
     .default_text = "`leaf_size`", .meaning = "The spines of a group"},
    {"global_links", FC_KEY_INT, FC_FIELD(dragonfly, global_links), .least = 1,
     .most = LARGEST_GROUP, .default_text = "`leaves_per_group`",
     .meaning = "The cables from each spine to other groups"},
    {FC_INCLUDE(cable_keys), FC_SAME_STRUCT},
    {0}};

/* A direct cable to the goal, or to its group, if there is one. Otherwise the cables to those
 * switches of this group that have one. */
static int next_arcs(const fc_topology *topology, const fc_graph *graph, int at, int goal,
                     bool ordered G_GNUC_UNUSED, int *arcs)
{
    int size = topology->group_size, home = at / size * size;
    bool local = goal / size == at / size;
    int low = local ? goal : goal / size * size, high = low + (local ? 1 : size);
    int count = fc_graph_arcs_into(graph, at, low, high, arcs);
    if (count)
        return count;
    int neighbours = fc_graph_arcs_into(graph, at, home, home + size, arcs);
    for (int i = 0; i < neighbours; i++) {
        int next = graph->arcs[arcs[i]].to, arc = fc_graph_seek(graph, next, low);
        if (arc < graph->first[next + 1] && graph->arcs[arc].to < high)
            arcs[count++] = arcs[i];
    }
    /* A detour may reach a spine with no cable to the goal's group. It goes on through any leaf. */
    return count ? count : neighbours;
}

static void add_group(fc_topology *topology, const dragonfly *self, int group, double rate_Bps)
{
    int first = group * topology->group_size;
    for (int i = 0; i < self->leaves; i++)
        fc_topology_add_switch(topology, self->spines ? "g%d-leaf%d" : "g%d-s%d", group, i);
    for (int i = 0; i < self->spines; i++)
        fc_topology_switch(topology, fc_topology_add_switch(topology, "g%d-spine%d", group, i))
            ->pool = first + self->leaves;
    for (int a = 0; a < self->leaves; a++)
        for (int b = self->spines ? self->leaves : a + 1; b < topology->group_size; b++)
            fc_topology_add_cables(topology, (fc_arc){first + a, first + b, rate_Bps, 0}, 1);
}

/* The switch of `group` that holds cable number `copy` to the group `peer`. Global cables are
 * assigned to the switches round-robin. */
static int gateway(const fc_topology *topology, const dragonfly *self, int group, int peer,
                   int copy, int copies)
{
    int port = (peer - (peer > group)) * copies + copy;
    return group * topology->group_size +
           (self->spines ? self->leaves + port % self->spines : port % self->leaves);
}

static void wire(fc_diagnostics *diagnostics, const fc_value *map, fc_topology *topology,
                 dragonfly *self)
{
    topology->leaf_size = self->leaf_size;
    topology->needs_virtual_lanes = true;
    self->groups =
        fc_divide_up(fc_divide_up(topology->port_count, topology->leaf_size), self->leaves);
    int ports = (self->spines ? self->spines : self->leaves) * self->global_links;

    if (self->groups > MIN(ports + 1, MOST_GROUPS))
        fc_fail(diagnostics, map->at,
                "the nodes fill %d groups, and %d global cables a group join at most %d; "
                "make the groups larger or raise global_links",
                self->groups, ports, MIN(ports + 1, MOST_GROUPS));
    topology->group_size = self->leaves + self->spines;
    topology->leaves_per_group = self->spines ? self->leaves : 0;
    double local_cables = self->leaves * (self->spines ? self->spines : (self->leaves - 1) / 2.0);
    double local_Bps = fc_topology_read_uplink(diagnostics, map, topology);
    fc_arc global = {.bandwidth_Bps = fc_link_read_bandwidth(
                         diagnostics, fc_value_get(map, "global_link"), local_Bps),
                     .delay_s = self->global_latency_s};
    if (!fc_topology_fits(diagnostics, map, (double)self->groups * topology->group_size,
                          self->groups * (local_cables + ports / 2.0)))
        return;
    int copies = self->groups > 1 ? ports / (self->groups - 1) : 0;
    for (int group = 0; group < self->groups; group++) {
        add_group(topology, self, group, local_Bps);
        for (int peer = 0; peer < group; peer++)
            for (int copy = 0; copy < copies; copy++) {
                global.from = gateway(topology, self, group, peer, copy, copies);
                global.to = gateway(topology, self, peer, group, copy, copies);
                fc_topology_add_cables(topology, global, 1);
            }
    }
    topology->summary = g_strdup_printf(
        "%s of %d groups of %d switches, with %d cable%s between two groups", topology->kind->name,
        self->groups, topology->group_size, copies, copies == 1 ? "" : "s");
}

/* The defaults are the smallest balanced dragonfly that holds the nodes: p NICs and p global cables
 * on each of 2p switches (Kim, Dally, Scott and Abts, 2008). */
static void build_plain(fc_diagnostics *diagnostics, const fc_value *map, fc_topology *topology)
{
    int p = 1;
    while (2 * p * p * (2 * p * p + 1) < topology->port_count)
        p++;
    dragonfly self = {.leaf_size = p};
    fc_keys_fill(diagnostics, map, &topology->kind->keys, &self);
    self.leaves = self.leaves ? self.leaves : 2 * self.leaf_size;
    self.global_links = self.global_links ? self.global_links : self.leaf_size;
    wire(diagnostics, map, topology, &self);
}

/* By default every switch has p ports down and p up. */
static void build_plus(fc_diagnostics *diagnostics, const fc_value *map, fc_topology *topology)
{
    int p = 1;
    while (p * p * (p * p + 1) < topology->port_count)
        p++;
    dragonfly self = {.leaf_size = p};
    fc_keys_fill(diagnostics, map, &topology->kind->keys, &self);
    self.leaves = self.leaves ? self.leaves : self.leaf_size;
    self.spines = self.spines ? self.spines : self.leaf_size;
    self.global_links = self.global_links ? self.global_links : self.leaves;
    wire(diagnostics, map, topology, &self);
}

const fc_topology_kind fc_topology_dragonfly = {
    .name = "dragonfly",
    .keys = {"dragonfly", .rows = plain_rows,
             .summary = "Groups of fully connected switches. The defaults give the smallest "
                        "balanced dragonfly that holds the nodes."},
    .build = build_plain,
    .next_arcs = next_arcs,
};

const fc_topology_kind fc_topology_dragonfly_plus = {
    .name = "dragonfly+",
    .alias = "dragonfly-plus",
    .keys = {"dragonfly_plus", .rows = plus_rows,
             .summary = "A dragonfly in which each group is a two-level tree."},
    .build = build_plus,
    .next_arcs = next_arcs,
};
