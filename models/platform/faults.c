/* Reads what is wrong with a machine. */
#include "models/platform/faults.h"

/* The share of its bandwidth that a faulty part keeps. */
static double read_speed(fc_diagnostics *diagnostics, const fc_value *fault)
{
    bool has_speed = fc_value_get(fault, "speed"), has_failed = fc_value_get(fault, "failed");
    if (has_speed == has_failed)
        fc_fail(diagnostics, fault->at,
                "give either 'failed: true' or a speed such as 'speed: 25%%'");
    double speed = fc_read_quantity(diagnostics, fault, "speed", fc_parse_fraction, 1);
    if (speed > 1 || (speed > 0 && speed < 1e-9))
        fc_fail(diagnostics, fault->at, "a faulty part's speed lies between 0%% and 100%%");
    return fc_read_bool(diagnostics, fault, "failed", false) ? 0 : speed;
}

static void slow_port(fc_topology *topology, int port, double speed)
{
    if (!topology->port_Bps) {
        topology->port_Bps = g_new(double, topology->port_count);
        for (int i = 0; i < topology->port_count; i++)
            topology->port_Bps[i] = topology->nic_Bps;
    }
    topology->port_Bps[port] *= speed;
}

/* These slow the first `most` cables between two parts, and return how many they found. */
static int slow_cables(fc_graph *graph, int a, int b, int most, double speed)
{
    int forward = fc_graph_seek(graph, a, b), back = fc_graph_seek(graph, b, a);
    int count = MIN(fc_graph_seek(graph, a, b + 1) - forward, most);
    for (int i = 0; i < count; i++) {
        graph->arcs[forward + i].bandwidth_Bps *= speed;
        graph->arcs[back + i].bandwidth_Bps *= speed;
    }
    return count;
}

static int slow_nics(fc_topology *topology, int node, int at_switch, int most, double speed)
{
    int count = 0;
    for (int nic = 0; nic < fc_topology_nics_of(topology, node) && count < most; nic++) {
        int port = fc_topology_port(topology, node, nic);
        if (fc_topology_switch_at(topology, port) == at_switch) {
            slow_port(topology, port, speed);
            count++;
        }
    }
    return count;
}

static void fail_unknown(fc_diagnostics *diagnostics, const fc_topology *topology,
                         const fc_value *name, const char *what)
{
    g_autofree char *node = fc_topology_node_name(topology, 0);
    fc_fail(diagnostics, name->at,
            "there is no %s '%s'; the switches run from %s to %s and the nodes from %s, "
            "as 'fabricast platform export' shows",
            what, name->text, fc_topology_switch(topology, 0)->name,
            fc_topology_switch(topology, (int)topology->switches->len - 1)->name, node);
}

/* Slows the cables that have taken the place of a switch or a link that is not there. Returns false
 * when there are none. `other` is NULL for a switch. */
static bool migrate(fc_diagnostics *diagnostics, fc_topology *topology, const fc_value *one,
                    const fc_value *other, int most, double speed)
{
    g_autoptr(GArray) bundles = g_array_new(FALSE, FALSE, sizeof(fc_bundle));
    if (topology->kind->migrate_fault)
        topology->kind->migrate_fault(topology, one->text, other ? other->text : NULL, bundles);
    int count = 0;
    for (guint i = 0; i < bundles->len; i++) {
        fc_bundle own = g_array_index(bundles, fc_bundle, i);
        if (most < INT_MAX && most > own.cables)
            return false;
        own.cables = MIN(own.cables, most);
        count += own.node >= 0
                     ? slow_nics(topology, own.node, own.upper, own.cables, speed)
                     : slow_cables(topology->graph, own.lower, own.upper, own.cables, speed);
    }
    if (count > 0)
        fc_warn(
            diagnostics, one->at,
            "release 0.1.0 wired this tree differently, so the fault moves to %d cable%s of %s; "
            "'fabricast platform export' shows the wiring",
            count, count == 1 ? "" : "s",
            fc_topology_switch(topology, g_array_index(bundles, fc_bundle, 0).upper)->name);
    else if (bundles->len)
        fc_warn(diagnostics, one->at,
                "one switch holds this tree, unlike in release 0.1.0, so the fault has no cables "
                "left; give the tree a leaf_size to keep its spines");
    return bundles->len > 0;
}

typedef struct {
    int switches[2], node; /* -1 where an end is not one */
    const fc_value *unknown;
} link_ends;

static link_ends find_ends(fc_diagnostics *diagnostics, const fc_topology *topology,
                           const fc_value *ends)
{
    link_ends found = {{-1, -1}, -1, NULL};
    for (guint i = 0; i < 2 && fc_is_ok(diagnostics); i++) {
        const fc_value *name = fc_read_scalar(diagnostics, fc_value_item(ends, i), NULL);
        if (name && (found.switches[i] = fc_topology_find_switch(topology, name->text)) < 0 &&
            (found.node = fc_topology_find_node(topology, name->text)) < 0 && !found.unknown)
            found.unknown = name;
    }
    return found;
}

/* With a speed of 1, this only counts them. */
static int slow_link(fc_topology *topology, link_ends ends, int most, double speed)
{
    if (ends.unknown)
        return 0;
    return ends.node >= 0
               ? slow_nics(topology, ends.node, MAX(ends.switches[0], ends.switches[1]), most,
                           speed)
               : slow_cables(topology->graph, ends.switches[0], ends.switches[1], most, speed);
}

/* Returns the node at one of its ends, or -1. */
static int read_link_fault(fc_diagnostics *diagnostics, const fc_value *fault,
                           fc_topology *topology)
{
    fc_read_keys(diagnostics, fault, "a link's fault", "link cables failed speed");
    const fc_value *names = fc_value_get(fault, "link");
    if (names->kind != FC_LIST || fc_value_count(names) != 2)
        fc_fail(diagnostics, names->at, "name a link by its two ends, as in [leaf0, spine1]");
    link_ends ends = find_ends(diagnostics, topology, names);
    int most = fc_read_int(diagnostics, fault, "cables", 1, INT_MAX, INT_MAX);
    double speed = read_speed(diagnostics, fault);
    if (!fc_is_ok(diagnostics))
        return -1;
    const fc_value *one = fc_value_item(names, 0), *other = fc_value_item(names, 1);
    int count = slow_link(topology, ends, most, 1);
    if (count > 0 && (count == most || most == INT_MAX))
        slow_link(topology, ends, most, speed);
    else if (migrate(diagnostics, topology, one, other, most, speed))
        return ends.node;
    else if (ends.unknown)
        fail_unknown(diagnostics, topology, ends.unknown, "switch or node");
    else
        fc_fail(diagnostics, names->at,
                "%s and %s are joined by %d cable%s; "
                "'fabricast platform export' shows the wiring",
                one->text, other->text, count, count == 1 ? "" : "s");
    return ends.node;
}

/* Returns the switch, or -1 when the fault has moved to some cables. */
static int read_switch_fault(fc_diagnostics *diagnostics, const fc_value *fault,
                             fc_topology *topology)
{
    fc_read_keys(diagnostics, fault, "a switch's fault", "switch failed speed");
    const fc_value *name = fc_read_scalar(diagnostics, fault, "switch");
    int faulty = name ? fc_topology_find_switch(topology, name->text) : -1;
    double speed = read_speed(diagnostics, fault);
    if (fc_is_ok(diagnostics) && name && faulty < 0 &&
        !migrate(diagnostics, topology, name, NULL, INT_MAX, speed))
        fail_unknown(diagnostics, topology, name, "switch");
    if (!fc_is_ok(diagnostics) || faulty < 0)
        return -1;
    fc_graph *graph = topology->graph;
    for (int arc = graph->first[faulty]; arc < graph->first[faulty + 1];)
        arc += slow_cables(graph, faulty, graph->arcs[arc].to, INT_MAX, speed);
    for (int port = 0; port < topology->port_count; port++)
        if (fc_topology_switch_at(topology, port) == faulty)
            slow_port(topology, port, speed);
    return faulty;
}

static fc_slow_rank read_rank_fault(fc_diagnostics *diagnostics, const fc_value *fault,
                                    int most_ranks)
{
    fc_read_keys(diagnostics, fault, "a rank's fault", "rank slowdown delay");
    fc_slow_rank slow = {fc_read_int(diagnostics, fault, "rank", 0, most_ranks - 1, 0),
                         fc_read_quantity(diagnostics, fault, "slowdown", fc_parse_number, 1),
                         fc_read_quantity(diagnostics, fault, "delay", fc_parse_time, 0)};
    if (slow.slowdown < 1 || slow.slowdown > 1e9 || fc_value_count(fault) == 1)
        fc_fail(diagnostics, fault->at,
                "give a slow rank a 'slowdown' from 1 to 1e9, such as 2, or a 'delay'");
    return slow;
}

void fc_faults_read(fc_diagnostics *diagnostics, const fc_value *list, fc_topology *topology,
                    int most_ranks, GArray *faults, GArray *slow_ranks)
{
    for (guint i = 0; i < fc_value_count(list) && fc_is_ok(diagnostics); i++) {
        const fc_value *given = fc_value_item(list, i);
        fc_faulty_part fault = {.slow.rank = -1, .node = -1, .whole_switch = -1};
        if (fc_value_get(given, "rank"))
            fault.slow = read_rank_fault(diagnostics, given, most_ranks);
        else if (fc_value_get(given, "link"))
            fault.node = read_link_fault(diagnostics, given, topology);
        else if (fc_value_get(given, "switch"))
            fault.whole_switch = read_switch_fault(diagnostics, given, topology);
        else if (fc_read_keys(diagnostics, given, "a fault",
                              "link switch rank cables failed speed slowdown delay"))
            fc_fail(diagnostics, given->at, "a fault names a 'link', a 'switch' or a 'rank'");
        fault.has_failed = fc_read_bool(diagnostics, given, "failed", false);
        g_array_append_val(faults, fault);
        if (fault.slow.rank >= 0)
            g_array_append_val(slow_ranks, fault.slow);
        else
            topology->irregular = true;
    }
}

fc_noise fc_noise_read(fc_diagnostics *diagnostics, const fc_value *map)
{
    fc_read_keys(diagnostics, map, "noise", "compute latency interruptions");
    const fc_value *interruptions = fc_value_get(map, "interruptions");
    if (interruptions &&
        fc_read_keys(diagnostics, interruptions, "interruptions", "every duration")) {
        fc_read_required(diagnostics, interruptions, "every", "1ms");
        fc_read_required(diagnostics, interruptions, "duration", "20us");
    }
    fc_noise noise = {fc_read_quantity(diagnostics, map, "compute", fc_parse_fraction, 0),
                      fc_read_quantity(diagnostics, map, "latency", fc_parse_fraction, 0),
                      fc_read_quantity(diagnostics, interruptions, "every", fc_parse_time, 0),
                      fc_read_quantity(diagnostics, interruptions, "duration", fc_parse_time, 0)};
    if (interruptions && noise.interval_s == 0)
        fc_fail(diagnostics, interruptions->at, "interruptions need a time above 0 for 'every'");
    return noise;
}
