/* Migrates the faults of stored platforms to the fat trees that are built now. */
#include "models/platform/topology/tree_migration.h"

#include <math.h>
#include <string.h>

/* The fewest switches that take `uplinks` cables from each of `children` in equal shares. */
static int fewest_parents(int children, int uplinks, int radix)
{
    int parents = 1;
    while (parents < uplinks &&
           (uplinks % parents || (int64_t)children * (uplinks / parents) > radix))
        parents++;
    return parents;
}

static int ports_below(int radix, double ratio)
{
    return (int)MAX(radix / (1 + 1 / ratio) + 1e-9, 1);
}

static int count_uplinks(double down, double ratio)
{
    return (int)CLAMP(round(down / ratio), 1, 1 << 25);
}

/* The tree that release 0.1.0 built for this request. */
static fc_tree former_tree(const fc_tree_request *request)
{
    double ratio = request->oversubscription * request->uplink_ports;
    int size = request->leaf_size ? request->leaf_size : ports_below(request->radix, ratio);
    fc_tree tree = {.leaves = request->rails * fc_divide_up(request->nics_per_rail, size),
                    .leaf_size = size,
                    .uplinks = count_uplinks(size, ratio),
                    .pods = 1};
    tree.levels =
        request->levels ? request->levels : 2 + (request->pod_size || tree.leaves > request->radix);
    tree.pod_size = tree.leaves;
    if (tree.levels == 2) {
        tree.spines =
            tree.leaves > 1 ? fewest_parents(tree.leaves, tree.uplinks, request->radix) : 0;
        return tree;
    }
    tree.pod_size = request->pod_size ? request->pod_size
                                      : ports_below(request->radix, request->core_oversubscription);
    tree.pods = fc_divide_up(tree.leaves, tree.pod_size);
    tree.spines = tree.uplinks;
    tree.spine_uplinks = count_uplinks(tree.pod_size, request->core_oversubscription);
    tree.cores =
        (int64_t)tree.spines * fewest_parents(tree.pods, tree.spine_uplinks, request->radix);
    return tree;
}

typedef enum { NODE, LEAF, SPINE, CORE, NO_PART } level;

typedef struct {
    level level;
    int number;
} part;

static part find_part(const fc_topology *topology, const fc_tree *former, const char *name)
{
    const struct {
        const char *prefix;
        int64_t count;
    } levels[] = {[NODE] = {"node", topology->nodes},
                  [LEAF] = {"leaf", former->leaves},
                  [SPINE] = {"spine", (int64_t)former->pods * former->spines},
                  [CORE] = {"core", former->cores}};
    for (level at = NODE; at < NO_PART; at++) {
        size_t length = strlen(levels[at].prefix);
        guint64 number = 0;
        if (levels[at].count > 0 && g_ascii_strncasecmp(name, levels[at].prefix, length) == 0 &&
            g_ascii_string_to_unsigned(name + length, 10, 0, MIN(levels[at].count - 1, INT_MAX),
                                       &number, NULL))
            return (part){at, (int)number};
    }
    return (part){NO_PART, 0};
}

typedef struct {
    const fc_topology *topology;
    const fc_tree *tree;
    fc_tree former;
    GArray *bundles;
} migration;

/* Adds those NICs of a node that were on `former_leaf` in the former tree. */
static void add_nics(const migration *self, int node, int former_leaf)
{
    const fc_topology *topology = self->topology;
    int size = self->former.leaf_size;
    for (int nic = 0; nic < topology->nics; nic++) {
        int leaf = topology->rails ? node / size * topology->nics + nic
                                   : (node * topology->nics + nic) / size;
        fc_bundle own = {node, -1,
                         fc_topology_switch_at(topology, fc_topology_port(topology, node, nic)), 1};
        fc_bundle *last = self->bundles->len
                              ? &g_array_index(self->bundles, fc_bundle, self->bundles->len - 1)
                              : NULL;
        if (leaf == former_leaf && last && last->node == node && last->upper == own.upper)
            last->cables++;
        else if (leaf == former_leaf)
            g_array_append_val(self->bundles, own);
    }
}

static int present_spine(const fc_tree *tree, int pod, int number)
{
    return tree->leaves + MIN(pod, tree->pods - 1) * tree->spines + number % tree->spines;
}

static void add_uplinks(const migration *self, int former_leaf, int former_spine)
{
    const fc_tree *tree = self->tree, *former = &self->former;
    int leaf = MIN(former_leaf, tree->leaves - 1);
    if (former_leaf / former->pod_size != former_spine / former->spines)
        return;
    if (tree->spines == 0) {
        g_array_append_vals(self->bundles,
                            &(fc_bundle){-1, leaf, leaf, former->uplinks / former->spines}, 1);
        return;
    }
    fc_bundle own = {-1, leaf,
                     present_spine(tree, leaf / tree->pod_size, former_spine % former->spines),
                     former->uplinks / former->spines};
    g_array_append_val(self->bundles, own);
}

/* The former cores stood in planes, one for each spine of a pod. A tree that has none now keeps the
 * fault on the spine's cables to its first leaf. */
static void add_core_links(const migration *self, int former_spine, int former_core)
{
    const fc_tree *tree = self->tree, *former = &self->former;
    const fc_graph *graph = self->topology->graph;
    int in_plane = (int)(former->cores / former->spines), plane = former_spine % former->spines;
    g_assert(in_plane > 0);
    if (former_core / in_plane != plane || tree->spines == 0)
        return;
    int spine = present_spine(tree, former_spine / former->spines, plane),
        first = fc_graph_seek(graph, spine, tree->leaves), count = graph->first[spine + 1] - first;
    int arc = count ? first + former_core % in_plane * count / in_plane : graph->first[spine];
    fc_bundle own = {-1, spine, graph->arcs[arc].to, former->spine_uplinks / in_plane};
    g_array_append_val(self->bundles, own);
}

static void add_link(const migration *self, part lower, part upper)
{
    if (upper.level == LEAF && lower.level == NODE)
        add_nics(self, lower.number, upper.number);
    else if (upper.level == SPINE && lower.level == LEAF)
        add_uplinks(self, lower.number, upper.number);
    else if (upper.level == CORE && lower.level == SPINE)
        add_core_links(self, lower.number, upper.number);
}

/* A fault of a whole switch moves to the cables that joined it to the level below. */
void fc_tree_migrate_fault(const fc_topology *topology, const char *one, const char *other,
                           GArray *bundles)
{
    const fc_tree_shape *shape = topology->shape;
    if (!shape->request.radix || shape->request.links_per_port > 1)
        return;
    migration self = {topology, &shape->tree, former_tree(&shape->request), bundles};
    part first = find_part(topology, &self.former, one);
    if (other) {
        part second = find_part(topology, &self.former, other);
        add_link(&self, first.level < second.level ? first : second,
                 first.level < second.level ? second : first);
        return;
    }
    const int below[] = {[LEAF] = topology->nodes,
                         [SPINE] = self.former.leaves,
                         [CORE] = self.former.pods * self.former.spines,
                         [NO_PART] = 0};
    for (int number = 0; number < below[first.level]; number++)
        add_link(&self, (part){first.level - 1, number}, first);
}
