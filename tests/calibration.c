/* Calibration on synthetic measurements, whose true parameters are known. */
#include "tests/logs.h"

#define TWO_NODES(link) "nodes: {count: 2}\nnetwork: {link: " link "}\n"
#define GPUS                                                                                       \
    "nodes: {count: 8, ranks_per_node: 2, nics: 2, device: v100, internal: nvlink2}\nnetwork: "    \
    "{link: edr}\nlibrary: nccl-2.23\n"

typedef struct {
    const char *key;
    double value;
} truth;

static const json_t *parameter(const json_t *report, const char *key)
{
    const json_t *all = json_object_get(report, "parameters");
    for (size_t i = 0; i < json_array_size(all); i++)
        if (!strcmp(fc_json_get_text(json_array_get(all, i), "key"), key))
            return json_array_get(all, i);
    return NULL;
}

/* Counts the true values that lie within their intervals. All must be determined, and near. */
static int count_covered(const json_t *report, const truth *truths, double share)
{
    int covered = 0;
    for (; truths->key; truths++) {
        const json_t *found = parameter(report, truths->key);
        fc_test_near(truths->key, fc_json_get_number(found, "value"), truths->value, share);
        covered += fc_json_get_number(found, "low") <= truths->value &&
                   truths->value <= fc_json_get_number(found, "high");
    }
    return covered;
}

static json_t *calibrate(const char *base, const char *real, double noise, guint32 seed,
                         const char *runs)
{
    g_autofree char *arguments = g_strconcat("--platform real.yaml ", runs, NULL);
    fc_test_write("base.yaml", base);
    fc_test_write("real.yaml", real);
    fc_test_measure("fit.csv", noise, seed, arguments);
    return fc_test_json("calibrate --platform base.yaml fit.csv -o fitted.yaml");
}

FC_TEST(loggp_parameters_and_the_protocol_switch_are_recovered_from_noise_and_outliers)
{
    enum { SEEDS = 5, TRUTHS = 6 };
    static const truth truths[TRUTHS + 1] = {{"network.link.eager_limit", 40000},
                                             {"network.link.ranges.0.latency", 0.9e-6},
                                             {"network.link.ranges.0.overhead", 0.25e-6},
                                             {"network.link.ranges.0.overhead_per_byte", 0.12e-9},
                                             {"network.link.ranges.0.latency_per_byte", 0.1e-9},
                                             {"network.link.ranges.1.bandwidth", 11e9}};
    int covered = 0;
    for (guint32 seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(json_t) report = calibrate(
            TWO_NODES("edr"),
            TWO_NODES("{preset: edr, eager_limit: 40000, ranges: [{from: 0, latency: 0.9us, "
                      "overhead: 0.25us, overhead_per_byte: 0.12ns, latency_per_byte: 0.1ns}, "
                      "{from: 40001, latency: 12us, bandwidth: 11GB/s}]}"),
            0.03, seed, "--collective pingpong,stream --size 1..16MiB");
        covered += count_covered(report, truths, 0.3);
    }
    /* The chance that fewer than 26 of thirty 95% intervals hold their true value is 1 in 60. */
    g_assert_cmpint(covered, >=, 26);
}

FC_TEST(the_node_and_its_reduction_rate_are_recovered_from_collectives)
{
    static const truth truths[] = {{"nodes.reduction_rate", 2.5e9},
                                   {"nodes.internal.ranges.0.overhead", 0.2e-6},
                                   {"nodes.internal.ranges.1.overhead_per_byte", 0.2e-9},
                                   {0}};
    int covered = 0;
    for (guint32 seed = 1; seed <= 3; seed++) {
        g_autoptr(json_t) report = calibrate(
            "nodes: {count: 2, ranks_per_node: 4, device: cpu, internal: shm}\nnetwork: {link: "
            "edr}\nlibrary: openmpi-4.1",
            "extends: base.yaml\nnodes: {internal: {overhead: 0.2us, overhead_per_byte: 0.2ns}, "
            "reduction_rate: 2.5GB/s, cache: {speedup: 2}}",
            0.02, seed,
            "--collective allreduce,bcast,allgather --size 8..32MiB --ranks 4 --method osu");
        covered += count_covered(report, truths, 0.25);
    }
    /* The chance that fewer than 7 of nine 95% intervals hold their true value is 1 in 120. */
    g_assert_cmpint(covered, >=, 7);
}

FC_TEST(nccl_is_recovered_from_two_nodes_and_then_predicts_eight)
{
    static const truth truths[] = {
        {"nccl.network_efficiency.simple.ring", 0.75}, {"nccl.network_latency.ll.tree", 9e-6}, {0}};
    g_autoptr(json_t) report =
        calibrate(GPUS,
                  GPUS "nccl: {launch: {ll: 9us}, internal_efficiency: 80%, network_efficiency: "
                       "75%, network_latency: {ll: {tree: 9us, ring: 6.7us}}, network_ll128: true}",
                  0.02, 1,
                  "--collective allreduce --size 8,64,512,4K,32K,256K,2M,8M,16M,32M,64M,128M "
                  "--ranks 2,4 --method nccl-tests");
    for (const truth *one = truths; one->key; one++)
        fc_test_near(one->key, fc_json_get_number(parameter(report, one->key), "value"), one->value,
                     0.15);
    g_assert_true(
        json_is_false(json_object_get(parameter(report, "nccl.launch.ll.ring"), "determined")));
    /* One call on one number of ranks cannot tell the link's rate from the rate of copying. */
    g_assert_true(json_is_false(
        json_object_get(parameter(report, "nccl.internal_efficiency.simple.ring"), "determined")));
    fc_test_measure("test.csv", 0, 1,
                    "--platform real.yaml --collective allreduce --size 8..128MiB --ranks 16 "
                    "--method nccl-tests");
    g_autoptr(json_t) document = fc_test_json(
        "validate --platform fitted.yaml --verdicts false fit.csv test.csv --max-error 8%%");
    assert_exact(fc_test_number(document, "summary.points"), 25);
}

FC_TEST(what_the_logs_cannot_determine_is_named_with_what_to_measure)
{
    g_autoptr(json_t) report =
        calibrate(TWO_NODES("edr"), TWO_NODES("edr"), 0, 1, "--collective pingpong --size 1..4MiB");
    g_assert_true(
        json_is_false(json_object_get(parameter(report, "network.link.overhead"), "determined")));
    g_autofree char *platform = NULL;
    g_file_get_contents("fitted.yaml", &platform, NULL, NULL);
    assert_contains(platform, "network.link.overhead: undetermined");
    assert_contains(platform, "osu_bw");
    assert_contains(platform, "{log: fit.csv, collective: pingpong");
    g_assert_null(strstr(platform, "shortfalls"));
}

FC_TEST(a_sick_machine_does_not_look_healthy_once_calibrated)
{
    g_autoptr(json_t) report =
        calibrate(TWO_NODES("edr"), TWO_NODES("{preset: edr, bandwidth: 50Gb/s, latency: 9us}"), 0,
                  1, "--collective pingpong,stream --size 1..4MiB");
    assert_contains(json_string_value(fc_test_at(report, "shortfalls.0")), "a small message took");
    assert_contains(json_string_value(fc_test_at(report, "shortfalls.1")),
                    "50% of the 12.42 GB/s of 1 x edr");
    g_autoptr(json_t) document = fc_test_json("validate --platform fitted.yaml fit.csv");
    g_assert_cmpstr(json_string_value(fc_test_at(document, "curves.0.verdict")), ==,
                    "slow as calibrated");
    g_assert_cmpfloat(fc_test_number(document, "curves.0.median_abs_error"), <, 0.02);
}

FC_TEST(a_platform_is_drafted_when_none_is_given_and_larger_runs_are_kept_for_testing)
{
    fc_test_write("real.yaml",
                  "nodes: {count: 16}\nnetwork: {link: {preset: hdr, latency: 1.1us}}");
    fc_test_measure("pair.csv", 0, 1,
                    "--platform real.yaml --ranks 2 --collective pingpong,stream --size 1..4MiB");
    fc_test_measure("all.csv", 0, 1,
                    "--platform real.yaml --ranks 16 --collective bcast --size 8..4MiB");
    g_auto(fc_outcome) outcome =
        fc_test_shell("fabricast calibrate pair.csv all.csv | tee drafted.yaml");
    assert_contains(outcome.out, "preset: hdr");
    assert_contains(outcome.err, "all.csv:2:1: left for 'validate' to test on");
    g_autoptr(json_t) document =
        fc_test_json("validate --platform drafted.yaml pair.csv all.csv --max-error 3%%");
    assert_exact(fc_test_number(document, "summary.points"), 20);
}

FC_TEST(points_that_were_fitted_on_stay_out_of_the_summary_however_they_are_selected)
{
    fc_test_write("base.yaml", TWO_NODES("edr"));
    fc_test_measure("fit.csv", 0, 1, "--platform base.yaml --collective pingpong --size 1..1MiB");
    g_autoptr(json_t) report =
        fc_test_json("calibrate --platform base.yaml fit.csv --sizes 1..256KiB -o fitted.yaml");
    g_auto(fc_outcome) saved = fc_test_shell("sed 's/$/\\r/' fit.csv >renamed.csv");
    g_autoptr(json_t) document =
        fc_test_json("validate --platform fitted.yaml renamed.csv --sizes 1KiB..1GiB");
    assert_exact(fc_test_number(document, "summary.points"), 2);
}

FC_TEST(the_calibrated_platform_of_the_catalogue_is_what_its_measurements_give)
{
    g_autoptr(json_t) report = fc_test_json("calibrate abci-full-nodes -o again.yaml");
    g_autoptr(json_t) shipped = fc_test_json("validate abci-allreduce --verdicts false");
    g_autoptr(json_t) again =
        fc_test_json("validate abci-allreduce --verdicts false --platform again.yaml");
    assert_near(fc_test_number(shipped, "summary.mean_abs_error"),
                fc_test_number(again, "summary.mean_abs_error"), 0.05);
}

FC_TEST(a_slow_wire_under_tcp_is_shared_by_the_ranks_of_a_node)
{
    g_autoptr(json_t) report =
        calibrate("nodes: {count: 2, ranks_per_node: 8, internal: shm}\nnetwork: {link: eth-25}",
                  TWO_NODES("eth-1"), 0, 1, "--collective pingpong --size 1..4MiB");
    g_autoptr(json_t) run =
        fc_test_json("run --platform fitted.yaml --collective stream --ranks 16 --size 1MB");
    assert_near(8e6 / fc_test_number(run, "results.0.time_s"), 125e6 * 1448 / 1538, 0.05);
}

FC_TEST(sizes_beyond_the_logs_keep_the_rate_of_the_link)
{
    g_autoptr(json_t) report =
        calibrate(TWO_NODES("edr"), TWO_NODES("{preset: edr, latency_per_byte: 0.5ns}"), 0, 1,
                  "--collective pingpong --size 1..1KiB");
    g_autoptr(json_t) run =
        fc_test_json("run --platform fitted.yaml --collective pingpong --size 64MiB");
    assert_near(fc_test_number(run, "results.0.algbw_Bps"), 12.5e9 * 4096 / 4122, 0.01);
    assert_contains(json_string_value(fc_test_at(report, "measure_next.2")), "up to 16 MiB");
}

FC_TEST(a_log_whose_fit_was_replaced_counts_as_a_test_again)
{
    g_autoptr(json_t) first =
        calibrate(TWO_NODES("edr"), TWO_NODES("qdr"), 0, 1, "--collective pingpong --size 1..4MiB");
    fc_test_measure("sound.csv", 0, 1, "--platform base.yaml --collective pingpong --size 1..4MiB");
    g_autoptr(json_t) second =
        fc_test_json("calibrate --platform fitted.yaml sound.csv -o healed.yaml");
    g_autoptr(json_t) document = fc_test_json("validate --platform healed.yaml fit.csv sound.csv");
    assert_exact(fc_test_number(document, "summary.points"), 23);
    g_assert_cmpstr(json_string_value(fc_test_at(document, "curves.0.verdict")), ==, "slower");
    g_assert_cmpstr(json_string_value(fc_test_at(document, "curves.1.verdict")), ==, "as expected");
}

FC_TEST(mpi_on_a_gpu_machine_is_fitted_apart_and_for_every_release)
{
    fc_test_write("base.yaml", GPUS);
    fc_test_write("osu.txt", "# OSU MPI Latency Test v5.7\n1 3.0\n8 3.0\n64 3.0\n");
    g_autoptr(json_t) report =
        fc_test_json("calibrate --platform base.yaml --library openmpi-4.0 osu.txt -o fitted.yaml");
    g_autoptr(json_t) run = fc_test_json("run --platform fitted.yaml --collective bcast --ranks 2 "
                                         "--nodes 2 --size 8 --vary library=mpi,mpich-4.1");
    g_assert_cmpstr(json_string_value(fc_test_at(run, "results.0.library")), ==, "openmpi-4.0");
    assert_near(fc_test_number(run, "results.1.time_s"), 3e-6, 0.01);
    g_autoptr(json_t) before =
        fc_test_json("run --platform base.yaml --collective allreduce --size 8");
    g_autoptr(json_t) after =
        fc_test_json("run --platform fitted.yaml --collective allreduce --size 8");
    assert_exact(fc_test_number(after, "results.0.time_s"),
                 fc_test_number(before, "results.0.time_s"));
}

FC_TEST(what_would_give_a_wrong_platform_or_lose_a_log_is_refused)
{
    fc_test_write("m.csv",
                  "collective,library,nodes,ranks,bytes,time_us\nallreduce,nccl,1,4,8,9\n");
    fc_test_refused(2, "the platform has none", "calibrate --platform edr-64 m.csv");
    fc_test_refused(2, "is an input of this command", "calibrate m.csv -o ./m.csv");
    fc_test_refused(2, "is an input of this command",
                    "validate --platform abci m.csv --report m.csv");
}

FC_TEST(a_transport_is_not_charged_on_top_of_what_was_fitted)
{
    g_autoptr(json_t) report = calibrate(TWO_NODES("eth-25"),
                                         "nodes: {count: 2}\nnetwork: {link: eth-25, transport: "
                                         "{latency: 2us, overhead: 1us, overhead_per_byte: 0.6ns}}",
                                         0, 1, "--collective pingpong,stream --size 1..4MiB");
    g_assert_cmpfloat(fc_test_number(report, "logs.0.median_abs_error"), <, 0.02);
    g_assert_cmpfloat(fc_test_number(report, "logs.1.median_abs_error"), <, 0.02);
}

FC_TEST(a_fitted_platform_can_be_moved_and_calibrated_again)
{
    fc_test_write("my-link.yaml", "{bandwidth: 10GB/s, latency: 1us}");
    g_autoptr(json_t) first =
        calibrate(TWO_NODES("my-link.yaml"), TWO_NODES("{preset: my-link.yaml, latency: 3us}"), 0,
                  1, "--collective pingpong --size 1..1MiB");
    g_auto(fc_outcome) moved = fc_test_shell("mkdir -p elsewhere && mv fitted.yaml elsewhere");
    g_autoptr(json_t) second = fc_test_json("calibrate --platform elsewhere/fitted.yaml fit.csv");
    assert_near(fc_json_get_number(parameter(second, "network.link.ranges.0.latency"), "value"),
                3e-6, 0.01);
}

FC_TEST(too_little_or_absurd_data_still_gives_a_platform_that_loads)
{
    static const char *const rows[] = {
        "pingpong,2,2,8,1.5\n",
        "pingpong,2,2,0,1.5\npingpong,2,2,0,1.7\n",
        "barrier,2,2,,3\n",
        "stream,2,2,0,0.1\n",
        "send-overhead,2,2,8,0.1\n",
        "allreduce,1,1,8,1\n",
        "pingpong,2,2,8,900\npingpong,2,2,64,1\npingpong,2,2,1000000000,0.001\n",
        "pingpong,1,2,8,1e15\nallreduce,1,2,8,1e-6\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *table =
            g_strconcat("collective,nodes,ranks,bytes,time_us\n", rows[i], NULL);
        fc_test_write("little.csv", table);
        g_autoptr(json_t) report = fc_test_json("calibrate little.csv -o little.yaml");
        g_autoptr(json_t) document =
            fc_test_json("run --platform little.yaml --collective bcast --ranks 4 --size 1KiB");
        g_assert_cmpfloat(fc_test_number(document, "results.0.time_s"), >, 0);
    }
    fc_test_write("osu.txt", "# OSU MPI Allreduce Latency Test v5.7\n4 3.0\n");
    fc_test_refused(2, "give --nodes and --ranks", "calibrate osu.txt");
}

FC_TEST(one_odd_point_sets_neither_the_rate_nor_the_eager_limit_of_a_link)
{
    static const char *const sizes[] = {"4", "65536", "4194304"};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i += FC_SWEEP_STRIDE) {
        g_auto(fc_outcome) outcome =
            fc_test_shell("awk -F, -v OFS=, '$1 == \"pingpong\" && $4 == %s { $5 /= 4 } $1 != "
                          "\"allreduce\"' '%s' >odd.csv && "
                          "fabricast calibrate --platform abci --buffers host odd.csv -o odd.yaml",
                          sizes[i], fc_test_source("validate/measured/abci-two-nodes.csv"));
        assert_contains(outcome.err, "so the fit leaves it out");
        g_autoptr(json_t) run = fc_test_json(
            "run --platform odd.yaml --collective pingpong --size 16KiB --set corrections=[]");
        assert_near(fc_test_number(run, "results.0.time_s"), 5.67e-6, 0.2);
        g_assert_null(strstr(outcome.err, "its rate is raised"));
    }
}
