/* What must hold on every lossless fabric, tried on seeded random topologies and traffic. */
#include <gsl/gsl_statistics_double.h>

#include "sim/network/link_models.h"
#include "sim/network/lossless/balance.h"
#include "sim/network/packet/state.h"
#include "tests/random_fabric.h"
#include "tests/support.h"

enum { ADAPTIVE = 2, ROUTINGS = 4, RANKS = 12 };

/* A random platform with more keys of its network. Virtual lanes keep any graph from deadlock. */
static char *lossless_fabric(GRand *random, int trial, const char *network_keys)
{
    g_autofree char *yaml =
        fc_random_fabric(random, trial % FC_RANDOM_FABRIC_KINDS, trial % ROUTINGS);
    g_auto(GStrv) halves = g_strsplit(yaml, "network: {", 2);
    return g_strdup_printf("%snetwork: {virtual_lanes: true, %s, %s", halves[0], network_keys,
                           halves[1]);
}

/* The packet network, stopped after each of its instants and inspected. */
static struct {
    fc_ticks (*settle)(fc_network *network, fc_ticks now);
    GHashTable *counted_until; /* from a link to the `idle_at` of its last chunk, as a double */
    double sent_bytes, arrived_bytes, fullest;
} inspection;

static fc_ticks at_once(void *listener G_GNUC_UNUSED)
{
    return 0;
}

static void add_to(GHashTable *sums, void *key, double value)
{
    if (!g_hash_table_contains(sums, key))
        g_hash_table_insert(sums, key, g_new0(double, 1));
    *(double *)g_hash_table_lookup(sums, key) += value;
}

static void count_new_chunk(fc_packet_link *link)
{
    add_to(inspection.counted_until, link, 0);
    double *counted_until = g_hash_table_lookup(inspection.counted_until, link);
    if (link->idle_at == *counted_until)
        return;
    g_assert_cmpfloat(link->idle_at - link->sending.bytes * link->ticks_per_byte, >=,
                      *counted_until - 1);
    *counted_until = link->idle_at;
    inspection.sent_bytes += link->leaves_nic ? link->sending.bytes : 0;
    inspection.arrived_bytes += link->to < 0 ? link->sending.bytes : 0;
}

/* Adds up each buffer from the chunks that are in it, without trusting the credits. */
static fc_ticks inspected_settle(fc_network *network, fc_ticks now)
{
    fc_ticks next = inspection.settle(network, now);
    const fc_packets *self = (const fc_packets *)network;
    g_autoptr(GHashTable) held_bytes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < self->used_links->len; i++) {
        fc_packet_link *link = self->used_links->pdata[i];
        count_new_chunk(link);
        if (link->is_busy && link->sending.input)
            add_to(held_bytes, link->sending.input, link->sending.bytes);
        const fc_packet_lane *lane = &link->first_lane;
        do
            for (const fc_chunk *chunk = lane->first; chunk; chunk = chunk->next)
                add_to(held_bytes, chunk->input, chunk->bytes);
        while ((lane = lane->next) != &link->first_lane);
    }
    double buffer_bytes = (double)self->setup.fabric->platform->buffer_bytes;
    g_autoptr(GList) sums = g_hash_table_get_values(held_bytes);
    for (const GList *sum = sums; sum; sum = sum->next)
        inspection.fullest = MAX(inspection.fullest, *(double *)sum->data / buffer_bytes);
    return next;
}

static fc_network *inspected_new(const fc_network_setup *setup)
{
    fc_network_setup stepping = *setup;
    stepping.next_host_event = at_once;
    fc_network *network = fc_link_model_named("packet")->new_network(&stepping);
    inspection.settle = network->settle;
    network->settle = inspected_settle;
    return network;
}

FC_TEST(packets_overflow_no_buffer_and_no_link_and_every_byte_arrives)
{
    fc_link_model inspected = *fc_link_model_named("packet");
    inspected.new_network = inspected_new;
    for (int trial = 0; trial < FC_RANDOM_FABRIC_KINDS * ROUTINGS; trial++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(trial);
        g_autofree char *yaml =
            lossless_fabric(random, trial, trial % 2 ? "buffer: 20kB" : "buffer: 64KiB");
        double bytes = fc_random_traffic(random, RANKS, 50);
        g_autofree char *scenario =
            g_strdup_printf("platform: %s, workload: {kind: replay, trace: random.goal}", yaml);
        g_autoptr(GHashTable) counted = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        inspection.counted_until = counted;
        inspection.sent_bytes = inspection.arrived_bytes = inspection.fullest = 0;
        g_autoptr(json_t) result = fc_test_simulate_on(&inspected, scenario);
        assert_exact(inspection.sent_bytes, bytes);
        assert_exact(inspection.arrived_bytes, bytes);
        assert_exact(fc_test_number(result, "network_bytes"), bytes);
        g_assert_cmpfloat(inspection.fullest, <=, 1 + 1e-6);
        g_assert_cmpfloat(inspection.fullest, >, 0.9);
    }
}

/* The queues of a tree of four leaves under one spine: each node's NIC, and then the outputs. */
enum { NODES = 16, LEAVES = 4, TO_NODE = NODES, UP = TO_NODE + NODES, DOWN = UP + LEAVES };
enum { QUEUES = DOWN + LEAVES, BUFFER_BYTES = 65536 };

static void add_flow(fc_balance *balance, int from, int to)
{
    int flow = (int)balance->flows->len, up = UP + from / LEAVES, down = DOWN + to / LEAVES;
    fc_demand demand = {.limit_Bps = 1e9, .first_draw = (int)balance->draws->len, .draws = 1};
    g_array_append_val(balance->flows, demand);
    g_array_append_vals(balance->draws, &(fc_draw){flow, from, 1}, 1);
    const fc_passage near[] = {{flow, from, TO_NODE + to, .share = 1}},
                     far[] = {{flow, from, up, .share = 1},
                              {flow, up, down, .share = 1},
                              {flow, down, TO_NODE + to, .share = 1}};
    if (from / LEAVES == to / LEAVES)
        g_array_append_vals(balance->passages, near, G_N_ELEMENTS(near));
    else
        g_array_append_vals(balance->passages, far, G_N_ELEMENTS(far));
}

/* Every node sends and receives, so that every queue is in use. Others crowd on a few nodes. */
static void fill_balance(fc_balance *balance, GRand *random)
{
    for (int i = 0; i < QUEUES; i++) {
        fc_queue queue = {.is_output = i >= NODES,
                          .sibling = i,
                          .capacity_Bps = i >= UP ? g_rand_double_range(random, 1e9, 4e9) : 1e9,
                          .buffer_bytes = i >= TO_NODE && i < UP ? INFINITY : BUFFER_BYTES,
                          .level_Bps = INFINITY};
        g_array_append_val(balance->queues, queue);
    }
    for (int node = 0; node < NODES; node++)
        add_flow(balance, node, (node + 1) % NODES);
    for (int i = g_rand_int_range(random, 1, 20); i > 0; i--)
        add_flow(balance, g_rand_int_range(random, 6, NODES - 1), g_rand_int_range(random, 0, 6));
}

FC_TEST(a_steady_state_overloads_no_link_and_overflows_no_buffer)
{
    static const double PRECISION = 0.005;
    for (int trial = 0; trial < 200; trial++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(trial);
        fc_balance balance;
        fc_balance_init(&balance);
        fill_balance(&balance, random);
        g_assert_true(fc_balance_solve(&balance, PRECISION));
        double load_Bps[QUEUES] = {0}, held_bytes[QUEUES] = {0}, fullest = 0;
        for (guint i = 0; i < balance.passages->len; i++) {
            const fc_passage *passage = &FC_ITEMS(balance.passages, fc_passage)[i];
            double rate_Bps = FC_ITEMS(balance.flows, fc_demand)[passage->flow].rate_Bps;
            g_assert_cmpfloat(rate_Bps, >, 0);
            load_Bps[passage->to] += rate_Bps;
            load_Bps[passage->from] += passage->from < NODES ? rate_Bps : 0;
            held_bytes[passage->from] += rate_Bps * fc_balance_queue(&balance, passage->to)->wait_s;
        }
        for (int i = 0; i < QUEUES; i++) {
            g_assert_cmpfloat(load_Bps[i] / fc_balance_queue(&balance, i)->capacity_Bps, <=,
                              1 + 1e-9);
            fullest = MAX(fullest, held_bytes[i] / BUFFER_BYTES);
        }
        assert_near(fullest, 1, 4 * PRECISION);
        fc_balance_clear(&balance);
    }
}

/* Each rank sends 8 MB to another. About half of them send to rank 0 or 1. */
static void write_long_flows(GRand *random)
{
    int to[RANKS];
    for (int rank = 0; rank < RANKS; rank++)
        to[rank] = rank > 1 && g_rand_boolean(random)
                       ? g_rand_int_range(random, 0, 2)
                       : (rank + g_rand_int_range(random, 1, RANKS)) % RANKS;
    fc_write_messages("long.goal", to, RANKS, 8000000);
}

static json_t *long_flows_with(int trial, const char *flow_control, const char *link_model)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(trial);
    g_autofree char *yaml = lossless_fabric(random, trial, flow_control);
    write_long_flows(random);
    return fc_test_simulate(
        "platform: %s, link_model: %s, workload: {kind: replay, trace: long.goal}", yaml,
        link_model);
}

/* The mean over the ranks. */
static double difference_of(const json_t *result, const json_t *reference)
{
    double sum = 0;
    for (int rank = 0; rank < RANKS; rank++) {
        g_autofree char *path = g_strdup_printf("rank_time_s.%d", rank);
        sum += fabs(fc_test_number(result, path) / fc_test_number(reference, path) - 1);
    }
    return sum / RANKS;
}

/* Adaptive routing steers packets round a congestion tree, which the solver does not, so only the
 * median holds there. Fair shares are far from the packets, so the traffic tells models apart. */
FC_TEST(the_solver_and_the_packets_agree_on_random_long_flows)
{
    enum { TRIALS = FC_RANDOM_FABRIC_KINDS * ROUTINGS * 2 };
    double lossless_differences[TRIALS], fair_differences[TRIALS];
    for (int trial = 0; trial < TRIALS; trial++) {
        g_autoptr(json_t) packets = long_flows_with(trial, "flow_control: lossless", "packet");
        g_autoptr(json_t) lossless = long_flows_with(trial, "flow_control: lossless", "flow");
        g_autoptr(json_t) fair = long_flows_with(trial, "flow_control: fair", "flow");
        lossless_differences[trial] = difference_of(lossless, packets);
        fair_differences[trial] = difference_of(fair, packets);
        if (trial % ROUTINGS != ADAPTIVE)
            g_assert_cmpfloat(lossless_differences[trial], <, 0.15);
    }
    g_assert_cmpfloat(gsl_stats_median(lossless_differences, 1, TRIALS), <, 0.02);
    g_assert_cmpfloat(gsl_stats_median(fair_differences, 1, TRIALS), >, 0.1);
}
