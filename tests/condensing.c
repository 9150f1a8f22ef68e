/* The condensed calls of a training step, against the same step with every message simulated. */
#include "tests/support.h"

/* Returns the share of the messages that the usual tolerance left out. */
static double compare_with_exact(const char *scenario)
{
    g_autoptr(json_t) exact = fc_test_simulate("tolerance: 0, %s", scenario);
    g_autoptr(json_t) quick = fc_test_simulate("%s", scenario);
    g_assert_cmpfloat(fc_test_number(exact, "skipped_messages"), ==, 0);
    fc_test_near(scenario, fc_test_number(quick, "time_s"), fc_test_number(exact, "time_s"), 0.005);
    assert_near(fc_test_number(quick, "messages"), fc_test_number(exact, "messages"), 1e-3);
    assert_near(fc_test_number(quick, "network_bytes"), fc_test_number(exact, "network_bytes"),
                1e-3);
    return fc_test_number(quick, "skipped_messages") / fc_test_number(quick, "messages");
}

#define WIDE                                                                                       \
    "kind: training, model: {hidden: 4096, layers: 4, heads: 32, sequence: 1024, vocabulary: "     \
    "8000}"
#define RING                                                                                       \
    "ranks: 128, workload: {kind: training, model: resnet50, batch: 1, step_time: 10ms, "          \
    "algorithm: ring}"

FC_TEST(calls_on_free_links_are_condensed)
{
    g_assert_cmpfloat(compare_with_exact("platform: h100-ndr, ranks: 32, workload: {" WIDE
                                         ", batch: 16, tensor_parallel: 8, pipeline_parallel: 2}"),
                      >, 0.8);
    g_assert_cmpfloat(compare_with_exact("platform: a100-hdr, ranks: 32, workload: {" WIDE
                                         ", batch: 1, zero: 3}"),
                      >, 0.8);
}

FC_TEST(calls_that_share_a_nic_or_an_uplink_slow_one_another)
{
    compare_with_exact(
        "platform: {extends: a100-hdr, nodes: {nics: 1}}, ranks: 32, workload: {" WIDE
        ", batch: 2, tensor_parallel: 8, zero: 1}");
    compare_with_exact("platform: {extends: h100-roce, network: {topology: {leaf_size: 8, "
                       "oversubscription: 4, rails: false}}}, ranks: 64, workload: {" WIDE
                       ", batch: 2, tensor_parallel: 4}");
}

FC_TEST(tensor_parallel_calls_share_pcie_with_the_sharded_ones)
{
    compare_with_exact("platform: {extends: a100-hdr, nodes: {internal: pcie4}}, ranks: 16, "
                       "workload: {kind: training, model: llama3-8b, global_batch: 16, sequence: "
                       "4096, zero: 3, tensor_parallel: 2}");
}

FC_TEST(a_slow_rank_slows_a_condensed_call)
{
    g_assert_cmpfloat(
        compare_with_exact("platform: {extends: edr-64, faults: [{rank: 5, slowdown: 3}]}, " RING),
        >, 0.8);
}

FC_TEST(noise_slows_the_calls_of_a_step)
{
    compare_with_exact("platform: {extends: edr-64, noise: {compute: 20%, latency: 20%}}, " RING);
}

FC_TEST(many_noisy_calls_are_drawn_from_a_sample)
{
    g_assert_cmpfloat(
        compare_with_exact(
            "platform: {extends: h100-ndr, noise: {compute: 5%, latency: 10%}}, ranks: 8, "
            "workload: {kind: training, model: llama3-8b, batch: 4, tensor_parallel: 8}"),
        >, 0.8);
}

/* On a mesh, a difference of nanoseconds between the ranks grows until a call is 6% faster. */
FC_TEST(a_chaotic_call_is_not_replayed_from_its_first_rehearsal)
{
    compare_with_exact(
        "platform: {nodes: {count: 1, ranks_per_node: 8, device: v100, internal: nvlink2, "
        "internal_topology: mesh}, network: {link: ndr}, library: nccl-2.23}, workload: {" WIDE
        ", batch: 24, tensor_parallel: 8}");
}

FC_TEST(an_explanation_counts_the_bytes_of_condensed_calls)
{
    static const char command[] = "explain --platform h100-ndr --ranks 8 --model llama3-8b --batch "
                                  "8 --set tensor_parallel=8 --tolerance %s";
    g_autoptr(json_t) exact = fc_test_json(command, "0");
    g_autoptr(json_t) quick = fc_test_json(command, "0.5%");
    g_assert_cmpfloat(fc_test_number(quick, "results.0.skipped_messages"), >, 0);
    assert_near(fc_test_number(quick, "results.0.busiest_links.0.load"),
                fc_test_number(exact, "results.0.busiest_links.0.load"), 0.005);
    assert_near(fc_test_number(quick, "results.0.breakdown.serialisation"),
                fc_test_number(exact, "results.0.breakdown.serialisation"), 0.01);
}
