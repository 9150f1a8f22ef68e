/* The shortcuts of a lone MPI call, symmetry and thinning: what they rest on, and the cases in
 * which they must not be taken. tolerance.c has their random cases. */
#include "base/yaml.h"
#include "models/collective/patterns.h"
#include "models/collective/registry.h"
#include "models/library/plan.h"
#include "tests/support.h"

static void assert_copy_of_rank_0(const fc_call *call, int rank)
{
    bool is_by_xor = call->method->algorithm->symmetry == FC_SYMMETRIC_BY_XOR;
    fc_step first = {0}, own = {0};
    int64_t at = 0;
    for (; fc_call_step(call, 0, at, &first); at = first.next) {
        g_assert_true(fc_call_step(call, rank, at, &own));
        g_assert_true(own.count == first.count && own.next == first.next && own.nic == first.nic);
        g_assert_cmpint(own.alike, ==, 0);
        for (int i = 0; i < own.count; i++) {
            fc_message a = first.messages[i], b = own.messages[i];
            g_assert_cmpint(b.peer, ==, is_by_xor ? a.peer ^ rank : (a.peer + rank) % call->ranks);
            g_assert_true(a.peer != 0 && a.bytes == b.bytes && a.action == b.action &&
                          a.channel == b.channel && a.tag == b.tag);
        }
    }
    g_assert_false(fc_call_step(call, rank, at, &own));
    g_free(first.messages);
    g_free(own.messages);
}

FC_TEST(in_an_algorithm_that_is_declared_symmetric_every_rank_does_as_rank_0)
{
    fc_location locations[64];
    for (int rank = 0; rank < (int)G_N_ELEMENTS(locations); rank++)
        locations[rank] = (fc_location){rank, 0};
    g_autoptr(fc_platform) platform = fc_test_platform("ideal");
    for (const fc_algorithm *const *each = fc_algorithms; *each; each++)
        for (int ranks = 2; (*each)->symmetry && ranks <= 64;
             ranks += (*each)->symmetry == FC_SYMMETRIC_BY_XOR ? ranks : 1 + ranks / 4) {
            g_auto(fc_diagnostics) diagnostics = {0};
            g_autofree char *keys = g_strdup_printf(
                "{collective: %s, algorithm: %s, %s}", fc_collectives[(*each)->collective].name,
                (*each)->name, (*each)->collective == FC_BARRIER ? "" : "size: 28");
            g_autoptr(fc_value) tree = fc_yaml_parse(&diagnostics, keys, "test");
            g_autoptr(fc_plan) plan =
                fc_plan_read(&diagnostics, tree, platform, locations, NULL, ranks, 1);
            g_assert_no_error(diagnostics.error);
            g_assert_true(plan->method.algorithm == *each && fc_plan_lanes(plan) == 1);
            for (int rank = 1; rank < ranks; rank++)
                assert_copy_of_rank_0(&plan->call, rank);
        }
}

/* Asserts that the run has the result of the same one in full, with its times within `tolerance`.
 * Returns the share of its messages that it simulated. */
static double share_simulated(const char *scenario, double tolerance)
{
    g_autoptr(json_t) quick = fc_test_simulate("%s", scenario),
                      exact = fc_test_simulate("tolerance: 0, %s", scenario);
    static const char *const keys[] = {"messages", "network_bytes", "time_s", "mean_rank_time_s",
                                       "congestion"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        fc_test_near(keys[i], fc_test_number(quick, keys[i]), fc_test_number(exact, keys[i]),
                     i < 2 ? 0 : tolerance);
    return 1 - fc_test_number(quick, "skipped_messages") / fc_test_number(quick, "messages");
}

static double share_of_pairwise(int nodes, const char *link, const char *faults, const char *size)
{
    g_autofree char *scenario = g_strdup_printf(
        "platform: {nodes: {count: %d}, network: {link: %s, topology: {kind: fat-tree, leaf_size: "
        "16, oversubscription: 2}}, faults: [%s]}, workload: {collective: alltoall, algorithm: "
        "pairwise, size: %s}",
        nodes, link, faults, size);
    return share_simulated(scenario, 0);
}

static const char PLAIN_LINK[] = "{bandwidth: 400Gb/s, latency: 1us}";

FC_TEST(one_leaf_of_a_tapered_tree_stands_for_all_exactly)
{
    fc_test_near("share", share_of_pairwise(240, PLAIN_LINK, "", "64KiB"), 16.0 / 240, 1e-9);
}

FC_TEST(a_part_filled_leaf_a_slow_cable_or_a_slow_rank_rules_out_symmetry)
{
    g_assert_cmpfloat(share_of_pairwise(232, PLAIN_LINK, "", "64KiB"), ==, 1);
    g_assert_cmpfloat(
        share_of_pairwise(240, PLAIN_LINK, "{link: [leaf9, spine0], speed: 50%}", "64KiB"), ==, 1);
    g_assert_cmpfloat(share_of_pairwise(240, PLAIN_LINK, "{rank: 99, delay: 1ms}", "64KiB"), ==, 1);
}

FC_TEST(symmetry_is_given_up_when_the_end_of_a_shared_flow_is_rounded)
{
    g_assert_cmpfloat(share_of_pairwise(240, "{bandwidth: 7GB/s, latency: 1us}", "", "1000"), ==,
                      1);
}

/* Two messages reach each rank at the same instant, and both need its CPU. */
FC_TEST(symmetry_is_given_up_when_simultaneous_events_compete_for_a_cpu)
{
    static const char scenario[] =
        "platform: {nodes: {count: 240}, network: {link: {bandwidth: 400Gb/s, latency: 1us, "
        "receive_overhead: %s}}}, workload: {collective: alltoall, algorithm: scattered, "
        "window: 2, size: 1000}";
    g_autofree char *free = g_strdup_printf(scenario, "0ns"),
                    *costly = g_strdup_printf(scenario, "100ns");
    g_assert_cmpfloat(share_simulated(free, 0), <, 0.1);
    g_assert_cmpfloat(share_simulated(costly, 0), ==, 1);
}

static double share_of_linear(const char *size, const char *routing)
{
    g_autofree char *scenario = g_strdup_printf(
        "platform: {nodes: {count: 15, ranks_per_node: 16, internal: shm}, network: {link: hdr, "
        "routing: %s, topology: {kind: fat-tree, leaf_size: 6}}}, "
        "workload: {collective: alltoall, algorithm: linear, size: %s}",
        routing, size);
    return share_simulated(scenario, 0.005);
}

/* A rank has 15 peers in its node and 224 beyond. Groups of 16 serve only as the first attempt. */
FC_TEST(an_all_to_all_is_thinned_less_the_more_its_overheads_count)
{
    fc_test_near("share", share_of_linear("1MiB", "static"), (15 + 224 / 8.0) / 239, 1e-9);
    g_assert_cmpfloat(share_of_linear("256", "static"), ==, 1);
}

FC_TEST(an_all_to_all_with_hashed_routes_is_not_thinned)
{
    g_assert_cmpfloat(share_of_linear("8KiB", "ecmp"), ==, 1);
}

FC_TEST(a_symmetric_call_keeps_its_second_answer)
{
    g_autoptr(json_t) document = fc_test_json(
        "run --platform ideal --set nodes.count=240 --set "
        "'network.topology={kind: fat-tree, leaf_size: 16, oversubscription: 2}' --collective "
        "alltoall --algorithm pairwise --size 64KiB");
    const json_t *result = json_array_get(json_object_get(document, "results"), 0);
    g_assert_cmpfloat(fc_test_number(result, "skipped_messages"), >, 0);
    g_assert_nonnull(json_object_get(result, "lossless_time_s"));
}
