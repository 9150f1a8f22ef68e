/* The interface of a network, by running programs over one that only this file knows. Also the
 * table of link models, and where SimGrid's solver is used. */
#include "sim/network/link_models.h"
#include "sim/simgrid/bridge.h"
#include "tests/logs.h"

/* A network on which every message takes LEAVING_US to leave, and then HOP_US for each link of its
 * path. Like a network with queues, it reports a delivery only when that happens. */
enum { LEAVING_US = 7, HOP_US = 100, TICKS_PER_US = 1000000 };

typedef struct {
    fc_network network;
    fc_network_setup setup;
    fc_heap leaving, travelling; /* of messages, by when they will have done so */
} delay_network;

static fc_ticks first_time(const fc_heap *messages)
{
    return messages->count ? messages->entries[0].key : FC_NEVER;
}

static void delay_advance(fc_network *network, fc_ticks now)
{
    delay_network *self = (delay_network *)network;
    while (first_time(&self->leaving) <= now) {
        fc_network_message *message = fc_heap_pop(&self->leaving).item;
        fc_heap_push(&self->travelling, now + message->latency, message);
        self->setup.left(self->setup.listener, message);
    }
    while (first_time(&self->travelling) <= now)
        self->setup.delivered(self->setup.listener, fc_heap_pop(&self->travelling).item);
}

static fc_time_alone delay_send(fc_network *network, fc_network_message *message, fc_ticks now)
{
    delay_network *self = (delay_network *)network;
    const fc_op *op = &message->request.op;
    fc_subflow subflow =
        fc_send_subflow(self->setup.program, self->setup.fabric, op, message->profile);
    g_auto(fc_route) route = {0};
    g_assert_true(fc_network_route(&self->setup, &subflow, op->bytes, &route));
    message->latency = (fc_ticks)route.count * HOP_US * TICKS_PER_US;
    fc_heap_push(&self->leaving, now + LEAVING_US * TICKS_PER_US, message);
    return (fc_time_alone){LEAVING_US * TICKS_PER_US, LEAVING_US * TICKS_PER_US};
}

static fc_ticks delay_settle(fc_network *network, fc_ticks now G_GNUC_UNUSED)
{
    const delay_network *self = (const delay_network *)network;
    return MIN(first_time(&self->leaving), first_time(&self->travelling));
}

static void delay_free(fc_network *network)
{
    delay_network *self = (delay_network *)network;
    fc_heap_clear(&self->leaving);
    fc_heap_clear(&self->travelling);
    g_free(self);
}

static fc_network *delay_new(const fc_network_setup *setup)
{
    delay_network *self = g_new(delay_network, 1);
    *self = (delay_network){{delay_advance, delay_send, delay_settle, delay_free}, .setup = *setup};
    return &self->network;
}

static const fc_link_model delay_model = {
    .name = "delay", .new_network = delay_new, .needs_real_paths = true};

/* On one switch a path has two links. */
enum { PATH_US = 2 * HOP_US };

FC_TEST(a_send_ends_when_its_message_has_left_and_the_receive_when_it_is_delivered)
{
    fc_test_write("one.goal", "num_ranks 2\nrank 0 {\na: send 1000b to 1\n}\n"
                              "rank 1 {\na: recv 1000b from 0\n}\n");
    g_autoptr(json_t) result = fc_test_simulate_on(
        &delay_model, PLAIN("overhead: 2us") ", workload: {kind: replay, trace: one.goal}");
    assert_exact(fc_test_number(result, "rank_time_s.0") * 1e6, 2 + LEAVING_US);
    assert_exact(fc_test_number(result, "rank_time_s.1") * 1e6, 2 + LEAVING_US + PATH_US + 2);
    assert_exact(fc_test_number(result, "explanation.breakdown.overhead") * 1e6, 4);
    assert_exact(fc_test_number(result, "explanation.breakdown.serialisation") * 1e6, LEAVING_US);
    assert_exact(fc_test_number(result, "explanation.breakdown.latency") * 1e6, PATH_US);
}

/* The request and its answer take the link's latency of 10 us each. */
FC_TEST(any_network_has_rendezvous_above_it)
{
    g_autoptr(json_t) result = fc_test_simulate_on(
        &delay_model,
        PLAIN("protocol: write") ", ranks: 8, workload: {kind: collective, "
                                 "collective: bcast, algorithm: binomial, size: 1MB}");
    assert_exact(fc_test_number(result, "time_s") * 1e6, 3 * (20 + LEAVING_US + PATH_US));
}

#define LONG_RING                                                                                  \
    "platform: {nodes: {count: 512}, network: {link: {bandwidth: 1GB/s, latency: 10us}}}, "        \
    "workload: {kind: collective, collective: allgather, algorithm: ring, size: 512kB}"

FC_TEST(a_network_gets_only_the_shortcuts_that_it_allows)
{
    fc_link_model skipping = delay_model;
    skipping.allows_skipping = true;
    g_autoptr(json_t) whole = fc_test_simulate_on(&delay_model, LONG_RING);
    g_autoptr(json_t) shortened = fc_test_simulate_on(&skipping, LONG_RING);
    g_assert_cmpfloat(fc_test_number(whole, "skipped_messages"), ==, 0);
    g_assert_cmpfloat(fc_test_number(shortened, "skipped_messages"), >, 0);
    assert_exact(fc_test_number(whole, "time_s") * 1e6, 511 * (LEAVING_US + PATH_US));
    assert_exact(fc_test_number(shortened, "time_s") * 1e6, 511 * (LEAVING_US + PATH_US));
}

/* Eight leaves of four nodes, under four spines. */
FC_TEST(an_unpooled_fabric_sprays_over_paths_of_real_cables)
{
    g_autoptr(fc_platform) platform = fc_test_platform(
        "{nodes: {count: 32}, network: {link: {bandwidth: 1GB/s, latency: 1us}, routing: adaptive, "
        "topology: {kind: fat-tree, radix: 8}}}");
    const fc_topology *topology = platform->topology;
    fc_placement placement = {2, 2, (fc_location[]){{0, 0}, {7, 0}}};
    g_autoptr(fc_fabric) fabric = fc_fabric_new_unpooled(platform, &placement, 1);
    g_autoptr(GHashTable) spines = g_hash_table_new(NULL, NULL);
    g_auto(fc_route) route = {0};
    for (int label = 0; label < 64; label++) {
        fc_subflow subflow = {.to = 1, .stripes = 1, .connection = label};
        g_assert_true(fc_fabric_route(fabric, &subflow, 0, &route, NULL));
        g_assert_cmpint(route.count, ==, 4);
        const fc_arc *up = &fabric->arcs[route.hops[1].link],
                     *down = &fabric->arcs[route.hops[2].link];
        g_assert_cmpint(up->from, ==, fc_topology_switch_at(topology, 0));
        g_assert_cmpint(up->to, ==, down->from);
        g_assert_cmpint(down->to, ==, fc_topology_switch_at(topology, 7));
        assert_exact(up->bandwidth_Bps, 1e9);
        g_hash_table_add(spines, GINT_TO_POINTER(up->to));
    }
    g_assert_cmpuint(g_hash_table_size(spines), ==, 4);
}

FC_TEST(every_link_model_of_the_table_is_offered_to_the_user)
{
    g_auto(fc_outcome) help = fc_test_shell("fabricast run --help");
    g_auto(fc_outcome) refusal = fc_test_shell(
        "fabricast run --platform ideal --collective barrier --link-model unheard-of");
    const fc_link_model *model;
    for (int i = 0; (model = fc_link_model_at(i)); i++) {
        g_assert_true(fc_link_model_named(model->name) == model);
        assert_contains(help.out, model->name);
        assert_contains(refusal.err, model->name);
    }
    g_assert_null(fc_link_model_named("unheard-of"));
}

/* SimGrid's solver, with every flow twice as long, so that a time shows whether it was used. */
static void (*start_in_simgrid)(fc_solver *solver, const fc_flow *flow, fc_ticks now);

static void start_doubled(fc_solver *solver, const fc_flow *flow, fc_ticks now)
{
    fc_flow doubled = *flow;
    doubled.bytes *= 2;
    start_in_simgrid(solver, &doubled, now);
}

static fc_solver *doubling_solver_new(const fc_solver_setup *setup)
{
    fc_solver *solver = fc_simgrid_kernel.new_simgrid_solver(setup);
    start_in_simgrid = solver->start;
    solver->start = start_doubled;
    return solver;
}

/* Its calls are condensed, and the disks are busy while they are rehearsed. */
#define TRAINING_AT(bandwidth)                                                                     \
    "platform: {nodes: {count: 128, disk: 100MB/s}, network: {link: {bandwidth: " bandwidth        \
    ", latency: 1us}}}, tolerance: 0.5%, workload: {kind: training, model: vgg16, batch: 1, "      \
    "step_time: 10ms, algorithm: ring, input: {sample_size: 5MB}}"

FC_TEST(rehearsals_use_simgrids_solver_when_the_run_does)
{
    fc_kernel kernel = fc_simgrid_kernel;
    kernel.new_simgrid_solver = doubling_solver_new;
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autoptr(json_t) doubled =
        fc_test_simulate_with(&diagnostics, &kernel, TRAINING_AT("2GB/s") ", solver: simgrid");
    g_assert_no_error(diagnostics.error);
    g_assert_cmpfloat(fc_test_number(doubled, "skipped_messages"), >,
                      0.9 * fc_test_number(doubled, "messages"));
    assert_near(fc_test_number(doubled, "time_s") * 1e6,
                fc_test_time_us("%s", TRAINING_AT("1GB/s")), 1e-5);
}

FC_TEST(a_fit_says_that_its_search_cannot_use_simgrids_solver)
{
    fc_test_measure("pair.csv", 0, 1,
                    "--platform edr-64 --ranks 2 --collective pingpong --size 1..1KiB");
    g_auto(fc_outcome) usual = fc_test_shell("fabricast calibrate --platform edr-64 pair.csv");
    g_auto(fc_outcome) reference =
        fc_test_shell("fabricast calibrate --platform edr-64 pair.csv --set solver=simgrid");
    g_assert_cmpint(usual.status, ==, 0);
    g_assert_cmpint(reference.status, ==, 0);
    g_assert_null(strstr(usual.err, "solver"));
    assert_contains(reference.err, "searches for its parameters with the solver incremental");
}
