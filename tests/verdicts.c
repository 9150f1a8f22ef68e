/* Faults are planted in a platform, and `validate` has to name them from its times. */
#include "tests/logs.h"

#define MPI_RUN                                                                                    \
    "--platform edr-64 --ranks 8 --nodes 8 --collective allreduce --size 64,4K,256K,1M,4M,16M "

static json_t *judge(const char *platform, const char *run)
{
    fc_test_measure("log.csv", 0, 1, run);
    return fc_test_json("validate --platform %s log.csv", platform);
}

static void assert_verdict(const json_t *document, const char *verdict, const char *text)
{
    g_assert_cmpstr(json_string_value(fc_test_at(document, "curves.0.verdict")), ==, verdict);
    assert_contains(json_string_value(fc_test_at(document, "curves.0.text")), text);
}

FC_TEST(a_sound_log_is_as_expected_whatever_one_size_does)
{
    fc_test_measure("log.csv", 0.05, 1, "--platform edr-64 --collective pingpong --size 1..16MiB");
    g_autoptr(json_t) document = fc_test_json("validate --platform edr-64 log.csv");
    assert_verdict(document, "as expected", "ceiling of 1 x edr");
    assert_exact(fc_test_number(document, "curves.0.ceiling.rate_Bps"),
                 12.5e9 * 4096 / (4096 + 26));
}

FC_TEST(causes_that_give_the_same_times_are_not_told_apart)
{
    fc_test_write(
        "rails.yaml",
        "nodes: {count: 2, ranks_per_node: 4, nics: 2, internal: shm}\nnetwork: {link: edr}");
    g_autoptr(json_t) document = judge(
        "rails.yaml",
        "--platform rails.yaml --set nodes.nics=1 --collective stream --ranks 8 --size 8..4MiB");
    assert_verdict(document, "slower", "The log cannot tell which");
    assert_verdict(document, "slower", "a rail missing");
    assert_verdict(document, "slower", "links at half of their rate");
    assert_near(fc_test_number(document, "curves.0.factor"), 2, 0.05);
    assert_near(fc_test_number(document, "curves.0.ceiling.share"), 0.5, 0.02);
    assert_exact(fc_test_number(document, "curves.0.sizes.0.1"), 4 << 20);
}

FC_TEST(one_size_that_is_far_off_is_named)
{
    fc_test_write("m.csv", "collective,bytes,time_us,ranks\npingpong,0,1,2\npingpong,8,9,"
                           "2\npingpong,16,1,2\npingpong,32,1,2\n");
    g_autoptr(json_t) amid = fc_test_json("validate --platform ideal m.csv");
    assert_verdict(amid, "as expected", "But 8 B takes 9.0 times as long");
    fc_test_write("m.csv", "collective,bytes,time_us,ranks\npingpong,0,1,2\npingpong,8,1,"
                           "2\npingpong,16,1,2\npingpong,1000000,210,2\n");
    g_autoptr(json_t) last = fc_test_json("validate --platform ideal m.csv");
    assert_verdict(last, "slower", "at 1 MB");
}

FC_TEST(tcp_in_place_of_rdma_is_named)
{
    g_autoptr(json_t) document = judge(
        "edr-64",
        "--platform edr-64 --set network.transport=ipoib --collective pingpong --size 8..4MiB");
    assert_verdict(document, "slower", "The one fault that fits is TCP instead of RDMA");
}

FC_TEST(another_algorithm_is_named)
{
    g_autoptr(json_t) document = judge("edr-64", MPI_RUN "--algorithm linear");
    assert_verdict(document, "slower", "the algorithm linear");
}

FC_TEST(one_rail_of_eight_is_missed_on_a_calibrated_platform)
{
    fc_test_write("known.yaml", "extends: a100-hdr\nnetwork: {topology: {kind: "
                                "switch}}\ncalibration: {sources: [{part: nccl network}]}");
    g_autoptr(json_t) document =
        judge("known.yaml", "--platform known.yaml --set nodes.nics=7 --ranks 32 --collective "
                            "allreduce --size 1K,32K,1M,256M,512M,1G");
    assert_verdict(document, "slower", "Latency and the middle sizes are normal. Bandwidth is low");
    g_assert_cmpstr(json_string_value(fc_test_at(document, "curves.0.causes.0")), ==,
                    "a rail missing");
}

FC_TEST(a_cause_that_was_not_tried_is_not_made_up)
{
    g_autoptr(json_t) document = judge("edr-64", MPI_RUN "--set network.link.latency=400us");
    assert_verdict(document, "slower", "the log cannot tell why");
}

FC_TEST(a_log_that_beats_its_platform_blames_the_platform)
{
    g_autoptr(json_t) document = judge(
        "edr-64", "--platform edr-64 --set network.link=ndr --collective pingpong --size 8..4MiB");
    assert_verdict(document, "faster", "understates this machine");
}

FC_TEST(errors_are_given_by_size_and_by_scale)
{
    /* On the ideal link a small message takes 1 us a step. */
    fc_test_write("m.csv", "collective,algorithm,nodes,ranks,bytes,time_us\nbcast,binomial,2,2,0,"
                           "2\nbcast,binomial,4,4,0,2.5\nbcast,binomial,2,2,1000000,21\n");
    g_autoptr(json_t) document = fc_test_json("validate --platform ideal m.csv");
    assert_exact(fc_test_number(document, "summary.by_size.0.median_abs_error"), 0.35);
    assert_exact(fc_test_number(document, "summary.by_size.1.from_bytes"), 65536);
    assert_exact(fc_test_number(document, "summary.by_nodes.0.median_abs_error"), 0.25);
    assert_exact(fc_test_number(document, "summary.by_nodes.1.median_abs_error"), 0.2);
}

FC_TEST(a_manifest_names_the_schedule_that_a_log_timed_and_the_sizes_to_take)
{
    fc_test_write(
        "one.goal",
        "num_ranks 2\nrank 0 {\nsend 1000000b to 1\n}\nrank 1 {\nrecv 1000000b from 0\n}\n");
    fc_test_write("m.csv", "collective,bytes,time_us\nmine,8,1\nmine,1000000,42\n");
    fc_test_write("manifest.yaml",
                  "platform: ideal\nlogs: [{file: m.csv, schedule: one.goal, sizes: 1kB..1GB}]");
    g_autoptr(json_t) document = fc_test_json("validate manifest.yaml");
    assert_exact(fc_test_number(document, "summary.points"), 1);
    assert_exact(fc_test_number(document, "points.0.error"), -0.5);
}

static bool has_cause(const json_t *document, const char *cause)
{
    g_autofree char *causes = json_dumps(fc_test_at(document, "curves.0.causes"), 0);
    return strstr(causes, cause);
}

FC_TEST(another_log_of_the_machine_rules_a_cause_out)
{
    fc_test_measure("slow.csv", 0, 1,
                    "--platform a100-hdr --set network.link.bandwidth=100Gb/s --ranks 32 "
                    "--collective allgather --size 32MiB");
    fc_test_measure("fast.csv", 0, 1,
                    "--platform a100-hdr --ranks 16 --collective allgather --size 32MiB");
    g_autoptr(json_t) alone = fc_test_json("validate --platform a100-hdr slow.csv");
    g_assert_true(has_cause(alone, "links at half of their rate") && has_cause(alone, "host path"));
    g_autoptr(json_t) both = fc_test_json("validate --platform a100-hdr slow.csv fast.csv");
    g_assert_false(has_cause(both, "links at half of their rate") || has_cause(both, "host path"));
    g_assert_true(has_cause(both, "one bad link") && has_cause(both, "one slow node"));
}

FC_TEST(full_bandwidth_rules_out_slow_links_as_the_cause_of_high_latency)
{
    g_autoptr(json_t) document = judge(
        "edr-64",
        "--platform edr-64 --set network.link.latency=5us --collective pingpong --size 8..16MiB");
    assert_verdict(document, "slower", "Bandwidth is normal. Latency is high");
    assert_verdict(document, "slower", "which rules out a slow link");
    assert_verdict(document, "slower", "Next, run ib_write_lat");
    g_assert_cmpuint(json_array_size(fc_test_at(document, "curves.0.causes")), ==, 0);
}

FC_TEST(a_loss_of_15_percent_is_caught_after_calibration)
{
    static const char run[] = "--platform edr-64 --collective pingpong --size 8..16MiB";
    fc_test_measure("healthy.csv", 0, 1, run);
    g_auto(fc_outcome) made = fc_test_shell(
        "fabricast calibrate --platform edr-64 healthy.csv -o mine.yaml && "
        "awk -F, -v OFS=, 'NR > 1 && $4 > 60000 { $5 /= 0.85 } 1' healthy.csv >slow.csv");
    g_assert_cmpint(made.status, ==, 0);
    g_autoptr(json_t) presets = fc_test_json("validate --platform edr-64 slow.csv"),
                      fitted = fc_test_json("validate --platform mine.yaml slow.csv");
    assert_verdict(presets, "as expected", "as far as presets can tell");
    assert_verdict(fitted, "slower", "it takes 1.18 times as long");
}

FC_TEST(a_ceiling_follows_a_bandwidth_that_is_given)
{
    g_autoptr(json_t) document = judge(
        "edr-64 --set network.link.bandwidth=50Gb/s",
        "--platform edr-64 --set network.link.bandwidth=50Gb/s --collective stream --size 4MiB");
    assert_exact(fc_test_number(document, "curves.0.ceiling.rate_Bps"),
                 6.25e9 * 4096 / (4096 + 26));
}

FC_TEST(no_prediction_exceeds_its_ceiling)
{
    static const char *const platforms[] = {
        "h100-ndr --set network.sharp=true --set nccl.collnet=true", "mi355x-roce", "gb200-nvl72",
        "mi250x-slingshot"};
    for (size_t i = 0; i < G_N_ELEMENTS(platforms); i++) {
        g_autofree char *run = g_strdup_printf(
            "--platform %s --collective allreduce,alltoall,bcast --ranks 2,8,32 --size 256MiB",
            platforms[i]);
        g_autoptr(json_t) document = judge(platforms[i], run);
        const json_t *curves = fc_test_at(document, "curves");
        for (size_t j = 0; j < json_array_size(curves); j++)
            g_assert_cmpfloat(fc_test_number(json_array_get(curves, j), "ceiling.share"), <, 1.002);
    }
}
