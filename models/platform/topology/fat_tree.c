/* Reads, wires and routes a fat tree of two or three levels; tree_design.h decides its size. The
 * switches are numbered leaves first, then the spines pod by pod, then the cores.
 *
 * A leaf deals its uplinks to the spines of its pod in turn, so uplink u goes to spine u mod S. The
 * uplinks of a pod's spines are numbered spine by spine, and each core takes a run of those numbers
 * from every pod. */
#include <math.h>

#include "base/limits.h"
#include "models/platform/topology/tree_migration.h"

enum { USUAL_RADIX = 64, LARGEST_RADIX = 1 << 16 };

static const fc_key rows[] = {
    {"leaf_size", FC_KEY_INT, FC_FIELD(fc_tree_request, leaf_size), .least = 1,
     .most = FC_MAX_RANKS, .default_text = "from `radix`",
     .meaning = "The NICs on one leaf switch"},
    {"radix", FC_KEY_INT, FC_FIELD(fc_tree_request, radix), .least = 2, .most = LARGEST_RADIX,
     .default_text = "64, unless there is a `leaf_size`",
     .meaning = "The ports of a switch, from which the tree is derived [as vendors "
                "do](planning.md#how-a-fat-tree-is-built)"},
    {"levels", FC_KEY_INT, FC_FIELD(fc_tree_request, levels), .least = 2, .most = 3,
     .default_text = "3 when 2 cannot hold the nodes", .meaning = "The levels of switches"},
    {"pod_size", FC_KEY_INT, FC_FIELD(fc_tree_request, pod_size), .least = 1, .most = FC_MAX_RANKS,
     .default_text = "derived", .meaning = "On three levels, the leaves of a pod"},
    {"oversubscription", FC_KEY_RATIO, "1", FC_FIELD(fc_tree_request, oversubscription),
     .meaning = "A leaf's bandwidth to its NICs over that of its uplinks. A ratio that whole "
                "cables cannot make is rounded, with a warning"},
    {"core_oversubscription", FC_KEY_RATIO, "1", FC_FIELD(fc_tree_request, core_oversubscription),
     .meaning = "On three levels, the same ratio at the spines"},
    {FC_INCLUDE(fc_uplink_keys)},
    {"rails", FC_KEY_BOOL, "false",
     .meaning = "Puts the same NIC of neighbouring nodes on one leaf"},
    {0}};

static int first_core(const fc_tree *tree)
{
    return tree->leaves + tree->pods * tree->spines;
}

/* The first spine of a leaf's pod. */
static int first_spine_above(const fc_tree *tree, int leaf)
{
    return tree->leaves + leaf / tree->pod_size * tree->spines;
}

/* How many of a leaf's uplinks go to the spines of its pod that come before this one. */
static int uplinks_before(const fc_tree *tree, int spine)
{
    return spine * (tree->uplinks / tree->spines) + MIN(spine, tree->uplinks % tree->spines);
}

/* How many of a pod's uplinks go to the cores that come before this one. */
static int pod_uplinks_before(const fc_tree *tree, int core)
{
    int64_t all = (int64_t)tree->uplinks * tree->spine_uplinks;
    return (int)((core * all + tree->cores - 1) / tree->cores);
}

static int core_of(const fc_tree *tree, int pod_uplink)
{
    return (int)(pod_uplink * tree->cores / ((int64_t)tree->uplinks * tree->spine_uplinks));
}

static int next_arcs(const fc_topology *topology, const fc_graph *graph, int at, int goal,
                     bool ordered G_GNUC_UNUSED, int *arcs)
{
    const fc_tree *tree = &((const fc_tree_shape *)topology->shape)->tree;
    int spines = first_spine_above(tree, goal);
    if (at < tree->leaves)
        return fc_graph_arcs_into(graph, at, tree->leaves, first_core(tree), arcs);
    if (at >= first_core(tree))
        return fc_graph_arcs_into(graph, at, spines, spines + tree->spines, arcs);
    if (at >= spines && at < spines + tree->spines)
        return fc_graph_arcs_into(graph, at, goal, goal + 1, arcs);
    return fc_graph_arcs_into(graph, at, first_core(tree), INT_MAX, arcs);
}

/* Destination-mod-k. The port's number picks a logical spine and a logical core, and the route goes
 * up and down by their cables, so it does not matter which real switches hold them. */
static int static_arc(const fc_topology *topology, int at, int to_port)
{
    const fc_tree *tree = &((const fc_tree_shape *)topology->shape)->tree;
    const fc_graph *graph = topology->graph;
    int goal = fc_topology_switch_at(topology, to_port), uplink = to_port % tree->uplinks;
    int spine = uplink % tree->spines, cable = uplink / tree->spines;
    int goal_spine = first_spine_above(tree, goal) + spine;
    if (at < tree->leaves)
        return fc_graph_seek(graph, at, first_spine_above(tree, at) + spine) + cable;
    if (at == goal_spine)
        return fc_graph_seek(graph, at, goal) + cable;
    int own = cable * tree->spine_uplinks + to_port / tree->uplinks % tree->spine_uplinks;
    if (at < first_core(tree))
        return fc_graph_seek(graph, at, first_core(tree)) + own;
    int first = uplinks_before(tree, spine) * tree->spine_uplinks;
    int to_earlier_cores = MAX(pod_uplinks_before(tree, at - first_core(tree)) - first, 0);
    return fc_graph_seek(graph, at, goal_spine) + own - to_earlier_cores;
}

static fc_tree_request read_request(fc_diagnostics *diagnostics, const fc_value *map,
                                    fc_topology *topology, double uplink_Bps)
{
    bool rails = fc_read_bool(diagnostics, map, "rails", false);
    if (rails && topology->nics == 1)
        fc_read_unused(diagnostics, map, "rails", "with one NIC in a node");
    topology->rails = rails && topology->nics > 1;
    fc_tree_request request = {.rails = topology->rails ? topology->nics : 1,
                               .nics_per_rail =
                                   topology->rails ? topology->nodes : topology->port_count,
                               .links_per_port = topology->links_per_port,
                               .uplink_ports = uplink_Bps / fc_topology_full_port_Bps(topology)};
    fc_keys_fill(diagnostics, map, &topology->kind->keys, &request);
    if (!request.radix && !request.leaf_size)
        request.radix = USUAL_RADIX;
    if (request.levels == 2) {
        request.pod_size = 0;
        request.core_oversubscription = 0;
    }
    return request;
}

static void check_ports(fc_diagnostics *diagnostics, const fc_value *map,
                        const fc_tree_request *request, const fc_tree *tree)
{
    int radix = request->radix, down = fc_divide_up(tree->leaf_size, request->links_per_port);
    if (radix && down + (tree->spines ? tree->uplinks : 0) > radix)
        fc_fail(diagnostics, map->at,
                "a leaf needs %d ports for NICs and %d for uplinks, more than "
                "the radix of %d; lower leaf_size or leave it out",
                down, tree->uplinks, radix);
    if (request->rails > 1 && (int64_t)tree->leaves * tree->leaf_size > 2 * (int64_t)FC_MAX_RANKS)
        fc_fail(diagnostics, map->at, "the leaves have more than the limit of 2^25 ports");
    if (radix && tree->levels == 2 && tree->leaves > radix)
        fc_fail(diagnostics, map->at, "spines of radix %d cannot join %d leaves; use three levels",
                radix, tree->leaves);
    if (radix && MAX(tree->pods, tree->pod_size + tree->spine_uplinks) > radix)
        fc_fail(diagnostics, map->at,
                "three levels of radix %d cannot join %d leaves in pods of %d; "
                "raise the radix or the oversubscription",
                radix, tree->leaves, tree->pod_size);
}

/* Warns when a whole number of cables could not give the ratio that was asked for. */
static void warn_if_rounded(fc_diagnostics *diagnostics, const fc_value *map, const char *key,
                            double asked, double built, int uplinks)
{
    if (fabs(built / asked - 1) > 0.005)
        fc_warn(diagnostics, fc_value_get(map, key) ? fc_value_get(map, key)->at : map->at,
                "whole cables cannot give the %s of %g:1; %d uplink%s a switch give %.3g:1", key,
                asked, uplinks, uplinks == 1 ? "" : "s", built);
}

static void add_switches(fc_topology *topology, const char *name, int count, int pool_size)
{
    for (int i = 0; i < count; i++) {
        int added = fc_topology_add_switch(topology, "%s%d", name, i);
        fc_topology_switch(topology, added)->pool = added - i % pool_size;
    }
}

static void wire(fc_topology *topology, const fc_tree *tree, double uplink_Bps)
{
    add_switches(topology, "leaf", tree->leaves, 1);
    add_switches(topology, "spine", tree->pods * tree->spines, tree->spines);
    add_switches(topology, "core", (int)tree->cores, INT_MAX);
    for (int i = 0; i < tree->pods * tree->spines; i++) {
        int spine = tree->leaves + i, first_leaf = i / tree->spines * tree->pod_size;
        int first = uplinks_before(tree, i % tree->spines),
            end = uplinks_before(tree, i % tree->spines + 1);
        for (int leaf = first_leaf; leaf < MIN(first_leaf + tree->pod_size, tree->leaves); leaf++)
            fc_topology_add_cables(topology, (fc_arc){leaf, spine, uplink_Bps, 0}, end - first);
        for (int up = first * tree->spine_uplinks; up < end * tree->spine_uplinks; up++)
            fc_topology_add_cables(
                topology, (fc_arc){spine, first_core(tree) + core_of(tree, up), uplink_Bps, 0}, 1);
    }
}

static char *summarise(const fc_topology *topology, const fc_tree *tree, double ratio,
                       const fc_tree_parts *parts)
{
    if (tree->leaves == 1 && tree->spines == 0)
        return g_strdup("one switch, which holds all the NICs");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "fat tree of %d levels at %.3g:1%s, with %d NICs and %d uplinks a leaf",
                    tree->levels, ratio, topology->rails ? " on rails" : "", tree->leaf_size,
                    tree->uplinks);
    int logical = (int)topology->switches->len - tree->leaves,
        real = (int)parts->switches - tree->leaves;
    if (real != logical)
        g_string_append_printf(text, "; its %d logical spines%s take %d switch%s of %d ports",
                               logical, tree->cores ? " and cores" : "", real,
                               real == 1 ? "" : "es", parts->radix);
    return g_string_free(text, FALSE);
}

static void build(fc_diagnostics *diagnostics, const fc_value *map, fc_topology *topology)
{
    double uplink_Bps = fc_topology_read_uplink(diagnostics, map, topology);
    fc_tree_request request = read_request(diagnostics, map, topology, uplink_Bps);
    if (!fc_is_ok(diagnostics))
        return;
    fc_tree_shape *shape = topology->shape = g_new(fc_tree_shape, 1);
    *shape = (fc_tree_shape){fc_tree_design(&request), request};
    const fc_tree *tree = &shape->tree;
    check_ports(diagnostics, map, &request, tree);
    double ratio = tree->leaf_size * topology->nic_Bps / (tree->uplinks * uplink_Bps);
    if (tree->spines)
        warn_if_rounded(diagnostics, map, "oversubscription", request.oversubscription, ratio,
                        tree->uplinks);
    if (tree->levels == 2)
        fc_read_unused(diagnostics, map, "pod_size core_oversubscription", "on two levels");
    else
        warn_if_rounded(diagnostics, map, "core_oversubscription", request.core_oversubscription,
                        (double)tree->pod_size / tree->spine_uplinks, tree->spine_uplinks);
    if (!fc_topology_fits(diagnostics, map,
                          tree->leaves + (double)tree->pods * tree->spines + (double)tree->cores,
                          tree->uplinks *
                              (tree->leaves + (double)tree->pods * tree->spine_uplinks)))
        return;
    topology->leaf_size = tree->leaf_size;
    if (topology->rails)
        topology->port_count = tree->leaves * tree->leaf_size;
    topology->single_pooled_path = true;
    wire(topology, tree, uplink_Bps);
    fc_tree_parts parts = fc_tree_count_parts(&request, tree);
    topology->parts.switches = (int)parts.switches;
    topology->parts.switch_cables = (int)parts.switch_cables;
    topology->summary = summarise(topology, tree, ratio, &parts);
}

const fc_topology_kind fc_topology_fat_tree = {
    .name = "fat-tree",
    .keys = {"fat_tree", .rows = rows, .summary = "A fat tree of two or three levels."},
    .can_be_copied = true,
    .build = build,
    .next_arcs = next_arcs,
    .static_arc = static_arc,
    .migrate_fault = fc_tree_migrate_fault,
};
