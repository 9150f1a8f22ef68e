/* Places logs on the nodes of a platform. */
#include "validate/diagnose/hosts.h"

#include "validate/diagnose/trial.h"

char *fc_host_short_name(const char *host)
{
    return g_ascii_strdown(host, g_hostname_is_ip_address(host) ? -1 : (gssize)strcspn(host, "."));
}

int fc_host_map_find(const fc_host_map *self, const char *host)
{
    g_autofree char *name = fc_host_short_name(host);
    return GPOINTER_TO_INT(g_hash_table_lookup(self->nodes, name)) - 1;
}

/* Generated nodes are node0, node1 and so on. Many real clusters have such names too, but count
 * from 1 or pad with zeros, so those count only if the logs have node0 and no other kind of name.
 */
static void find_hosts(const fc_host_map *self, const GPtrArray *curves)
{
    const fc_topology *topology = self->platform->topology;
    for (int node = 0; topology->node_names && node < topology->nodes; node++)
        g_hash_table_insert(self->nodes, fc_host_short_name(topology->node_names->pdata[node]),
                            GINT_TO_POINTER(node + 1));
    if (topology->node_names)
        return;
    bool all_are_there = true;
    for (guint i = 0; i < curves->len; i++)
        for (char **host = ((const fc_curve *)curves->pdata[i])->hosts; host && *host; host++) {
            char *name = fc_host_short_name(*host);
            int node = fc_topology_find_node(topology, name);
            g_autofree char *own = node < 0 ? NULL : fc_topology_node_name(topology, node);
            all_are_there &= !g_strcmp0(own, name);
            g_hash_table_insert(self->nodes, name, GINT_TO_POINTER(node + 1));
        }
    if (!all_are_there || !g_hash_table_contains(self->nodes, "node0"))
        g_hash_table_remove_all(self->nodes);
}

/* The nodes that a curve names. Empty unless the platform has them all. */
static GArray *named_nodes(fc_diagnostics *diagnostics, const fc_host_map *self,
                           const fc_curve *curve, int count)
{
    GArray *nodes = g_array_new(FALSE, FALSE, sizeof(int));
    if (!curve->hosts || (int)g_strv_length(curve->hosts) != count)
        return nodes;
    for (char **host = curve->hosts; *host; host++) {
        int node = fc_host_map_find(self, *host);
        if (node < 0 && self->platform->topology->node_names && !curve->hosts_are_from_name)
            fc_warn(diagnostics, FC_NOWHERE,
                    "%s lacks some of the hosts that the logs name, so those runs are simulated on "
                    "others",
                    self->platform->name);
        if (node < 0)
            return g_array_set_size(nodes, 0);
        g_array_append_val(nodes, node);
    }
    return nodes;
}

/* An imported fabric also has hosts for management and storage, which have other numbers of NICs
 * than its compute nodes. Leaves `nodes` empty if the first nodes will do, or too few others would.
 */
static void choose_usual_nodes(const fc_platform *platform, int count, GArray *nodes)
{
    int node = 0;
    for (; node < platform->nodes && (int)nodes->len < count; node++)
        if (fc_topology_nics_of(platform->topology, node) == platform->node.nics)
            g_array_append_val(nodes, node);
    if (node == count || (int)nodes->len < count)
        g_array_set_size(nodes, 0);
}

static void place(fc_diagnostics *diagnostics, const fc_host_map *self, fc_curve *curve)
{
    int ranks = fc_curve_ranks(curve), count = fc_curve_nodes(curve),
        room = self->platform->node.ranks;
    count = count ? count : fc_divide_up(ranks, room);
    ranks = ranks ? ranks : (int)MIN((int64_t)count * room, INT_MAX);
    if (count == 0 || ranks < count || fc_divide_up(ranks, count) > room)
        return;
    g_autoptr(GArray) nodes = named_nodes(diagnostics, self, curve, count);
    if (nodes->len == 0)
        choose_usual_nodes(self->platform, count, nodes);
    g_autoptr(GString) hosts = g_string_new(NULL);
    for (int i = 0; i < (int)nodes->len; i++) {
        g_autofree char *name =
            fc_topology_node_name(self->platform->topology, g_array_index(nodes, int, i));
        g_string_append_printf(hosts, "%s%s*%d", i ? "," : "", name,
                               ranks / count + (i < ranks % count));
    }
    if (nodes->len)
        fc_value_set_text(&curve->placement, "hosts", hosts->str, curve->at);
}

fc_host_map fc_host_map_new(const fc_platform *platform, const GPtrArray *curves)
{
    fc_host_map self = {platform, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    if (platform)
        find_hosts(&self, curves);
    return self;
}

void fc_host_map_clear(fc_host_map *map)
{
    g_hash_table_unref(map->nodes);
}

void fc_host_map_place(fc_diagnostics *diagnostics, const fc_host_map *map, const GPtrArray *curves)
{
    for (guint i = 0; map->platform && i < curves->len; i++) {
        fc_curve *curve = curves->pdata[i];
        if (!curve->workload && !fc_curve_metadata(curve, "schedule"))
            place(diagnostics, map, curve);
    }
}
