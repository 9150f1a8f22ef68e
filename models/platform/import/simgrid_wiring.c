/* Wires the torus, the fat tree or the dragonfly of a SimGrid cluster. */
#include "base/hostlist.h"
#include "base/limits.h"
#include "base/text.h"
#include "models/platform/import/simgrid_cluster.h"

/* Each entry of a graph is several nodes of YAML, and a platform file may have only so many. */
enum { MOST_NUMBERS = 32, MOST_ENTRIES = FC_MAX_YAML_NODES / 20 };

/* The numbers between two semicolons of topo_parameters. */
typedef struct {
    int count, values[MOST_NUMBERS];
} numbers;

/* `counts` has how many numbers each part must have, or 0 for any. False after an error. */
static bool read_parameters(const fc_simgrid_cluster *cluster, const char *example, int parts,
                            const int *counts, numbers *out)
{
    g_auto(GStrv) texts = g_strsplit(cluster->parameters, ";", -1);
    bool fits = (int)g_strv_length(texts) == parts;
    for (int part = 0; part < parts && fits; part++) {
        g_auto(GStrv) words = fc_text_words(texts[part], ", \t\n");
        out[part].count = (int)g_strv_length(words);
        fits = out[part].count > 0 && out[part].count <= MOST_NUMBERS &&
               (counts[part] == 0 || counts[part] == out[part].count);
        for (int i = 0; i < out[part].count && fits; i++) {
            guint64 value = 0;
            fits = g_ascii_string_to_unsigned(words[i], 10, 1, FC_MAX_RANKS, &value, NULL);
            out[part].values[i] = (int)value;
        }
    }
    if (!fits)
        fc_fail(cluster->diagnostics, cluster->at,
                "topo_parameters is '%.60s', and this topology needs numbers from 1, as in '%s'",
                cluster->parameters, example);
    return fits;
}

static double product(const numbers *all, int from, int to)
{
    double result = 1;
    for (int i = from; i < to; i++)
        result *= all->values[i];
    return result;
}

/* SimGrid takes the first names of `radical`, if that has more. */
static bool has_hosts_for(const fc_simgrid_cluster *cluster, double hosts)
{
    if (hosts > cluster->hosts->len)
        fc_fail(cluster->diagnostics, cluster->at,
                "topo_parameters describes %.0f hosts, and radical names only %u", hosts,
                cluster->hosts->len);
    else if (hosts < cluster->hosts->len)
        fc_warn(cluster->diagnostics, cluster->at,
                "topo_parameters describes %.0f hosts, so the rest of radical's %u are left out",
                hosts, cluster->hosts->len);
    return fc_is_ok(cluster->diagnostics);
}

/* SimGrid's hosts are the torus's own routers, and send on all their links at once. Here each is a
 * node on a switch, with a NIC that is as fast as those links together. */
static void wire_torus(const fc_simgrid_cluster *cluster, fc_value **platform)
{
    numbers sizes;
    if (!read_parameters(cluster, "4,4,8", 1, (int[]){0}, &sizes) ||
        !has_hosts_for(cluster, product(&sizes, 0, sizes.count)))
        return;
    g_autoptr(fc_value) dimensions = fc_value_new(FC_LIST, cluster->at);
    int neighbours = 0;
    for (int i = 0; i < sizes.count; i++) {
        fc_value_append(dimensions, NULL,
                        fc_value_scalar(fc_format_exact(sizes.values[i]).text, cluster->at));
        neighbours += MIN(sizes.values[i] - 1, 2);
        if (sizes.values[i] > 2 && sizes.values[i] % 2 == 0)
            fc_warn(cluster->diagnostics, cluster->at,
                    "messages that go exactly half way round a ring use both directions here, and "
                    "mostly one in SimGrid");
    }
    fc_value_set_figure(platform, "nodes.count", product(&sizes, 0, sizes.count), "");
    fc_cluster_set_rate(platform, "network.link.bandwidth",
                        MAX(neighbours, 1) * cluster->bandwidth_Bps);
    fc_cluster_set_time(platform, "network.link.latency", 0);
    fc_value_set_text(platform, "network.topology.kind", "torus", cluster->at);
    fc_value_set(platform, "network.topology.dimensions", dimensions);
    fc_cluster_set_rate(platform, "network.topology.uplink.bandwidth", cluster->bandwidth_Bps);
    fc_cluster_set_time(platform, "network.topology.cable_latency", cluster->latency_s);
}

/* The lists of a topology of the kind `graph`. */
typedef struct {
    const fc_simgrid_cluster *cluster;
    fc_value *switches, *nodes, *links;
    bool has_several_nics;
} graph;

/* The switches whose numbers are `first`, `first + step` and so on. */
typedef struct {
    const char *prefix;
    int first, count, step;
} switches;

static fc_value *name_switches(const graph *self, switches some)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < some.count; i++)
        g_ptr_array_add(names, g_strdup_printf("%s%d", some.prefix, some.first + i * some.step));
    g_autofree char *list = fc_hostlist_compress(names);
    return fc_value_scalar(list, self->cluster->at);
}

/* Each host gets so many NICs on each of the switches. */
static void add_hosts(graph *self, int first, int count, switches at, int nics)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (int i = first; i < first + count; i++)
        g_ptr_array_add(names, self->cluster->hosts->pdata[i]);
    g_autofree char *list = fc_hostlist_compress(names);
    g_autoptr(fc_value) entry = NULL;
    g_autoptr(fc_value) leaves = name_switches(self, at);
    fc_value_set_text(&entry, "name", list, self->cluster->at);
    fc_value_set(&entry, "switches", leaves);
    for (int i = 0; i < nics; i++)
        fc_value_append(self->nodes, NULL, fc_value_ref(entry));
}

/* Joins every switch of one end to every switch of the other, by `cables` that are each `width`
 * times as fast as a host's link. */
static void add_links(graph *self, switches one, switches other, int cables, int width)
{
    if (other.count == 0)
        return;
    g_autoptr(fc_value) ends = fc_value_new(FC_LIST, self->cluster->at);
    fc_value_append(ends, NULL, name_switches(self, one));
    fc_value_append(ends, NULL, name_switches(self, other));
    fc_value *entry = NULL;
    fc_value_set(&entry, "between", ends);
    if (cables > 1)
        fc_value_set_figure(&entry, "count", cables, "");
    if (width > 1)
        fc_cluster_set_rate(&entry, "link.bandwidth", width * self->cluster->bandwidth_Bps);
    fc_cluster_set_time(&entry, "latency", self->cluster->latency_s);
    fc_value_append(self->links, NULL, entry);
}

static bool has_room_for(const graph *self, double entries, double cables)
{
    if (entries > MOST_ENTRIES || cables > FC_MAX_CABLES)
        fc_fail(self->cluster->diagnostics, self->cluster->at,
                "this cluster is too large to list switch by switch; describe it with the topology "
                "fat-tree or dragonfly");
    return fc_is_ok(self->cluster->diagnostics);
}

/* "levels;children;parents;cables", with a number for each level in the last three. The switches of
 * a level are numbered by their choice of parent at each level below, and then by their subtree. */
static void wire_fat_tree(graph *self)
{
    enum { LEVELS, CHILDREN, PARENTS, CABLES };
    static const char EXAMPLE[] = "2;4,4;1,2;1,2";
    numbers given[4];
    if (!read_parameters(self->cluster, EXAMPLE, 4, (int[]){1, 0, 0, 0}, given))
        return;
    int levels = given[LEVELS].values[0];
    if (!read_parameters(self->cluster, EXAMPLE, 4, (int[]){1, levels, levels, levels}, given) ||
        !has_hosts_for(self->cluster, product(&given[CHILDREN], 0, levels)))
        return;
    const int *children = given[CHILDREN].values, *parents = given[PARENTS].values,
              *cables = given[CABLES].values;
    self->has_several_nics = (double)parents[0] * cables[0] > 1;
    if (self->has_several_nics)
        fc_warn(self->cluster->diagnostics, self->cluster->at,
                "a host has several links, among which SimGrid chooses by the destination; here "
                "they are NICs, and a rank uses one unless you raise nodes.striping");
    double entries = 0, all_cables = 0;
    for (int level = 0; level < levels; level++) {
        double below = product(&given[PARENTS], 0, level),
               subtrees = product(&given[CHILDREN], level + 1, levels);
        entries += below * subtrees * (level ? 1 : cables[0]);
        all_cables += below * subtrees * children[level] * parents[level] * cables[level];
        if (!has_room_for(self, entries, all_cables))
            return;
        g_autofree char *lower = g_strdup_printf("level%d-", level),
                        *upper = g_strdup_printf("level%d-", level + 1);
        int step = (int)below, blocks = (int)(below * subtrees);
        fc_value_append(self->switches, NULL,
                        name_switches(self, (switches){upper, 0, blocks * parents[level], 1}));
        for (int block = 0; block < blocks; block++) {
            int choice = block % step, subtree = block / step;
            switches up = {upper, choice + step * parents[level] * subtree, parents[level], step};
            switches down = {lower, choice + step * children[level] * subtree, children[level],
                             step};
            if (level == 0)
                add_hosts(self, down.first, down.count, up, cables[0]);
            else
                add_links(self, down, up, cables[level], 1);
        }
    }
}

/* "groups,links;chassis,links;routers,links;hosts". A router is joined to the others of its
 * chassis, and to those in its place in the group's other chassis. Router j of group i is joined to
 * router i of group j. Parallel links act as one wider link. */
static void wire_dragonfly(graph *self)
{
    enum { GROUPS, CHASSIS, ROUTERS, HOSTS };
    numbers given[4];
    if (!read_parameters(self->cluster, "3,4;4,3;5,1;2", 4, (int[]){2, 2, 2, 1}, given))
        return;
    int groups = given[GROUPS].values[0], chassis = given[CHASSIS].values[0],
        row = given[ROUTERS].values[0], hosts = given[HOSTS].values[0];
    double routers = (double)groups * chassis * row;
    if (groups > (double)chassis * row)
        fc_fail(self->cluster->diagnostics, self->cluster->at,
                "a group needs a router for each of the %d groups, and has only %d", groups,
                chassis * row);
    if (!has_hosts_for(self->cluster, routers * hosts) ||
        !has_room_for(self, 3 * routers + (double)groups * groups / 2,
                      routers * ((double)row + chassis) / 2))
        return;
    int size = chassis * row;
    fc_value_append(self->switches, NULL,
                    name_switches(self, (switches){"router", 0, groups * size, 1}));
    for (int at = 0; at < groups * size; at++) {
        switches own = {"router", at, 1, 1};
        int group = at / size, place = at % size;
        add_hosts(self, at * hosts, hosts, own, 1);
        add_links(self, own, (switches){"router", at + 1, row - 1 - place % row, 1}, 1,
                  given[ROUTERS].values[1]);
        add_links(self, own, (switches){"router", at + row, chassis - 1 - place / row, row}, 1,
                  given[CHASSIS].values[1]);
        if (group < place && place < groups)
            add_links(self, own, (switches){"router", place * size + group, 1, 1}, 1,
                      given[GROUPS].values[1]);
    }
    fc_warn(self->cluster->diagnostics, self->cluster->at,
            "messages take the shortest paths, which are not always those of SimGrid's dragonfly");
}

void fc_simgrid_cluster_wire(const fc_simgrid_cluster *cluster, fc_value **platform)
{
    if (cluster->shape == FC_TORUS) {
        wire_torus(cluster, platform);
        return;
    }
    g_autoptr(fc_value) names = fc_value_new(FC_LIST, cluster->at);
    g_autoptr(fc_value) nodes = fc_value_new(FC_LIST, cluster->at);
    g_autoptr(fc_value) links = fc_value_new(FC_LIST, cluster->at);
    graph self = {cluster, names, nodes, links, false};
    (cluster->shape == FC_FAT_TREE ? wire_fat_tree : wire_dragonfly)(&self);
    fc_value_set(platform, "nodes.count", NULL);
    if (self.has_several_nics)
        fc_value_set_text(platform, "nodes.striping", "1", cluster->at);
    fc_value_set_text(platform, "network.topology.kind", "graph", cluster->at);
    fc_value_set(platform, "network.topology.switches", names);
    fc_value_set(platform, "network.topology.nodes", nodes);
    fc_value_set(platform, "network.topology.links", fc_value_count(links) ? links : NULL);
}
