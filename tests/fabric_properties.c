/* What must hold on every topology under every routing, tried on seeded random ones. */
#include "base/hash.h"
#include "models/platform/topology/tree_design.h"
#include "sim/simgrid/bridge.h"
#include "tests/random_fabric.h"
#include "tests/support.h"

/* Whether the arcs of a route form no cycle: taking away those from a switch that none enters
 * must leave nothing. */
static bool is_loop_free(const fc_graph *graph, const fc_route *route)
{
    g_autofree int *entering = g_new0(int, graph->switch_count);
    g_autofree bool *taken = g_new0(bool, route->count + 1);
    for (int i = 0; i < route->count; i++)
        entering[graph->arcs[route->hops[i].link].to]++;
    int left = route->count;
    for (int pass = 0; pass < route->count && left; pass++)
        for (int i = 0; i < route->count; i++) {
            const fc_arc *arc = &graph->arcs[route->hops[i].link];
            if (!taken[i] && entering[arc->from] == 0) {
                taken[i] = true;
                entering[arc->to]--;
                left--;
            }
        }
    return left == 0;
}

/* All of a transfer leaves the first switch and reaches the last, and every other passes on what it
 * gets. */
static void check_route(fc_router *router, const fc_topology *topology, int from, int to,
                        uint64_t connection)
{
    const fc_graph *graph = fc_router_graph(router);
    g_auto(fc_route) route = {0};
    if (fc_router_follows_demand(router))
        fc_router_count_demand(router, from, to, 1);
    fc_router_route(router, from, to, connection, &route);
    g_autofree int *balance = g_new0(int, graph->switch_count);
    balance[fc_topology_switch_at(topology, from)] += fc_router_units(router);
    balance[fc_topology_switch_at(topology, to)] -= fc_router_units(router);
    for (int i = 0; i < route.count; i++) {
        const fc_arc *arc = &graph->arcs[route.hops[i].link];
        g_assert_cmpfloat(arc->bandwidth_Bps, >, 0);
        balance[arc->from] -= route.hops[i].units;
        balance[arc->to] += route.hops[i].units;
    }
    for (int i = 0; i < graph->switch_count; i++)
        g_assert_cmpint(balance[i], ==, 0);
    g_assert_true(is_loop_free(graph, &route));
}

static void fail_cables(GRand *random, fc_topology *topology, int count)
{
    fc_graph *graph = topology->graph;
    topology->irregular |= count > 0;
    for (int i = 0; i < count && graph->arc_count; i++) {
        int arc = g_rand_int_range(random, 0, graph->arc_count), from = graph->arcs[arc].from,
            to = graph->arcs[arc].to;
        graph->arcs[arc].bandwidth_Bps = 0;
        graph->arcs[fc_graph_seek(graph, to, from) + arc - fc_graph_seek(graph, from, to)]
            .bandwidth_Bps = 0;
    }
}

FC_TEST(every_route_is_connected_and_loop_free)
{
    for (int trial = 0; trial < FC_RANDOM_FABRIC_KINDS * 3 * 8; trial++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(trial);
        g_autofree char *yaml = fc_random_fabric(random, trial % FC_RANDOM_FABRIC_KINDS, trial % 3);
        g_autoptr(fc_platform) platform = fc_test_platform("%s", yaml);
        const fc_topology *topology = platform->topology;
        int failures = trial % 2 ? g_rand_int_range(random, 1, 5) : 0;
        fail_cables(random, platform->topology, failures);
        fc_router *router = fc_router_new(topology, platform->routing);
        for (int pair = 0; pair < topology->nodes * topology->nodes; pair++) {
            int from = fc_topology_port(topology, pair / topology->nodes, 0);
            int to = fc_topology_port(topology, pair % topology->nodes, pair % topology->nics);
            g_assert_true(failures || fc_router_connects(router, from, to));
            if (fc_router_connects(router, from, to))
                check_route(router, topology, from, to, g_rand_int(random));
        }
        fc_router_free(router);
    }
}

/* Routes `count` connections between two ports, and adds them to the loads of the arcs. */
static void add_load(fc_router *router, int from, int to, int count, int *load)
{
    for (int connection = 0; connection < count; connection++) {
        g_auto(fc_route) route = {0};
        fc_router_route(router, from, to, fc_hash(fc_hash(from, to), connection), &route);
        for (int i = 0; i < route.count; i++)
            load[route.hops[i].link]++;
    }
}

typedef struct {
    int first, end;
} switches;

static void check_load(const fc_graph *graph, const int *load, switches from, switches to,
                       double expected, double share)
{
    for (int arc = graph->first[from.first]; arc < graph->first[from.end]; arc++)
        if (graph->arcs[arc].to >= to.first && graph->arcs[arc].to < to.end)
            assert_near(load[arc], expected, share);
}

/* The first pod sends to as many consecutive ports of the second as it has uplinks. */
static void check_core_balance(fc_router *router, const fc_topology *topology)
{
    const fc_tree *tree = topology->shape;
    const fc_graph *graph = topology->graph;
    switches near = {tree->leaves, tree->leaves + tree->spines},
             far = {near.end, near.end + tree->spines},
             cores = {tree->leaves + tree->pods * tree->spines, graph->switch_count};
    g_autofree int *load = g_new0(int, graph->arc_count);
    for (int i = 0; i < tree->uplinks * tree->spine_uplinks; i++)
        add_load(router, 0, tree->pod_size * tree->leaf_size + i, 1, load);
    check_load(graph, load, (switches){0, 1}, near, tree->spine_uplinks, 0);
    check_load(graph, load, near, cores, 1, 0);
    check_load(graph, load, cores, far, 1, 0);
}

/* The first leaf sends to as many consecutive ports of the second as it has uplinks. */
static void check_leaf_balance(fc_router *router, const fc_topology *topology, bool is_hashed)
{
    /* The count of hashed connections on a cable has a standard deviation below 30. */
    int each = is_hashed ? 900 : 1;
    double share = is_hashed ? 5 * 30.0 / each : 0;
    const fc_tree *tree = topology->shape;
    const fc_graph *graph = topology->graph;
    g_autofree int *load = g_new0(int, graph->arc_count);
    for (int i = 0; i < tree->uplinks; i++)
        add_load(router, i, tree->leaf_size + i, each, load);
    switches all = {0, graph->switch_count};
    check_load(graph, load, (switches){0, 1}, all, each, share);
    check_load(graph, load, all, (switches){1, 2}, each, share);
}

FC_TEST(routes_load_the_cables_of_any_fat_tree_evenly)
{
    static const char *const routings[] = {"static", "ecmp", "adaptive"};
    int trees_with_cores = 0;
    for (int trial = 0; trial < 300; trial++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(trial);
        g_autofree char *yaml = fc_random_tree(random, 8 + trial % 7 * 4, routings[trial % 3]);
        g_autoptr(fc_platform) platform = fc_test_platform("%s", yaml);
        const fc_topology *topology = platform->topology;
        const fc_tree *tree = topology->shape;
        fc_router *router = fc_router_new(topology, platform->routing);
        for (int pair = 0; pair < 50; pair++) {
            int from = g_rand_int_range(random, 0, topology->port_count);
            check_route(router, topology, from, g_rand_int_range(random, 0, topology->port_count),
                        pair);
        }
        if (platform->routing != FC_ROUTING_ADAPTIVE && tree->leaves > 1)
            check_leaf_balance(router, topology, platform->routing == FC_ROUTING_ECMP);
        if (platform->routing == FC_ROUTING_STATIC && tree->pods > 2) {
            check_core_balance(router, topology);
            trees_with_cores++;
        }
        fc_router_free(router);
    }
    g_assert_cmpint(trees_with_cores, >, 5);
}

/* A solver that stands between the link model and the real one, and notes every flow. */
typedef struct {
    fc_ticks start, end;
    double bytes;
    fc_route route;
    void *owner;
} noted_flow;

static struct {
    fc_solver solver, *real;
    fc_solver_new *new_real;
    fc_solver_setup setup;
    GPtrArray *flows;
    double *capacity_Bps;
} spy;

static void spy_ended(void *listener, void *owner, fc_ticks time)
{
    noted_flow *flow = owner;
    flow->end = time;
    spy.setup.ended(listener, flow->owner, time);
}

static void spy_start(fc_solver *solver G_GNUC_UNUSED, const fc_flow *flow, fc_ticks now)
{
    noted_flow *noted = g_new0(noted_flow, 1);
    *noted = (noted_flow){now, FC_NEVER, flow->bytes, {0}, flow->owner};
    for (int i = 0; i < flow->route->count; i++)
        fc_route_add(&noted->route, flow->route->hops[i].link, flow->route->hops[i].units);
    g_ptr_array_add(spy.flows, noted);
    fc_flow passed = *flow;
    passed.owner = noted;
    spy.real->start(spy.real, &passed, now);
}

static fc_ticks spy_settle(fc_solver *solver G_GNUC_UNUSED, fc_ticks now)
{
    return spy.real->settle(spy.real, now);
}

static void spy_advance(fc_solver *solver G_GNUC_UNUSED, fc_ticks now)
{
    spy.real->advance(spy.real, now);
}

static void spy_free(fc_solver *solver G_GNUC_UNUSED)
{
    spy.real->free(spy.real);
}

static fc_solver *spy_new(const fc_solver_setup *setup)
{
    spy.setup = *setup;
    spy.capacity_Bps = g_new(double, setup->link_count);
    for (int link = 0; link < setup->link_count; link++)
        spy.capacity_Bps[link] = setup->capacity_Bps(setup->links, link);
    fc_solver_setup passed = *setup;
    passed.ended = spy_ended;
    spy.real = spy.new_real(&passed);
    spy.solver = (fc_solver){spy_start, spy_settle, spy_advance, spy_free, .joins_subflows = false};
    return &spy.solver;
}

static void free_noted(void *flow)
{
    fc_route_clear(&((noted_flow *)flow)->route);
    g_free(flow);
}

/* The flows that lie wholly within a span of time cannot have put more on a link than it carries.
 */
static void check_span(fc_ticks start, fc_ticks end)
{
    g_autofree double *load = g_new0(double, spy.setup.link_count);
    for (guint i = 0; i < spy.flows->len; i++) {
        const noted_flow *flow = spy.flows->pdata[i];
        for (int hop = 0; flow->start >= start && flow->end <= end && hop < flow->route.count;
             hop++)
            load[flow->route.hops[hop].link] +=
                flow->bytes * flow->route.hops[hop].units / spy.setup.route_units;
    }
    for (int link = 0; link < spy.setup.link_count; link++)
        if (load[link] > 0)
            g_assert_cmpfloat(load[link], <=,
                              spy.capacity_Bps[link] * fc_to_seconds(end - start + 2) * (1 + 1e-7));
}

FC_TEST(no_link_carries_more_than_its_rate_and_bytes_are_conserved)
{
    for (int trial = 0; trial < FC_RANDOM_FABRIC_KINDS * 3 * 2; trial++) {
        spy.new_real = trial % 2 ? fc_incremental_solver_new : fc_simgrid_kernel.new_simgrid_solver;
        g_autoptr(GRand) random = g_rand_new_with_seed(trial);
        g_autofree char *yaml = fc_random_fabric(random, trial % FC_RANDOM_FABRIC_KINDS, trial % 3);
        double sent_bytes = fc_random_traffic(random, 12, 50), carried_bytes = 0;
        g_autofree char *scenario = g_strdup_printf(
            "platform: %s, solver: simgrid, workload: {kind: replay, trace: random.goal}", yaml);
        g_auto(fc_diagnostics) diagnostics = {0};
        g_autoptr(GPtrArray) flows = spy.flows = g_ptr_array_new_with_free_func(free_noted);
        g_autoptr(json_t) result = fc_test_simulate_with(
            &diagnostics, &(fc_kernel){.run = fc_simgrid_kernel.run, .new_simgrid_solver = spy_new},
            scenario);
        g_assert_no_error(diagnostics.error);
        for (guint i = 0; i < flows->len; i++) {
            const noted_flow *flow = flows->pdata[i];
            carried_bytes += flow->bytes;
            g_assert_true(isfinite(flow->end));
            for (guint j = 0; j < flows->len; j++)
                check_span(flow->start, ((const noted_flow *)flows->pdata[j])->end);
        }
        assert_exact(carried_bytes, sent_bytes);
        assert_exact(fc_test_number(result, "network_bytes"), sent_bytes);
        g_clear_pointer(&spy.capacity_Bps, g_free);
    }
}
