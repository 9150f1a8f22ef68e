/* Settings that are easily ignored must have their effect, or draw a warning. */
#include "tests/support.h"

#define TWO_LEAVES "topology: {kind: fat-tree, leaf_size: 32}"
#define ACROSS                                                                                     \
    "ranks: 2, placement: hosts, workload: {collective: bcast, algorithm: linear, size: 1000001}"

/* L + (s - 1) G, where G is that of the slowest cable on the way. */
FC_TEST(a_faulty_cable_slows_a_message_under_loggp)
{
    static const struct {
        const char *fault;
        double time_us;
    } cases[] = {{"{link: [node0, leaf0], speed: 25%}", 4010},
                 {"{link: [node40, leaf1], speed: 50%}", 2010},
                 {"{switch: leaf1, speed: 10%}", 10010},
                 {"{link: [node1, leaf0], speed: 25%}", 1010}};
    fc_test_write("hosts", "node0\nnode40\n");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_exact(fc_test_time_us("platform: {nodes: {count: 64}, network: {link: {bandwidth: "
                                     "1GB/s, latency: 10us}, " TWO_LEAVES
                                     "}, faults: [%s]}, link_model: loggp, " ACROSS,
                                     cases[i].fault),
                     cases[i].time_us);
    assert_exact(fc_test_time_us(PLAIN_WITH("", "",
                                            "topology: {kind: fat-tree, leaf_size: 32, uplink: "
                                            "0.5GB/s}") ", link_model: loggp, " ACROSS),
                 2010);
}

static double nccl_s(const char *flags)
{
    g_autoptr(json_t) run =
        fc_test_json("run --platform a100-hdr --collective allreduce --algorithm ring %s", flags);
    return fc_test_number(run, "results.0.time_s");
}

/* In a ring of P ranks, each adds up (P - 1)/P of the vector. */
FC_TEST(a_gpu_that_adds_slowly_limits_nccl)
{
    assert_near(nccl_s("--ranks 8 --size 1GB --set nodes.reduction_rate=0.1GB/s"), 10 * 7.0 / 8,
                0.01);
}

/* Each of 16 ranks sends 30 messages in turn through its NIC, so 29 gaps lie between them. */
FC_TEST(a_nics_gap_parts_nccls_messages)
{
    assert_near(nccl_s("--ranks 16 --set ranks_per_node=1 --size 64 --set network.link.gap=1s"), 29,
                0.001);
}

static void assert_warns(const char *message, const char *arguments)
{
    g_auto(fc_outcome) outcome = fc_test_shell("fabricast run %s", arguments);
    g_assert_cmpint(outcome.status, ==, 0);
    if (*message)
        assert_contains(outcome.err, message);
    else
        g_assert_cmpstr(outcome.err, ==, "");
}

#define ALLREDUCE "--collective allreduce --ranks 8 --size 1MiB "

FC_TEST(a_setting_that_can_have_no_effect_says_why)
{
    assert_warns("'network.link' has no effect under the link model primitives",
                 "--platform abci-curves --link-model primitives " ALLREDUCE
                 "--vary network.link=edr,ndr");
    assert_warns("'nodes.reduction_rate' has no effect under NCCL",
                 "--platform a100-hdr " ALLREDUCE "--set nodes.reduction_rate=5000GB/s");
    assert_warns("'network.link.gap' adds nothing under NCCL",
                 "--platform a100-hdr " ALLREDUCE
                 "--set ranks_per_node=1 --set network.link.gap=1ns");
    assert_warns("has no effect, since its rank is not in the job",
                 "--platform edr-64 " ALLREDUCE "--set 'faults=[{rank: 8, slowdown: 3}]'");
    assert_warns("has no effect, since no rank of the job is on its node",
                 "--platform hdr-256 " ALLREDUCE
                 "--set ranks_per_node=4 --set 'faults=[{link: [node9, leaf0], speed: 1%}]'");
    assert_warns("'nccl.launch.tree: 1ms' has no effect",
                 "--platform a100-hdr " ALLREDUCE "--algorithm ring --set nccl.launch.tree=1ms");
    assert_warns("'libraries.mpich' has no effect",
                 "--platform edr-64 " ALLREDUCE "--set libraries.mpich.network.link=ndr");
}

FC_TEST(a_setting_that_one_point_of_a_sweep_uses_draws_no_warning)
{
    assert_warns(
        "",
        "--platform edr-64 --collective pingpong --size 8B,1MiB --set network.link.protocol=write");
    assert_warns(
        "no message on this link is above the eager limit",
        "--platform edr-64 --collective pingpong --size 8 --set network.link.protocol=write");
    assert_warns("", "--platform edr-64 --collective barrier --ranks 4..16 --set 'faults=[{rank: "
                     "8, slowdown: 3}]'");
}

FC_TEST(a_file_is_warned_only_of_what_the_model_ignores_in_the_keys_that_it_overrides)
{
    fc_test_write("mine.yaml",
                  "{extends: abci-curves, nodes: {disk: 1GB/s}, network: {link: ndr}}");
    assert_warns("", "--platform mine.yaml " ALLREDUCE);
    assert_warns("mine.yaml:1:55: 'network' has no effect under the link model primitives",
                 "--platform mine.yaml --link-model primitives " ALLREDUCE);
    assert_warns("", "--platform h100-roce --link-model loggp --algorithm ring " ALLREDUCE);
}

FC_TEST(a_calibration_on_other_hardware_leaves_the_earlier_curves_out)
{
    fc_test_write(
        "pair.csv",
        "collective,nodes,ranks,bytes,time_us\npingpong,2,2,8,1\npingpong,2,2,1000000,30\n");
    g_auto(fc_outcome) outcome =
        fc_test_shell("fabricast calibrate --platform abci-curves --set network.link=ndr pair.csv");
    assert_contains(outcome.out, "collective: pingpong");
    g_assert_null(strstr(outcome.out, "collective: bcast"));
    assert_contains(outcome.err, "earlier primitives are left out");
}

FC_TEST(settings_of_training_that_change_nothing_say_so)
{
    static const char *const cases[][2] = {
        {"--model resnet50 --step-time 100ms --set efficiency=20%",
         "'efficiency' has no effect on the length of a step"},
        {"--model gpt2-xl --set sequence_parallel=true", "has no effect without tensor_parallel"},
        {"--model gpt2-xl --set nodes.device.fp32_tflops=1", "this run trains in 16 bits"},
        {"--model resnet50 --set nodes.device.fp16_tflops=1", "this run trains in fp32"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(fc_outcome) outcome =
            fc_test_shell("fabricast run --platform a100-hdr --ranks 2 --batch 1 %s", cases[i][0]);
        assert_contains(outcome.err, cases[i][1]);
    }
}
