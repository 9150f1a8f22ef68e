/* The solvers where many flows share a link and start at different times, so that the incremental
 * one bundles them. They are held to the textbook algorithm, to a formula and to SimGrid's solver.
 */
#include "sim/network/flow/solvers.h"
#include "tests/support.h"

enum { FLOWS = 400, LINKS = 66, MOST_HOPS = 4, UNITS = 2, HUBS = 2 };

typedef struct {
    fc_hop hops[MOST_HOPS];
    int hop_count;
    double bytes, limit_Bps;
    fc_ticks start, end;
    /* For the textbook algorithm: */
    double left_bytes, rate_Bps;
    fc_ticks expected_end;
} test_flow;

/* The flows are in the order of their starts. The first links are hubs, and the others ports. */
typedef struct {
    double capacity_Bps[LINKS];
    test_flow flows[FLOWS];
} traffic;

static double capacity(const void *links, int link)
{
    return ((const traffic *)links)->capacity_Bps[link];
}

static void note_end(void *listener G_GNUC_UNUSED, void *owner, fc_ticks time)
{
    test_flow *flow = owner;
    g_assert_cmpfloat(flow->end, ==, 0);
    flow->end = time;
}

static void start_flow(fc_solver *solver, const traffic *all, test_flow *flow)
{
    double alone_Bps = INFINITY;
    for (int i = 0; i < flow->hop_count; i++)
        alone_Bps = MIN(alone_Bps, capacity(all, flow->hops[i].link) * UNITS / flow->hops[i].units);
    solver->start(solver,
                  &(fc_flow){.route = &(fc_route){.hops = flow->hops, .count = flow->hop_count},
                             .bytes = flow->bytes,
                             .limit_Bps = MIN(flow->limit_Bps, alone_Bps),
                             .limited = flow->limit_Bps < alone_Bps,
                             .owner = flow},
                  flow->start);
}

static void run_solver(traffic *all, fc_solver_new *new_solver, double tolerance)
{
    fc_solver *solver = new_solver(&(fc_solver_setup){.link_count = LINKS,
                                                      .route_units = UNITS,
                                                      .links = all,
                                                      .capacity_Bps = capacity,
                                                      .ended = note_end,
                                                      .tolerance = tolerance});
    int started = 0;
    for (fc_ticks now = 0; now < FC_NEVER;) {
        solver->advance(solver, now);
        for (; started < FLOWS && all->flows[started].start == now; started++)
            start_flow(solver, all, &all->flows[started]);
        now = solver->settle(solver, now);
        if (started < FLOWS)
            now = MIN(now, all->flows[started].start);
    }
    solver->free(solver);
}

/* One round of progressive filling. Finds the lowest rate at which a link or a limit stops a flow
 * that has no rate yet, and gives it to the flows that it stops. Returns whether there were any. */
static bool fill_one_level(const traffic *all, GPtrArray *live)
{
    double used_Bps[LINKS] = {0}, rising[LINKS] = {0}, most_Bps[FLOWS], level_Bps = INFINITY;
    test_flow **flows = (test_flow **)live->pdata;
    for (guint i = 0; i < live->len; i++)
        for (int j = 0; j < flows[i]->hop_count; j++) {
            fc_hop hop = flows[i]->hops[j];
            used_Bps[hop.link] += flows[i]->rate_Bps * hop.units / UNITS;
            rising[hop.link] += flows[i]->rate_Bps == 0 ? (double)hop.units / UNITS : 0;
        }
    for (guint i = 0; i < live->len; i++) {
        most_Bps[i] = flows[i]->rate_Bps == 0 ? flows[i]->limit_Bps : INFINITY;
        for (int j = 0; flows[i]->rate_Bps == 0 && j < flows[i]->hop_count; j++) {
            int link = flows[i]->hops[j].link;
            most_Bps[i] = MIN(most_Bps[i], (capacity(all, link) - used_Bps[link]) / rising[link]);
        }
        level_Bps = MIN(level_Bps, most_Bps[i]);
    }
    for (guint i = 0; level_Bps < INFINITY && i < live->len; i++)
        if (most_Bps[i] <= level_Bps * (1 + 1e-12))
            flows[i]->rate_Bps = level_Bps;
    return level_Bps < INFINITY;
}

/* Works out all the rates from nothing at every start and end. */
static void run_textbook(traffic *all)
{
    g_autoptr(GPtrArray) live = g_ptr_array_new();
    int started = 0;
    fc_ticks now = 0;
    while (started < FLOWS || live->len) {
        for (; started < FLOWS && all->flows[started].start <= now; started++) {
            all->flows[started].left_bytes = all->flows[started].bytes;
            g_ptr_array_add(live, &all->flows[started]);
        }
        test_flow **flows = (test_flow **)live->pdata;
        for (guint i = 0; i < live->len; i++)
            flows[i]->rate_Bps = 0;
        while (fill_one_level(all, live))
            continue;
        fc_ticks next = started < FLOWS ? all->flows[started].start : FC_NEVER;
        for (guint i = 0; i < live->len; i++) {
            flows[i]->expected_end =
                now + flows[i]->left_bytes / flows[i]->rate_Bps * FC_TICKS_PER_S;
            next = MIN(next, flows[i]->expected_end);
        }
        for (guint i = live->len; i-- > 0;) {
            flows[i]->left_bytes -= flows[i]->rate_Bps * fc_to_seconds(next - now);
            if (flows[i]->expected_end <= next)
                g_ptr_array_remove_index_fast(live, i);
        }
        now = next;
    }
}

static void add_hop(test_flow *flow, int link, int units)
{
    flow->hops[flow->hop_count++] = (fc_hop){link, units};
}

/* Flows between `ports` ports, in bursts. `hub_share` of them also cross a hub, and a few cross two
 * hubs or one twice. Few ports make routes repeat, and slow ones take the bottleneck from a hub. */
static void draw_traffic(traffic *all, GRand *random, int ports, double port_Bps, double hub_share)
{
    static const double limits_Bps[] = {INFINITY, 1e8, 3e7};
    int limit_count = g_rand_int_range(random, 1, 4);
    for (int link = 0; link < LINKS; link++)
        all->capacity_Bps[link] = link < HUBS ? 1e9 : port_Bps * g_rand_int_range(random, 1, 4);
    fc_ticks now = 0;
    for (test_flow *flow = all->flows; flow < all->flows + FLOWS; flow++) {
        now += 2e8 * g_rand_int_range(random, 0, g_rand_double(random) < 0.01 ? 1000 : 4);
        *flow = (test_flow){.bytes = 2e5 * g_rand_int_range(random, 1, 10),
                            .limit_Bps = limits_Bps[g_rand_int_range(random, 0, limit_count)],
                            .start = now};
        add_hop(flow, HUBS + 2 * g_rand_int_range(random, 0, ports), UNITS);
        if (g_rand_double(random) < hub_share)
            add_hop(flow, g_rand_double(random) < 0.2, g_rand_double(random) < 0.1 ? 1 : UNITS);
        add_hop(flow, HUBS + 2 * g_rand_int_range(random, 0, ports) + 1, UNITS);
        if (g_rand_double(random) < hub_share / 20)
            add_hop(flow, 0, UNITS);
    }
}

static void compare_with_textbook(int ports, double port_Bps, double hub_share)
{
    g_autofree traffic *all = g_new(traffic, 1);
    for (int seed = 0; seed < 8; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        draw_traffic(all, random, ports, port_Bps, hub_share);
        run_solver(all, fc_incremental_solver_new, 0);
        run_textbook(all);
        for (const test_flow *flow = all->flows; flow < all->flows + FLOWS; flow++)
            assert_near(flow->end, flow->expected_end, 1e-8);
    }
}

FC_TEST(stepped_flows_end_within_the_tolerance_of_the_textbook)
{
    static const double TOLERANCE = 0.005;
    g_autofree traffic *all = g_new(traffic, 1);
    for (int seed = 0; seed < 8; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        draw_traffic(all, random, 4 << seed % 4, 2e8, 0.5);
        run_solver(all, fc_stepping_solver_new, TOLERANCE);
        run_textbook(all);
        for (const test_flow *flow = all->flows; flow < all->flows + FLOWS; flow++)
            assert_near(flow->end, flow->expected_end, TOLERANCE);
    }
}

FC_TEST(flows_on_routes_that_repeat_end_as_the_textbook_says)
{
    compare_with_textbook(1, 1e9, 0);
    compare_with_textbook(3, 2e8, 0);
    compare_with_textbook(3, 2e8, 0.5);
}

FC_TEST(flows_that_share_only_a_hub_end_as_the_textbook_says)
{
    compare_with_textbook(32, 1e9, 1);
    compare_with_textbook(32, 2e8, 1);
}

FC_TEST(flows_whose_bottleneck_moves_between_hub_and_port_end_as_the_textbook_says)
{
    compare_with_textbook(32, 5e7, 1);
    compare_with_textbook(32, 1e8, 0.7);
    compare_with_textbook(8, 2e8, 0.8);
}

/* A link that is never idle has sent all the bytes after their sum divided by its capacity. Flows
 * of one size get equal shares of it, so they end in the order in which they began. */
FC_TEST(a_crowded_hub_is_never_idle_and_keeps_equal_flows_in_order)
{
    g_autofree traffic *all = g_new(traffic, 1);
    for (int link = 0; link < LINKS; link++)
        all->capacity_Bps[link] = 1e9;
    for (int i = 0; i < FLOWS; i++)
        all->flows[i] = (test_flow){.hops = {{0, UNITS}, {HUBS + i % (LINKS - HUBS), UNITS}},
                                    .hop_count = 2,
                                    .bytes = 1e6,
                                    .limit_Bps = INFINITY,
                                    .start = i * 5e8};
    run_solver(all, fc_incremental_solver_new, 0);
    for (int i = 1; i < FLOWS; i++)
        g_assert_cmpfloat(all->flows[i - 1].end, <, all->flows[i].end);
    assert_near(fc_to_seconds(all->flows[FLOWS - 1].end), FLOWS * 1e6 / 1e9, 1e-9);
}

FC_TEST(the_solvers_agree_on_crowded_nics_and_memory)
{
    static const char *const settings[] = {
        "ranks: 64, vary: {nodes.memory_bandwidth: [100GB/s]}, workload: {size: 1KiB",
        "ranks: 32, vary: {nodes.memory_bandwidth: [10GB/s]}, workload: {size: 2KiB",
        "ranks: 40, vary: {nodes.memory_bandwidth: [20GB/s]}, workload: {size: 4KiB"};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autofree char *scenario = g_strdup_printf(
            "platform: hdr-256, %s, collective: alltoall, algorithm: linear}", settings[i]);
        assert_exact(fc_test_time_us("%s, solver: incremental, tolerance: 0", scenario),
                     fc_test_time_us("%s, solver: simgrid", scenario));
    }
}
