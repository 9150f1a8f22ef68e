/* Reads what is wrong with a machine. */
#include "models/platform/faults.h"

static const fc_key speed_rows[] = {
    {"failed", FC_KEY_BOOL,
     .meaning = "The cables or the switch carry nothing, and routes avoid them"},
    {"speed", FC_KEY_FRACTION,
     .meaning = "Instead of `failed`: the share of their bandwidth that they keep"},
    {0}};
static const fc_key_table speed_keys = {.rows = speed_rows};

static const fc_key link_fault_rows[] = {
    {"link", FC_KEY_TEXT, .shape = FC_LIST_ONLY,
     .meaning =
         "The two ends of the faulty cables, as in `[leaf0, spine0]`. One end may be a node"},
    {"cables", FC_KEY_INT, .least = 1, .default_text = "all",
     .meaning = "How many of the cables between those ends are faulty"},
    {FC_INCLUDE(speed_keys)},
    {0}};
static const fc_key_table link_fault_keys = {.what = "a link's fault", .rows = link_fault_rows};

static const fc_key switch_fault_rows[] = {
    {"switch", FC_KEY_TEXT, .meaning = "The name of a faulty switch"},
    {FC_INCLUDE(speed_keys)},
    {0}};
static const fc_key_table switch_fault_keys = {.what = "a switch's fault",
                                               .rows = switch_fault_rows};

static const fc_key rank_fault_rows[] = {
    {"rank", FC_KEY_INT, .meaning = "The number of a slow rank"},
    {"slowdown", FC_KEY_NUMBER, "1", FC_FIELD(fc_slow_rank, slowdown),
     .meaning = "Multiplies that rank's CPU time"},
    {"delay", FC_KEY_TIME, "0", FC_FIELD(fc_slow_rank, delay_s),
     .meaning = "Delays that rank's start"},
    {0}};
static const fc_key_table rank_fault_keys = {.what = "a rank's fault", .rows = rank_fault_rows};

static const fc_key fault_rows[] = {{FC_INCLUDE(link_fault_keys)},
                                    {FC_INCLUDE(switch_fault_keys)},
                                    {FC_INCLUDE(rank_fault_keys)},
                                    {0}};
const fc_key_table fc_fault_keys = {"fault", "a fault", fault_rows,
                                    .summary =
                                        "One fault, which names a `link`, a `switch` or a `rank`."};

static const fc_key interruption_rows[] = {
    {"every", FC_KEY_TIME, FC_FIELD(fc_noise, interval_s), .required = "1ms",
     .meaning = "The mean CPU time between two interruptions"},
    {"duration", FC_KEY_TIME, FC_FIELD(fc_noise, interruption_s), .required = "20us",
     .meaning = "The length of each"},
    {0}};
static const fc_key_table interruption_keys = {
    "interruptions", "interruptions", interruption_rows,
    .summary = "Interruptions that arrive as a Poisson process while a CPU works."};

static const fc_key noise_rows[] = {
    {"compute", FC_KEY_FRACTION, "0", FC_FIELD(fc_noise, compute),
     .meaning = "The standard deviation of a log-normal factor on CPU time"},
    {"latency", FC_KEY_FRACTION, "0", FC_FIELD(fc_noise, latency),
     .meaning =
         "The mean of an exponential addition to a message's latency, as a share of that latency"},
    {"interruptions", FC_KEY_MAPPING, FC_SAME_STRUCT, .table = &interruption_keys,
     .meaning = "Pauses of a working CPU, as an operating system causes"},
    {0}};
const fc_key_table fc_noise_keys = {
    "noise", "noise", noise_rows, .summary = "Random variation, drawn from the scenario's `seed`."};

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

/* For a stored fault that names a switch or link of release 0.1.0's wiring: slows the cables that
 * have replaced it. Returns false when there are none. `other` is NULL for a switch. */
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

/* Returns how many cables it slowed, so a speed of 1 only counts them. */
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
    fc_keys_check(diagnostics, fault, &link_fault_keys);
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
    fc_keys_check(diagnostics, fault, &switch_fault_keys);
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
    fc_slow_rank slow = {0};
    fc_keys_read(diagnostics, fault, &rank_fault_keys, &slow);
    slow.rank = fc_read_int(diagnostics, fault, "rank", 0, most_ranks - 1, 0);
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
        else if (fc_keys_check(diagnostics, given, &fc_fault_keys))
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
    fc_noise noise = {0};
    fc_keys_read(diagnostics, map, &fc_noise_keys, &noise);
    const fc_value *interruptions = fc_value_get(map, "interruptions");
    if (interruptions && noise.interval_s == 0)
        fc_fail(diagnostics, interruptions->at, "interruptions need a time above 0 for 'every'");
    return noise;
}
