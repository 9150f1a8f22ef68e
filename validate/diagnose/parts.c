/* Traces runs through a platform's fabric. */
#include "validate/diagnose/parts.h"

#include "validate/diagnose/trial.h"

typedef struct {
    GPtrArray *parts;
    GHashTable *by_name;
    const fc_platform *platform;
    fc_router *router; /* NULL unless routes are static, and so known */
    guint run;
} tracing;

static void free_part(void *memory)
{
    fc_used_part *part = memory;
    g_free(part->name);
    g_array_unref(part->runs);
    g_free(part);
}

/* Takes `name`. */
static void use(const tracing *self, fc_part_kind kind, char *name)
{
    fc_used_part *part = g_hash_table_lookup(self->by_name, name);
    if (part) {
        g_free(name);
    } else {
        part = g_new(fc_used_part, 1);
        *part = (fc_used_part){kind, name, g_array_new(FALSE, FALSE, sizeof(guint))};
        g_ptr_array_add(self->parts, part);
        g_hash_table_insert(self->by_name, name, part);
    }
    if (part->runs->len == 0 || g_array_index(part->runs, guint, part->runs->len - 1) != self->run)
        g_array_append_val(part->runs, self->run);
}

static const char *switch_name(const fc_topology *topology, int number)
{
    return fc_topology_switch(topology, number)->name;
}

static void use_arc(const tracing *self, int number)
{
    const fc_topology *topology = self->platform->topology;
    const fc_graph *graph = fc_router_graph(self->router);
    const fc_arc *arc = &graph->arcs[number];
    int first = fc_graph_seek(graph, arc->from, arc->to),
        parallel = fc_graph_seek(graph, arc->from, arc->to + 1) - first;
    const char *from = switch_name(topology, arc->from), *to = switch_name(topology, arc->to),
               *low = strverscmp(from, to) < 0 ? from : to, *high = low == from ? to : from;
    if (parallel > 1)
        use(self, FC_PART_CABLE,
            g_strdup_printf("cable %d of the %d between %s and %s", number - first + 1, parallel,
                            low, high));
    use(self, FC_PART_CABLE,
        g_strdup_printf("the cable%s between %s and %s", parallel > 1 ? "s" : "", low, high));
    use(self, FC_PART_SWITCH, g_strdup_printf("the switch %s", switch_name(topology, arc->to)));
}

static void trace_ports(const tracing *self, int from_port, int to_port)
{
    const fc_topology *topology = self->platform->topology;
    int ends[] = {fc_topology_switch_at(topology, from_port),
                  fc_topology_switch_at(topology, to_port)};
    for (int end = 0; end < 2; end++) {
        use(self, FC_PART_SWITCH,
            g_strdup_printf("the switch %s", switch_name(topology, ends[end])));
        if (ends[0] != ends[1])
            use(self, FC_PART_UPLINKS,
                g_strdup_printf("the uplinks of %s", switch_name(topology, ends[end])));
    }
    if (!self->router || !fc_router_connects(self->router, from_port, to_port))
        return;
    g_auto(fc_route) route = {0};
    fc_router_route(self->router, from_port, to_port, 0, &route);
    for (int i = 0; i < route.count; i++)
        use_arc(self, route.hops[i].link);
}

/* Each host sends to the next, rail to rail, and but for a one-way stream the last sends to the
 * first. That is exact for a pair, and is how a ring runs on more hosts. */
static void trace_run(const tracing *self, const fc_machine *machine, const fc_peers *peers,
                      const fc_peer *run)
{
    const fc_node *node = &self->platform->node;
    guint count = run->hosts->len;
    int slots = CLAMP(fc_curve_ranks(run->curve) / (int)count, 1, node->ranks);
    bool is_one_way = !g_strcmp0(fc_curve_metadata(run->curve, "algorithm"), "one-way");
    for (guint i = 0; i + is_one_way < count; i++) {
        int from = fc_host_map_find(&machine->hosts, peers->hosts->pdata[fc_peer_host(run, i)]),
            to = fc_host_map_find(&machine->hosts,
                                  peers->hosts->pdata[fc_peer_host(run, (i + 1) % count)]);
        for (int slot = 0; from >= 0 && to >= 0 && slot < slots; slot++)
            if (slot == 0 || node->nic_of_slot[slot] != node->nic_of_slot[slot - 1])
                trace_ports(
                    self, fc_topology_port(self->platform->topology, from, node->nic_of_slot[slot]),
                    fc_topology_port(self->platform->topology, to, node->nic_of_slot[slot]));
    }
}

GPtrArray *fc_parts_used(const fc_peers *peers, const fc_run_kind *kind, const fc_machine *machine)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    bool has_fabric = g_hash_table_size(machine->hosts.nodes) > 0;
    tracing self = {g_ptr_array_new_with_free_func(free_part), by_name,
                    .platform = has_fabric ? machine->read : NULL};
    if (has_fabric && self.platform->routing == FC_ROUTING_STATIC)
        self.router = fc_router_new(self.platform->topology, FC_ROUTING_STATIC);
    for (; self.run < kind->runs->len; self.run++) {
        const fc_peer *run = fc_peer_at(kind, self.run);
        for (guint i = 0; i < run->hosts->len; i++)
            use(&self, FC_PART_HOST, g_strdup(peers->hosts->pdata[fc_peer_host(run, i)]));
        if (has_fabric && run->hosts->len > 1)
            trace_run(&self, machine, peers, run);
    }
    g_clear_pointer(&self.router, fc_router_free);
    return self.parts;
}

char *fc_parts_locate(const fc_machine *machine, const char *host)
{
    int node = fc_host_map_find(&machine->hosts, host);
    if (node < 0)
        return NULL;
    const fc_topology *topology = machine->read->topology;
    int nics = fc_topology_nics_of(topology, node),
        first = fc_topology_switch_at(topology, fc_topology_port(topology, node, 0));
    bool has_one_switch = true;
    for (int nic = 0; nic < nics; nic++) {
        int port = fc_topology_port(topology, node, nic);
        if (fc_topology_port_Bps(topology, port) < topology->nic_Bps)
            return g_strdup_printf("its cable to %s runs at %.0f%% of the usual rate",
                                   switch_name(topology, fc_topology_switch_at(topology, port)),
                                   100 * fc_topology_port_Bps(topology, port) / topology->nic_Bps);
        has_one_switch &= fc_topology_switch_at(topology, port) == first;
    }
    if (nics < machine->read->node.nics)
        return g_strdup_printf("the fabric has only %d of its %d NICs", nics,
                               machine->read->node.nics);
    return has_one_switch ? g_strdup_printf("it is cabled to %s", switch_name(topology, first))
                          : NULL;
}
