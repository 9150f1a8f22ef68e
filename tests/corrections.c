/* Corrections: how they scale a call, how they carry to other calls, and how a fit finds them. */
#include "tests/logs.h"

#define CORRECTION(keys) "{library: openmpi-4.1, collective: allreduce, " keys "}"
#define ON_EDR(corrections) "platform: {extends: edr-64, corrections: [" corrections "]}"
#define TWO_NODES CORRECTION("nodes: 2, ranks: 8, factors: {1KiB: 2, 16KiB: 8}")

/* The corrected time over the uncorrected one. */
static double factor_of(const char *corrected, const char *rest)
{
    return fc_test_time_us("%s, %s", corrected, rest) /
           fc_test_time_us("platform: edr-64, %s", rest);
}

static double allreduce_factor(const char *corrected, int ranks, const char *more)
{
    g_autofree char *rest =
        g_strdup_printf("ranks: %d, workload: {collective: allreduce, %s}", ranks, more);
    return factor_of(corrected, rest);
}

/* Times are whole picoseconds, so a factor holds only to a few parts in a million. */
#define assert_factor(value, expected) assert_near(value, expected, 1e-4)

FC_TEST(a_correction_scales_eager_and_large_calls_under_both_link_models)
{
    static const char *const sizes[] = {"8", "4MiB"}, *const models[] = {"flow", "loggp"};
    for (int i = 0; i < 4; i++) {
        g_autofree char *rest =
            g_strdup_printf("ranks: 8, link_model: %s, workload: {collective: allreduce, size: %s}",
                            models[i / 2], sizes[i % 2]);
        assert_factor(factor_of(ON_EDR(TWO_NODES), rest), i % 2 ? 8 : 2);
    }
}

FC_TEST(factors_are_interpolated_between_sizes_and_between_scales)
{
    assert_factor(allreduce_factor(ON_EDR(TWO_NODES), 8, "size: 2KiB"), 2 * sqrt(2));
    const char *both = ON_EDR(TWO_NODES ", " CORRECTION("nodes: 8, ranks: 32, factors: {8: 8}"));
    assert_factor(allreduce_factor(both, 16, "size: 8"), 4);
    assert_factor(allreduce_factor(both, 256, "size: 8"), 8);
}

FC_TEST(a_correction_holds_only_for_calls_like_the_measured_one)
{
    assert_factor(allreduce_factor(ON_EDR(TWO_NODES), 4, "size: 8"), 1);
    assert_factor(factor_of(ON_EDR(TWO_NODES), "ranks: 8, workload: {collective: bcast, size: 8}"),
                  1);
    assert_factor(factor_of(ON_EDR(TWO_NODES),
                            "ranks: 8, library: mpich, workload: {collective: allreduce, size: 8}"),
                  1);
    /* Half as many ranks on a node is a third of the way to eight times fewer. */
    assert_factor(
        factor_of(ON_EDR(TWO_NODES),
                  "ranks: 8, ranks_per_node: 2, workload: {collective: allreduce, size: 8}"),
        pow(2, 2.0 / 3));
}

FC_TEST(a_forced_algorithm_has_its_own_correction_or_else_the_median_one)
{
    const char *both =
        ON_EDR(TWO_NODES ", " CORRECTION("algorithm: ring, nodes: 2, ranks: 8, factors: {8: 3}"));
    assert_factor(allreduce_factor(both, 8, "size: 64, algorithm: ring"), 3);
    assert_factor(allreduce_factor(both, 8, "size: 64, algorithm: recursive-doubling"),
                  allreduce_factor(both, 8, "size: 64"));
    assert_factor(allreduce_factor(both, 8, "size: 64, algorithm: linear"), sqrt(2 * 8));
}

/* A megabyte takes 1,000 us on the wire, of which the first 10 us are latency. */
FC_TEST(a_correction_below_one_shortens_the_latency_but_never_beats_the_wire)
{
    static const char *const models[] = {"flow", "loggp"};
    for (int i = 0; i < 2; i++)
        assert_near(
            fc_test_time_us("platform: {nodes: {count: 2}, network: {link: {bandwidth: 1GB/s, "
                            "latency: 10us}}, corrections: [{library: mpi, collective: bcast, "
                            "nodes: 2, ranks: 2, factors: {8: 0.5}}]}, link_model: %s, workload: "
                            "{collective: bcast, algorithm: binomial, segment: 0, size: 1MB}",
                            models[i]),
            1005, 1e-5);
}

FC_TEST(the_library_that_any_log_names_becomes_the_fitted_platforms)
{
    fc_test_write("pair.csv", "collective,nodes,ranks,bytes,time_us\npingpong,2,2,8,1\npingpong,2,"
                              "2,1024,2\npingpong,2,2,1048576,95\n");
    fc_test_write("calls.csv", "collective,library,nodes,ranks,bytes,time_us\nbcast,intelmpi,2,8,0,"
                               "0.05\nbcast,intelmpi,2,8,1024,9\nbcast,intelmpi,2,8,1048576,900\n");
    g_autoptr(json_t) report =
        fc_test_json("calibrate --platform edr-64 pair.csv calls.csv -o fitted.yaml");
    g_autoptr(json_t) run =
        fc_test_json("run --platform fitted.yaml --ranks 8 --collective bcast --size 1B,1KiB");
    g_assert_cmpfloat(fc_test_number(run, "results.0.time_s"), >, 1e-6); /* the ping-pong's */
    assert_near(fc_test_number(run, "results.1.time_s"), 9e-6, 0.01);
    g_auto(fc_outcome) again =
        fc_test_shell("fabricast calibrate --platform fitted.yaml pair.csv -o again.yaml");
    assert_contains(again.err, "the earlier corrections of bcast are left out");
    g_autoptr(json_t) beside_nccl =
        fc_test_json("calibrate --platform a100-hdr pair.csv -o gpus.yaml");
    g_assert_cmpfloat(fc_test_number(beside_nccl, "logs.0.median_abs_error"), <, 0.03);
}

FC_TEST(calls_inside_programs_and_training_steps_are_corrected_and_computation_is_not)
{
    static const char *const workloads[] = {
        "kind: calls, calls: [{compute: 1ms}, {collective: allreduce, size: 1KiB}]",
        "kind: script, script: p.lua",
        ("kind: training, model: {layers: [{tensors: [256], flops: 1e20}]}, batch: 1, "
         "step_time: 1ms, overlap: false")};
    fc_test_write("p.lua", "compute('1ms') allreduce('1KiB')");
    double call_us = fc_test_time_us(
        "platform: edr-64, ranks: 8, workload: {collective: allreduce, size: 1KiB}");
    for (size_t i = 0; i < G_N_ELEMENTS(workloads); i++)
        assert_factor(
            fc_test_time_us(ON_EDR(TWO_NODES) ", ranks: 8, workload: {%s}", workloads[i]) - 1000,
            2 * call_us);
}

/* There are fewer numbers for corrections than this script has sizes. Its two ranks keep in step.
 */
FC_TEST(a_script_with_hundreds_of_sizes_keeps_their_corrections)
{
#define PAIR(corrections)                                                                          \
    "platform: {nodes: {count: 2}, network: {link: edr}, library: openmpi-4.1, corrections: "      \
    "[" corrections "]}"
    fc_test_write("p.lua", "for n = 1024, 4096, 8 do allreduce(n) end");
    double expected_us = 0;
    for (int bytes = 1024; bytes <= 4096; bytes += 8)
        expected_us +=
            2 * sqrt(bytes / 1024.0) *
            fc_test_time_us(PAIR("") ", workload: {collective: allreduce, size: %d}", bytes);
    assert_near(fc_test_time_us(PAIR(CORRECTION(
                    "nodes: 2, ranks: 2, factors: {1KiB: 2, 16KiB: 8}")) ", workload: {kind: "
                                                                         "script, script: p.lua}"),
                expected_us, 0.02);
}

FC_TEST(explain_shows_the_correction_and_its_what_ifs_still_act)
{
    fc_test_write("p.yaml", "{extends: edr-64, corrections: [" TWO_NODES "]}");
    g_autoptr(json_t) corrected =
        fc_test_json("explain --platform p.yaml --ranks 8 --collective allreduce --size 8");
    g_autoptr(json_t) plain =
        fc_test_json("explain --platform edr-64 --ranks 8 --collective allreduce --size 8");
    assert_exact(fc_test_number(corrected, "results.0.correction"), 2);
    assert_exact(fc_test_number(corrected, "results.0.uncorrected_time_s"),
                 fc_test_number(plain, "results.0.time_s"));
    assert_near(fc_test_number(corrected, "results.0.what_if.0.gain"),
                fc_test_number(plain, "results.0.what_if.0.gain"), 1e-3);
    assert_contains(json_string_value(fc_test_at(corrected, "results.0.summary")),
                    "correction adds");
}

FC_TEST(a_malformed_correction_is_refused)
{
    static const char *const cases[][2] = {{"{8: 0}", "from 0.001 to 1,000"},
                                           {"{1KiB: 2, 8: 1}", "in order of rising size"},
                                           {"2", "give the factors by size"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf(
            "{extends: edr-64, corrections: [" CORRECTION("nodes: 2, ranks: 8, factors: %s") "]}",
            cases[i][0]);
        fc_test_write("p.yaml", text);
        fc_test_refused(2, cases[i][1], "run --platform p.yaml --collective barrier");
    }
}

/* The real machine's all-to-all is four times as slow as its links explain, and at one size ten. */
static json_t *calibrate_on_odd_machine(const char *start)
{
    fc_test_write("real.yaml",
                  "{extends: edr-64, corrections: [{library: openmpi-4.1, collective: alltoall, "
                  "nodes: 2, ranks: 8, factors: {256: 4, 512: 10, 1KiB: 4}}]}");
    fc_test_measure("fit.csv", 0, 1,
                    "--platform real.yaml --collective allreduce,allgather,alltoall,bcast --size "
                    "8..1MiB --ranks 8 --method osu");
    return fc_test_json("calibrate --platform %s fit.csv -o fitted.yaml", start);
}

FC_TEST(a_calibrated_platform_reproduces_every_point_and_names_what_is_far_too_slow)
{
    for (int again = 0; again < 2; again++) {
        g_autoptr(json_t) report = calibrate_on_odd_machine(again ? "fitted.yaml" : "edr-64");
        g_autoptr(json_t) document =
            fc_test_json("validate --platform fitted.yaml fit.csv --verdicts false");
        const json_t *points = json_object_get(document, "points");
        g_assert_cmpuint(json_array_size(points), ==, 72);
        /* A call that fills the wire keeps a few percent, since no correction beats the wire. */
        for (size_t i = 0; i < json_array_size(points); i++)
            assert_near(1 + fc_json_get_number(json_array_get(points, i), "error"), 1, 0.05);
        const json_t *logs = json_object_get(report, "logs");
        for (size_t i = 0; i < json_array_size(logs); i++)
            g_assert_cmpfloat(fc_json_get_number(json_array_get(logs, i), "median_abs_error"), <,
                              0.01);
        assert_contains(json_string_value(fc_test_at(report, "shortfalls.0")), "alltoall of");
    }
}
