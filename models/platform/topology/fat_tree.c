/* A fat tree of two or three levels. The switches are numbered leaves first, then the spines pod by
 * pod, then the cores plane by plane: plane k joins the kth spine of every pod. */
#include <math.h>

#include "base/limits.h"
#include "models/platform/topology.h"

enum { USUAL_RADIX = 64, LARGEST_RADIX = 1 << 16 };

typedef struct {
    int radix; /* 0 when a switch has as many ports as it needs */
    int leaves, uplinks;
    int pods, pod_size;
    int spines;        /* in a pod */
    int spine_uplinks; /* 0 with two levels */
    int cores;         /* in a plane */
    double uplink_Bps;
} tree;

static int first_core(const tree *self)
{
    return self->leaves + self->pods * self->spines;
}

static int next_arcs(const fc_topology *topology, const fc_graph *graph, int at, int goal,
                     bool ordered G_GNUC_UNUSED, int *arcs)
{
    const tree *self = topology->shape;
    int spines = self->leaves + goal / self->pod_size * self->spines; /* of the goal's pod */
    if (at < self->leaves)
        return fc_graph_arcs_into(graph, at, self->leaves, first_core(self), arcs);
    if (at >= first_core(self))
        return fc_graph_arcs_into(graph, at, spines, spines + self->spines, arcs);
    if (at >= spines && at < spines + self->spines)
        return fc_graph_arcs_into(graph, at, goal, goal + 1, arcs);
    return fc_graph_arcs_into(graph, at, first_core(self), INT_MAX, arcs);
}

/* Cables come whole, so a ratio that they cannot make is rounded, and said so. */
static int count_uplinks(fc_reader *reader, const fc_value *map, const char *key, double down)
{
    double ratio = fc_read_quantity(reader, map, key, fc_parse_ratio, 1);
    int count = (int)CLAMP(round(down / ratio), 1, FC_MAX_CABLES);
    if (fabs(down / count / ratio - 1) > 0.005)
        fc_reader_warn(reader, fc_value_get(map, key) ? fc_value_get(map, key)->at : map->at,
                       "whole cables cannot give the %s of %g:1; %d uplink%s a switch give %.3g:1",
                       key, ratio, count, count == 1 ? "" : "s", down / count);
    return count;
}

static void read_leaves(fc_reader *reader, const fc_value *map, fc_topology *topology, tree *self)
{
    double speedup = self->uplink_Bps / topology->nic_Bps;
    double ratio = fc_read_quantity(reader, map, "oversubscription", fc_parse_ratio, 1);
    int filling = (int)MAX(self->radix / (1 + 1 / (ratio * speedup)) + 1e-9, 1);
    int size = topology->leaf_size =
        fc_read_int(reader, map, "leaf_size", 1, FC_MAX_RANKS, filling);
    self->uplinks = count_uplinks(reader, map, "oversubscription", size / speedup);
    if (self->radix && size + self->uplinks > self->radix)
        fc_reader_fail(reader, map->at,
                       "a leaf needs %d ports for NICs and %d for uplinks, more than "
                       "the radix of %d; lower leaf_size or leave it out",
                       size, self->uplinks, self->radix);
    topology->rails = fc_read_bool(reader, map, "rails", false) && topology->nics > 1;
    if (topology->nics == 1 && fc_read_bool(reader, map, "rails", false))
        fc_read_unused(reader, map, "rails", "with one NIC in a node");
    self->leaves = topology->rails ? fc_divide_up(topology->nodes, size) * topology->nics
                                   : fc_divide_up(topology->port_count, size);
    if (topology->rails && (int64_t)self->leaves * size > 2 * (int64_t)FC_MAX_RANKS)
        fc_reader_fail(reader, map->at, "the leaves have more than the limit of 2^25 ports");
    else if (topology->rails)
        topology->port_count = self->leaves * size;
}

/* The fewest switches that take `uplinks` cables from each of `children` in equal shares. */
static int fewest_parents(int children, int uplinks, int radix)
{
    int parents = radix ? 1 : uplinks;
    while (parents < uplinks &&
           (uplinks % parents || (int64_t)children * (uplinks / parents) > radix))
        parents++;
    return parents;
}

static void read_levels(fc_reader *reader, const fc_value *map, tree *self)
{
    bool needs_pods = fc_value_get(map, "pod_size") || (self->radix && self->leaves > self->radix);
    if (fc_read_int(reader, map, "levels", 2, 3, needs_pods ? 3 : 2) == 2) {
        fc_read_unused(reader, map, "pod_size core_oversubscription", "on two levels");
        if (self->radix && self->leaves > self->radix)
            fc_reader_fail(reader, map->at,
                           "spines of radix %d cannot join %d leaves; use three levels",
                           self->radix, self->leaves);
        self->pods = 1;
        self->pod_size = self->leaves;
        self->spines =
            self->leaves > 1 ? fewest_parents(self->leaves, self->uplinks, self->radix) : 0;
        return;
    }
    double ratio = fc_read_quantity(reader, map, "core_oversubscription", fc_parse_ratio, 1);
    int usual = self->radix ? (int)MAX(self->radix / (1 + 1 / ratio) + 1e-9, 1)
                            : (int)ceil(sqrt(self->leaves));
    self->pod_size = fc_read_int(reader, map, "pod_size", 1, FC_MAX_RANKS, usual);
    self->pods = fc_divide_up(self->leaves, self->pod_size);
    self->spines = self->uplinks;
    self->spine_uplinks = count_uplinks(reader, map, "core_oversubscription", self->pod_size);
    self->cores = fewest_parents(self->pods, self->spine_uplinks, self->radix);
    if (self->radix && MAX(self->pods, self->pod_size + self->spine_uplinks) > self->radix)
        fc_reader_fail(reader, map->at,
                       "three levels of radix %d cannot join %d leaves in pods of %d; "
                       "raise the radix or the oversubscription",
                       self->radix, self->leaves, self->pod_size);
}

static void add_switches(fc_topology *topology, const char *name, int count, int pool_size)
{
    for (int i = 0; i < count; i++) {
        int added = fc_topology_add_switch(topology, "%s%d", name, i);
        fc_topology_switch(topology, added)->pool = added - i % pool_size;
    }
}

static void wire(fc_topology *topology, const tree *self)
{
    add_switches(topology, "leaf", self->leaves, 1);
    add_switches(topology, "spine", self->pods * self->spines, self->spines);
    add_switches(topology, "core", self->spines * self->cores, INT_MAX);
    for (int leaf = 0; leaf < self->leaves; leaf++)
        for (int i = 0; i < self->spines; i++) {
            int spine = self->leaves + leaf / self->pod_size * self->spines + i;
            fc_topology_add_cables(topology, (fc_arc){leaf, spine, self->uplink_Bps, 0},
                                   self->uplinks / self->spines);
        }
    for (int spine = 0; spine < self->pods * self->spines; spine++)
        for (int i = 0; i < self->cores; i++) {
            int core = first_core(self) + spine % self->spines * self->cores + i;
            fc_topology_add_cables(topology,
                                   (fc_arc){self->leaves + spine, core, self->uplink_Bps, 0},
                                   self->spine_uplinks / self->cores);
        }
}

static void build(fc_reader *reader, const fc_value *map, fc_topology *topology)
{
    tree *self = topology->shape = g_new0(tree, 1);
    self->radix = fc_read_int(reader, map, "radix", 2, LARGEST_RADIX,
                              fc_value_get(map, "leaf_size") ? 0 : USUAL_RADIX);
    self->uplink_Bps =
        fc_link_read_bandwidth(reader, fc_value_get(map, "uplink"), topology->nic_Bps);
    read_leaves(reader, map, topology, self);
    read_levels(reader, map, self);
    double spines = (double)self->pods * self->spines;
    if (!fc_topology_fits(reader, map, self->leaves + spines + (double)self->spines * self->cores,
                          (double)self->leaves * self->uplinks + spines * self->spine_uplinks))
        return;
    wire(topology, self);
    topology->single_pooled_path = true;
    topology->summary = g_strdup_printf(
        "fat tree of %d levels at %.3g:1%s, with %d NICs and %d uplinks a leaf",
        self->cores ? 3 : 2,
        topology->leaf_size * topology->nic_Bps / (self->uplinks * self->uplink_Bps),
        topology->rails ? " on rails" : "", topology->leaf_size, self->spines ? self->uplinks : 0);
}

const fc_topology_kind fc_topology_fat_tree = {
    .name = "fat-tree",
    .keys = "leaf_size radix levels pod_size oversubscription core_oversubscription uplink rails",
    .build = build,
    .next_arcs = next_arcs,
};
