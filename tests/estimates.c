/* The estimate of a run, the refusal of one that is too large, and a sweep's use of memory. */
#include "base/memory.h"
#include "base/yaml.h"
#include "models/collective/registry.h"
#include "models/runtime/collective/calls.h"
#include "sim/run/limits.h"
#include "tests/support.h"

#define MILLION "run --platform loggops --set max_memory=8GB "
#define GPUS(nodes, routing)                                                                       \
    "platform: {extends: h100-ndr, nodes: {count: " #nodes "}, network: {" routing                 \
    "topology: {kind: fat-tree, radix: 128, rails: true}}}, "
#define LLAMA(batch)                                                                               \
    "workload: {kind: training, model: llama3-405b, tensor_parallel: 8, pipeline_parallel: 16, "   \
    "interleave: 8, zero: 1, global_batch: " #batch "}"

static fc_estimate estimate_of(const char *scenario)
{
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autoptr(fc_study) study = fc_test_study(scenario);
    const fc_point *point = fc_study_point(study, 0);
    g_autoptr(fc_platform) platform = fc_platform_read(&diagnostics, point->platform);
    fc_estimate estimate = {0};
    g_assert_true(fc_estimate_scenario(platform, point->scenario, false, &estimate));
    return estimate;
}

/* The ranks are more than a narrowed window, and the segments more than the steps that are visited
 * in order. An algorithm that ran on beyond its last step would fail here. */
FC_TEST(a_sample_counts_every_algorithm_about_as_a_dry_run_does)
{
    enum { RANKS = 320, RANKS_PER_NODE = 4 };
    g_autoptr(fc_platform) platform = fc_test_platform(
        "{extends: h100-ndr, nodes: {ranks_per_node: %d}, network: {sharp: true}}", RANKS_PER_NODE);
    fc_location locations[RANKS];
    for (int rank = 0; rank < RANKS; rank++)
        locations[rank] = (fc_location){rank / RANKS_PER_NODE, rank % RANKS_PER_NODE};
    int planned = 0;
    for (const fc_algorithm *const *row = fc_algorithms; *row; row++) {
        g_auto(fc_diagnostics) quiet = {0};
        g_autofree char *text =
            g_strdup_printf("{collective: %s, algorithm: %s, size: 640KiB, root: 5%s}",
                            fc_collectives[(*row)->collective].name, (*row)->name,
                            (*row)->uses & FC_USES_SEGMENT ? ", segment: 2KiB" : "");
        g_autoptr(fc_value) keys = fc_yaml_parse(&quiet, text, "test");
        g_autoptr(fc_plan) plan = fc_plan_read(&quiet, keys, platform, locations, NULL, RANKS, 1);
        if (!plan)
            continue;
        /* A binomial tree has few messages, and spreads them most unevenly over its ranks. */
        double messages = fc_plan_tally(plan).messages;
        fc_test_near(text, fc_plan_sample(plan).messages, messages,
                     messages < 4 * RANKS ? 0.6 : 0.25);
        planned++;
    }
    g_assert_cmpint(planned, >, 100);
}

FC_TEST(a_window_limits_what_is_in_flight)
{
    const double ranks = 100000;
    static const struct {
        const char *algorithm;
        double peers;
    } cases[] = {{"linear", 99999}, {"scattered, window: 1000", 1000}, {"pairwise", 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *scenario =
            g_strdup_printf("platform: loggops, ranks: 100000, tolerance: 0, workload: "
                            "{collective: alltoall, size: 8, algorithm: %s}",
                            cases[i].algorithm);
        fc_work work = estimate_of(scenario).work;
        assert_near(work.simulated, ranks * (ranks - 1), 0.01);
        assert_near(work.in_flight, ranks * cases[i].peers, 0.01);
    }
}

FC_TEST(without_shortcuts_every_kind_of_workload_sends_what_was_estimated)
{
    fc_test_write("halo.lua", "for i = 1, 5 do send((rank + 1) % ranks, 8) "
                              "recv((rank - 1) % ranks, 8) allreduce(8) end");
    g_autoptr(GString) trace = g_string_new(NULL);
    for (int rank = 0; rank < 64; rank++)
        g_string_append_printf(trace, "%d barrier\n%d allreduce 8 0\n", rank, rank);
    fc_test_write("actions.txt", trace->str);
    static const char *const workloads[] = {
        "workload: {collective: allreduce, size: 1MB, algorithm: ring, group: {size: 8}}",
        "workload: {kind: overlap, size: 1MB, compute: 1ms}",
        "workload: {kind: script, script: halo.lua}",
        "workload: {kind: replay, trace: actions.txt}",
        "workload: {kind: md, atoms: 1000000, steps: 20}",
        "workload: {kind: training, model: alexnet, batch: 32}"};
    for (size_t i = 0; i < G_N_ELEMENTS(workloads); i++) {
        g_autofree char *scenario = g_strconcat(
            "platform: {extends: edr-64, nodes: {device: v100}}, ranks: 64, tolerance: 0, ",
            workloads[i], NULL);
        g_autoptr(json_t) result = fc_test_simulate("%s", scenario);
        fc_test_near(workloads[i], estimate_of(scenario).work.simulated,
                     fc_test_number(result, "messages"), 0.1);
    }
}

/* One untimed call, and three after a barrier of log2(P) rounds. */
FC_TEST(a_loop_counts_its_calls_and_its_barriers)
{
    assert_exact(estimate_of("platform: loggops, ranks: 64, tolerance: 0, method: osu, iterations: "
                             "3, workload: {collective: alltoall, size: 8, algorithm: pairwise}")
                     .work.simulated,
                 4 * 64 * 63 + 3 * 64 * 6);
}

/* The 8,192 ranks share NICs in groups of 32, so an attempt that stands sends two messages to each
 * at least. Hashed routes rule thinning out. */
FC_TEST(an_all_to_all_is_estimated_as_thinned_only_where_it_will_be)
{
    const double messages = 8192.0 * 8191;
    fc_estimate thinned = estimate_of("platform: hdr-256, workload: {collective: alltoall, "
                                      "algorithm: linear, size: 64KiB}"),
                hashed =
                    estimate_of("platform: {extends: hdr-256, network: {routing: ecmp}}, workload: "
                                "{collective: alltoall, algorithm: linear, size: 64KiB}");
    fc_test_near("thinned", thinned.work.simulated, 8192 * (31 + 2 * 255), 0.05);
    fc_test_near("hashed", hashed.work.simulated, messages, 0.05);
    fc_test_near("room in a sweep", thinned.most_bytes, hashed.bytes, 0.01);
}

FC_TEST(what_shortcuts_make_feasible_fits_in_eight_gigabytes)
{
    static const char *const scenarios[] = {
        "platform: loggops, workload: {collective: allreduce, algorithm: ring, size: 1GiB}",
        GPUS(16384, "") "workload: {collective: allreduce, size: 1GiB}",
        GPUS(512, "routing: ecmp, ") "workload: {collective: alltoall, total_size: 1GiB}",
        "platform: hdr-256, ranks: 2048, workload: {collective: alltoall, size: 1MiB}",
        GPUS(2048, "routing: ecmp, connections: 16, ") LLAMA(2048),
        GPUS(16384, "routing: adaptive, ") LLAMA(16384)};
    g_auto(fc_diagnostics) quiet = {0};
    fc_run_limits limits = {fc_run_options_read(&quiet, NULL).most_messages, 8e9};
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i += FC_SWEEP_STRIDE) {
        fc_estimate estimate = estimate_of(scenarios[i]);
        if (fc_estimate_excess(&estimate, limits) > 1)
            g_test_fail_printf("'%s' would be refused", scenarios[i]);
    }
}

/* 2^20 ranks send 2^40 messages, and 2^17 the most that are below 2e10. */
FC_TEST(a_run_of_too_many_messages_is_refused_with_what_would_help)
{
    g_auto(fc_outcome) pairwise = fc_test_shell(
        "fabricast " MILLION "--collective alltoall --algorithm pairwise --size 8 --tolerance 0");
    g_assert_cmpint(pairwise.status, ==, FC_ERROR_INPUT);
    assert_contains(pairwise.err, "about 1.1 trillion messages");
    assert_contains(pairwise.err, "bruck");
    assert_contains(pairwise.err, "about 131,072 ranks");
    assert_contains(pairwise.err, "max_messages");
    fc_test_refused(2, "fit with --tolerance 0.5% and no noise",
                    MILLION "--collective allreduce --algorithm ring --size 1GiB --tolerance 0 "
                            "--set noise.latency=5%%");
    fc_test_refused(2, "fit with --link-model flow",
                    MILLION "--collective alltoall --algorithm pairwise --ranks 1024 --size 1GiB "
                            "--link-model packet");
}

/* A chain of P ranks with fewer segments than that is never full, so nothing can be skipped. */
FC_TEST(a_pipeline_that_never_fills_is_not_taken_to_be_skipped)
{
    assert_near(estimate_of("platform: loggops, ranks: 100000, workload: {collective: bcast, "
                            "algorithm: pipeline, size: 10MB, segment: 1kB}")
                    .work.simulated,
                99999.0 * 10000, 0.01);
}

FC_TEST(the_limit_on_messages_can_be_moved_and_leaves_the_store_alone)
{
    const char *run = "run --platform ideal --collective alltoall --algorithm pairwise --size 8 "
                      "--ranks 10 --store limited";
    fc_test_refused(2, "about 90 messages", "%s --set max_messages=89", run);
    g_autoptr(json_t) raised = fc_test_json("%s --set max_messages=90", run);
    g_autoptr(json_t) stored = fc_test_json("%s --set max_messages=1 --set max_memory=1", run);
    assert_exact(fc_test_number(raised, "results.0.messages"), 90);
    g_assert_true(json_equal(raised, stored));
}

FC_TEST(a_lossless_answer_that_is_refused_gives_only_the_reason)
{
    g_autoptr(json_t) document = fc_test_json(
        "run --platform hdr-256 --ranks 512 --collective alltoall --algorithm linear --size 64KiB "
        "--set network.topology.leaf_size=4 --set network.topology.oversubscription=4 "
        "--set max_memory=150MB");
    const json_t *result = json_array_get(json_object_get(document, "results"), 0);
    g_assert_true(g_str_has_suffix(fc_json_get_text(result, "lossless_failure"), "allows 150 MB"));
}

FC_TEST(a_sweep_is_refused_before_any_of_its_points_runs)
{
    fc_test_refused(4, "ranks=8192: the run would simulate about 67 million messages",
                    MILLION "--collective alltoall --algorithm linear --size 8 --ranks 4,16,8192");
}

/* No run starts after one has failed. So the second point finishes only if it ran beside the first.
 * Each takes about 20 MB. */
FC_TEST(a_sweep_runs_no_more_points_at_a_time_than_memory_holds)
{
    fc_test_write("fails.lua", "assert(ranks > 2) barrier()");
    const char *sweep = "fabricast run --platform ideal --script fails.lua --ranks 2,3 --jobs 2";
    g_auto(fc_outcome) together = fc_test_shell("%s --set max_memory=1GB", sweep),
                       in_turn = fc_test_shell("%s --set max_memory=30MB", sweep);
    assert_contains(together.out, "1 of 2 points finished");
    assert_contains(in_turn.err, "fails.lua:1");
    g_assert_cmpstr(in_turn.out, ==, "");
}

FC_TEST(the_tightest_control_group_limits_the_memory)
{
    g_mkdir_with_parents("groups/job/step/task", 0700);
    g_mkdir_with_parents("groups/memory/job", 0700);
    fc_test_write("groups/job/memory.max", "3000\n");
    fc_test_write("groups/job/step/memory.max", "max\n");
    fc_test_write("groups/job/step/task/memory.max", "5000\n");
    fc_test_write("groups/memory/job/memory.limit_in_bytes", "2000\n");
    fc_test_write("version-2", "0::/job/step/task\n");
    fc_test_write("version-1", "5:cpu:/other\n4:memory:/job\n0::/\n");
    assert_exact(fc_memory_cgroup_bytes("version-2", "groups"), 3000);
    assert_exact(fc_memory_cgroup_bytes("version-1", "groups"), 2000);
    g_assert_true(isinf(fc_memory_cgroup_bytes("missing", "groups")));
}
