/* Scale-up domains: racks whose nodes one internal link joins. */
#include "tests/support.h"

/* Racks of four nodes, with two ranks on each node. */
#define RACKS(more)                                                                                \
    "platform: {nodes: {count: 8, ranks_per_node: 2, nics: 2, domain_size: 4, internal: "          \
    "{bandwidth: 100GB/s, latency: 1us}}, "                                                        \
    "network: {link: {bandwidth: 1GB/s, latency: 10us}}" more "}"

FC_TEST(a_message_takes_the_internal_link_inside_a_domain_and_the_network_between_two)
{
    static const char goal[] = "num_ranks %d; rank 0 {; send 1000000b to %d tag 0; }; rank %d {; "
                               "recv 1000000b from 0 tag 0; }";
    g_autofree char *near = g_strdup_printf(goal, 8, 7, 7), *far = g_strdup_printf(goal, 9, 8, 8);
    assert_exact(fc_test_replay_us(RACKS(""), near, 7), 1 + 10);
    assert_exact(fc_test_replay_us(RACKS(""), far, 8), 10 + 1000);
}

FC_TEST(nccl_takes_a_rack_for_one_node)
{
    static const char call[] = "--collective allreduce,alltoall --total-size 1MiB,256MiB";
    g_autoptr(json_t) rack = fc_test_json("run --platform gb200-nvl72 --ranks 32 %s", call);
    g_autoptr(json_t) node = fc_test_json("run --platform gb200-nvl72 --set nodes.domain_size=1 "
                                          "--set nodes.ranks_per_node=32 --ranks 32 %s",
                                          call);
    for (int i = 0; i < 4; i++) {
        const json_t *result = json_array_get(json_object_get(rack, "results"), i);
        assert_exact(fc_test_number(result, "time_s"),
                     fc_test_number(json_array_get(json_object_get(node, "results"), i), "time_s"));
        assert_exact(fc_test_number(result, "nodes"), 8);
        assert_exact(fc_test_number(result, "domains"), 1);
        g_assert_cmpfloat(fc_json_get_number(result, "network_bytes"), ==, 0);
    }
}

FC_TEST(host_buffers_cross_a_rack_by_the_network)
{
    static const char scenario[] =
        "platform: {extends: gb200-nvl72, nodes: {domain_size: %d}}, buffers: host, ranks: 16, "
        "workload: {collective: alltoall, size: 1MiB}";
    assert_exact(fc_test_time_us(scenario, 18), fc_test_time_us(scenario, 1));
}

/* Sixteen GPUs are four trays, so without the rack their tensor parallelism crosses the network. */
FC_TEST(tensor_parallelism_may_span_a_domain)
{
    static const char scenario[] =
        "platform: {extends: gb200-nvl72, nodes: {domain_size: %d}}, ranks: 16, "
        "workload: {kind: training, model: gpt3-175b, batch: 1, tensor_parallel: 16}";
    g_autoptr(json_t) rack = fc_test_simulate(scenario, 18), trays = fc_test_simulate(scenario, 1);
    g_assert_cmpfloat(fc_json_get_number(rack, "network_bytes"), ==, 0);
    g_assert_cmpfloat(fc_test_number(trays, "network_bytes"), >, 0);
    g_assert_cmpfloat(fc_test_number(rack, "time_s"), <, fc_test_number(trays, "time_s"));
}

FC_TEST(domains_are_on_the_bill_the_route_and_the_drawing)
{
    g_autoptr(json_t) shown = fc_test_json(
        "platform show gb200-nvl72 --set nodes.count=37 --set prices.domain=1000 --route 0,71");
    assert_exact(fc_test_number(shown, "platform.domains"), 3);
    assert_exact(fc_test_number(shown, "platform.cost"), 3000);
    g_assert_cmpfloat(fc_test_number(shown, "route.switches"), ==, 0);
    g_auto(fc_outcome) drawn =
        fc_test_shell("fabricast platform export gb200-nvl72 --set nodes.count=19");
    assert_contains(drawn.out, "subgraph cluster1 {label=\"domain 1, nvlink5\"; n18}");
}

FC_TEST(a_domain_needs_a_switched_link_between_gpus)
{
    fc_test_refused(2, "a mesh cannot join several nodes",
                    "platform show mi300x-roce --set nodes.domain_size=2");
    fc_test_refused(2, "shared memory cannot join several nodes",
                    "platform show hdr-256 --set nodes.domain_size=2");
    fc_test_refused(2, "would lie in two sites",
                    "platform show gb200-nvl72 --set nodes.count=54 --set network.sites.cables=1 "
                    "--set network.sites.latency=1ms");
}

FC_TEST(a_report_counts_the_domains_and_asks_for_a_log_that_crosses_them)
{
    g_auto(fc_outcome) run = fc_test_shell("fabricast run --platform gb200-nvl72 --ranks 144 "
                                           "--collective alltoall --size 1MiB | tr '\\n' ' '");
    assert_contains(run.out, "36 nodes, 2 scale-up domains");
    assert_contains(run.out, "a log of alltoall on 2 scale-up domains");
}
