/* How NCCL's times follow from its costs and from the node. */
#include "tests/support.h"

/* The most by which a time may fall when the size doubles. Within a protocol, channels that share a
 * link can get out of step. At a switch it is what Polaris was measured to show on 8 nodes. */
static const double WITHIN_PROTOCOL = 1.005, AT_SWITCH = 1.34;

FC_TEST(on_presets_a_larger_call_takes_no_less_time)
{
    static const char *const machines[] = {
        "h100-ndr --ranks 8,16,64", "a100-hdr --ranks 8,32",  "gh200-slingshot --ranks 32",
        "b200-ndr --ranks 8,32",    "gb200-nvl72 --ranks 16", "mi300x-roce --ranks 8,16"};
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
        g_autoptr(json_t) document =
            fc_test_json("run --platform %s --collective allreduce,allgather,alltoall,bcast "
                         "--total-size 4KiB..32MiB",
                         machines[i]);
        const json_t *results = json_object_get(document, "results");
        g_assert_cmpuint(json_array_size(results), >, 1);
        for (size_t k = 1; k < json_array_size(results); k++) {
            const json_t *smaller = json_array_get(results, k - 1),
                         *larger = json_array_get(results, k);
            bool switches = !json_equal(json_object_get(smaller, "protocol"),
                                        json_object_get(larger, "protocol")) ||
                            !json_equal(json_object_get(smaller, "algorithm"),
                                        json_object_get(larger, "algorithm"));
            double fall = fc_test_number(smaller, "time_s") / fc_test_number(larger, "time_s");
            if (fc_test_number(larger, "bytes") > fc_test_number(smaller, "bytes") &&
                fall > (switches ? AT_SWITCH : WITHIN_PROTOCOL)) {
                g_test_message("%s, %s on %g ranks: the time falls by %.3f at %g bytes",
                               machines[i], fc_json_get_text(larger, "collective"),
                               fc_test_number(larger, "ranks"), fall,
                               fc_test_number(larger, "total_bytes"));
                g_test_fail();
            }
        }
    }
}

/* With one GPU on a node, all of a rank's peers are across the network. */
FC_TEST(a_small_all_to_all_pays_for_each_peer)
{
    static const char scenario[] = "platform: {extends: h100-ndr, nodes: {ranks_per_node: 1, nics: "
                                   "1}, nccl: {message_overhead: 10us}}, "
                                   "ranks: %d, workload: {collective: alltoall, size: 8}";
    assert_near(fc_test_time_us(scenario, 32) - fc_test_time_us(scenario, 16), 16 * 10, 0.02);
}

/* An inner node of the double binary tree sends the vector twice over. */
FC_TEST(a_tree_on_a_plain_link_goes_on_gaining_from_bandwidth)
{
    static const char scenario[] =
        "platform: {nodes: {count: 16}, network: {link: {bandwidth: %dGB/s, latency: 0us}}}, "
        "workload: {collective: allreduce, algorithm: nccl-tree, protocol: simple, size: 2GB}";
    for (int rate_GBps = 25; rate_GBps <= 400; rate_GBps *= 4)
        assert_near(fc_test_time_us(scenario, rate_GBps), 2 * 2e6 / rate_GBps, 0.1);
}

FC_TEST(one_forced_channel_cannot_fill_nvlink)
{
    assert_near(fc_test_time_us(
                    "platform: {extends: h100-ndr, nccl: {channel_bandwidth: 20GB/s}}, ranks: 8, "
                    "workload: {collective: bcast, protocol: simple, channels: 1, size: 1GB}"),
                1e6 / 20, 0.02);
}

/* Real machines lose 17% or more. */
FC_TEST(a_large_allreduce_loses_without_gpudirect)
{
    static const char scenario[] =
        "platform: {extends: %s, nodes: {gpudirect: %s}}, ranks: 32, workload: "
        "{collective: allreduce, algorithm: ring, size: 1GiB}";
    static const char *const platforms[] = {"h100-ndr", "a100-hdr"};
    for (size_t i = 0; i < G_N_ELEMENTS(platforms); i++)
        g_assert_cmpfloat(fc_test_time_us(scenario, platforms[i], "false"), >,
                          1.17 * fc_test_time_us(scenario, platforms[i], "true"));
}

/* Each of the 16 ranks passes on 2 * 15/16 of the vector, and a node's eight NICs share that. */
FC_TEST(rings_over_two_meshes_fill_the_nics)
{
    assert_near(fc_test_time_us("platform: {extends: mi300x-roce, typical: none, nodes: {internal: "
                                "{bandwidth: 700GB/s}}, "
                                "network: {link: {bandwidth: 40GB/s, latency: 1us}}}, ranks: 16, "
                                "workload: {collective: allreduce, algorithm: ring, size: 4GB}"),
                2 * 15 / 16.0 * 4e6 / (8 * 40), 0.15);
}

FC_TEST(grouped_sends_use_all_the_nics_of_a_gpu)
{
    static const char scenario[] =
        "platform: {extends: h100-ndr, nodes: {nics: %d}, network: {link: hdr}}, ranks: 32, "
        "workload: {collective: alltoall, size: 64MiB}";
    assert_near(fc_test_time_us(scenario, 16), fc_test_time_us(scenario, 8) / 2, 0.02);
}

FC_TEST(under_loggp_slow_channels_still_run_side_by_side)
{
    static const char scenario[] = "platform: h100-ndr, link_model: %s, ranks: 8, workload: "
                                   "{collective: %s, total_size: 1GiB}";
    assert_near(fc_test_time_us(scenario, "loggp", "allgather"),
                fc_test_time_us(scenario, "flow", "allgather"), 0.1);
    assert_near(fc_test_time_us(scenario, "loggp", "alltoall"),
                fc_test_time_us(scenario, "flow", "alltoall"), 0.1);
}

/* stas00/ml-engineering measured a bus bandwidth of 47.7 GB/s on the pair's one link. */
FC_TEST(two_gpus_of_a_mesh_are_bound_by_their_one_link)
{
    g_autoptr(json_t) document = fc_test_json(
        "explain --platform mi300x-roce --ranks 2 --collective allreduce --size 256MiB");
    assert_near(fc_test_number(document, "results.0.busbw_Bps"), 47.7e9, 0.1);
    assert_near(fc_test_number(document, "results.0.lower_bound_s"),
                fc_test_number(document, "results.0.time_s"), 0.1);
}
