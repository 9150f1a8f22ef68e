/* Typical costs: where they apply, what counts over them, and how a calibration keeps them. */
#include "tests/support.h"

/* Round figures, so that times follow from the equations. */
#define ROUND                                                                                      \
    "typical: {latency_factor: 2, inline_overhead_factor: 0, inline_overhead_per_byte: 0ns, "      \
    "inline_latency_per_byte: 10ns, overhead_factor: 0, eager_added_latency: 3us, "                \
    "eager_overhead_per_byte: 0ns, eager_latency_per_byte: 1ns, rendezvous_added_latency: 7us, "   \
    "memory_bandwidth_per_core: 1GB/s, cached_bandwidth_factor: 3, busy_overhead: 300ns}"
/* EDR's latency is 0.5 us. The wire is so fast that it takes no time. */
#define EDR(keys) "network: {link: {preset: edr, bandwidth: 1e6GB/s, hop_latency: 0, " keys "}}"

static double pingpong_us(const char *platform, const char *size)
{
    /* One way of the two. */
    return fc_test_time_us("platform: {nodes: {count: 2}, %s}, ranks: 2, "
                           "workload: {collective: pingpong, size: %s}",
                           platform, size) /
           2;
}

FC_TEST(a_preset_takes_the_typical_costs_of_each_range_of_sizes)
{
    assert_near(pingpong_us(ROUND ", " EDR("gap: 0"), "100"), 1 + 1, 1e-3);
    assert_near(pingpong_us(ROUND ", " EDR("gap: 0"), "1000"), 1 + 3 + 1, 1e-3);
    /* A handshake of two small messages comes first. */
    assert_near(pingpong_us(ROUND ", " EDR("protocol: write"), "100000"), 2 * 1 + 1 + 7, 1e-3);
}

FC_TEST(a_long_eager_message_pays_latency_for_its_first_bytes_alone)
{
    assert_near(pingpong_us(ROUND ", " EDR("protocol: eager"), "1MB"), 1 + 3 + 8.192, 1e-3);
}

FC_TEST(a_figure_that_is_given_counts_over_the_typical_one)
{
    assert_near(
        pingpong_us(ROUND ", " EDR("latency: 5us, overhead: 1us, latency_per_byte: 0ns"), "100"),
        5 + 2 * 1, 1e-3);
    assert_near(pingpong_us(ROUND ", " EDR("loggp: {L: 5us}"), "1000"), 5 + 3 + 1, 1e-3);
}

FC_TEST(plain_links_ranges_sockets_and_none_take_no_typical_costs)
{
    assert_near(pingpong_us(ROUND ", network: {link: {bandwidth: 1GB/s, latency: 5us}}", "1000"), 6,
                1e-3);
    assert_near(pingpong_us(ROUND ", " EDR("ranges: [{from: 0, overhead: 0}]"), "1000"), 0.5, 1e-3);
    assert_near(pingpong_us("typical: none, " EDR("gap: 0"), "1000"), 0.5 + 2 * 0.15, 1e-3);
    assert_exact(pingpong_us(ROUND ", network: {link: eth-10}", "1000"),
                 pingpong_us("typical: none, network: {link: eth-10}", "1000"));
}

FC_TEST(mpi_on_buffers_in_gpus_takes_only_an_overhead_at_each_end)
{
    const char *run =
        "library: mpi, ranks: 2, node_count: 2, workload: {collective: pingpong, size: 8}";
    double bare_us = fc_test_time_us("platform: {extends: h100-ndr, typical: none}, %s", run);
    assert_exact(fc_test_time_us("platform: h100-ndr, %s", run),
                 bare_us + 4 * 0.75); /* there and back */
    assert_exact(
        fc_test_time_us("platform: {extends: h100-ndr, nodes: {device_overhead: 0}}, %s", run),
        bare_us);
}

static fc_platform *platform_with_nodes(const char *keys)
{
    return fc_test_platform("{" ROUND ", " EDR("gap: 0") ", nodes: {count: 2, internal: shm, %s}}",
                            keys);
}

FC_TEST(a_node_has_memory_for_each_core_and_is_less_busy_with_fewer_ranks)
{
    g_autoptr(fc_platform) large = platform_with_nodes("ranks_per_node: 64"),
                           small = platform_with_nodes("ranks_per_node: 12"),
                           given =
                               platform_with_nodes("ranks_per_node: 64, memory_bandwidth: 5GB/s");
    assert_exact(large->node.memory_Bps, 64e9);
    assert_exact(large->node.cached_Bps, 3 * 64e9);
    assert_exact(large->node.busy_overhead_s, 300e-9);
    assert_exact(small->node.memory_Bps, 32e9);
    assert_exact(small->node.busy_overhead_s, 100e-9);
    assert_exact(given->node.memory_Bps, 5e9);
    assert_exact(given->node.cached_Bps, 3 * 5e9);
}

FC_TEST(a_calibrated_platform_has_only_the_typical_costs_that_it_names)
{
    assert_near(pingpong_us("calibration: {}, " EDR("gap: 0"), "1000"), 0.8, 1e-3);
    fc_test_write("inside.csv", "collective,nodes,ranks,bytes,time_us\npingpong,1,2,8,0.3\n"
                                "pingpong,1,2,4096,1\npingpong,1,2,1048576,100\n");
    fc_test_write("round.yaml", "{nodes: {count: 2, ranks_per_node: 2, internal: shm}, " ROUND
                                ", " EDR("gap: 0") "}");
    g_autoptr(json_t) report =
        fc_test_json("calibrate --platform round.yaml inside.csv -o fit.yaml");
    g_autoptr(json_t) run =
        fc_test_json("run --platform fit.yaml --collective pingpong --size 1000");
    assert_near(fc_test_number(run, "results.0.time_s"), 5e-6, 1e-3);
    g_auto(fc_outcome) usual = fc_test_shell("fabricast calibrate --platform edr-64 inside.csv");
    assert_contains(usual.out, "eager_added_latency: ");
}

FC_TEST(a_fit_says_where_it_prefers_what_other_machines_showed)
{
    g_auto(fc_outcome) outcome =
        fc_test_shell("fabricast calibrate abci-two-nodes -o fit.yaml && cat fit.yaml");
    assert_contains(outcome.out, "the fit prefers what other machines showed");
    /* A ping-pong shows only the sum of the latency and the overheads. */
    g_assert_true(g_regex_match_simple(
        "ranges\\.0\\.latency:\\s+\\{?spread: 1\\.\\d+,?\\s+\\S+overhead: -0\\.[4-9]", outcome.out,
        0, 0));
}

FC_TEST(a_barrier_has_no_buffer_in_a_gpu)
{
    const char *run = "library: mpi, ranks: 16, workload: {collective: barrier}";
    assert_exact(fc_test_time_us("platform: h100-ndr, %s", run),
                 fc_test_time_us("platform: {extends: h100-ndr, typical: none}, %s", run));
}
