/* `explain`: the causes against formulas, and causes that the tests plant. */
#include "tests/support.h"

/* A megabyte takes 20 us on the ideal link, and the latency is 1 us. */
#define IDEAL "explain --platform ideal "
#define RING IDEAL "--collective allreduce --algorithm ring "
#define TREE_OF_16                                                                                 \
    IDEAL "--ranks 16 --set nodes.count=16 --set 'network.topology={kind: fat-tree, leaf_size: "   \
          "4}' "

static double spent_us(const json_t *document, const char *cause)
{
    return 1e6 * fc_json_get_number(fc_test_at(document, "results.0.breakdown"), cause);
}

static const char *summary_of(const json_t *document)
{
    return json_string_value(fc_test_at(document, "results.0.summary"));
}

FC_TEST(a_ring_splits_into_the_terms_of_its_formula)
{
    g_autoptr(json_t) found = fc_test_json(
        RING "--ranks 8 --size 1MB --set nodes.reduction_rate=125GB/s --latency-budget 1%%");
    assert_exact(spent_us(found, "latency"), 14);
    assert_exact(spent_us(found, "serialisation"), 14 * 2.5);
    assert_exact(spent_us(found, "compute"), 7);
    g_assert_cmpfloat(spent_us(found, "congestion") + spent_us(found, "waiting") +
                          spent_us(found, "overhead"),
                      ==, 0);
    assert_exact(fc_test_number(found, "results.0.lower_bound_s"), 36e-6);
    assert_exact(fc_test_number(found, "results.0.what_if.0.time_s"), (56 - 17.5) * 1e-6);
    assert_exact(fc_test_number(found, "results.0.what_if.1.gain"), 7.0 / 56);
    assert_exact(fc_test_number(found, "results.0.busiest_links.0.load"), 35.0 / 56);
    assert_near(fc_test_number(found, "results.0.latency_budget.added_latency_s"), 0.56e-6 / 14,
                0.005);
}

FC_TEST(what_a_shortcut_skips_is_explained_too)
{
    g_autoptr(json_t) found = fc_test_json(RING "--ranks 1000 --size 100MB");
    g_assert_cmpfloat(fc_test_number(found, "results.0.skipped_messages"), >, 1e6);
    assert_near(spent_us(found, "latency"), 1998, 1e-4);
    assert_near(spent_us(found, "serialisation"), 1998 * 2, 1e-4);
    assert_near(fc_test_number(found, "results.0.tiers.0.mean_load"), 2.0 / 3, 1e-4);
}

FC_TEST(a_handshake_is_latency_and_overhead)
{
    static const struct {
        const char *settings;
        double latency_us, overhead_us;
    } cases[] = {{"--set network.link.protocol=eager", 1, 2 * 3},
                 {"--set network.link.protocol=write", 3, 4 * 3},
                 {"--link-model loggp", 1, 2 * 3}};
    fc_test_write(
        "one.goal",
        "num_ranks 2\nrank 0 {\nsend 1000000b to 1\n}\nrank 1 {\nrecv 1000000b from 0\n}\n");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) found = fc_test_json(
            IDEAL "--replay one.goal --set network.link.overhead=3us %s", cases[i].settings);
        assert_exact(spent_us(found, "latency"), cases[i].latency_us);
        assert_exact(spent_us(found, "overhead"), cases[i].overhead_us);
        assert_near(spent_us(found, "serialisation"), 20, 1e-5);
    }
}

FC_TEST(a_ranks_own_messages_are_serialised_and_those_of_others_congest)
{
    g_autoptr(json_t) out =
        fc_test_json(IDEAL "--collective alltoall --algorithm linear --ranks 5 --size 1MB");
    assert_exact(spent_us(out, "serialisation"), 4 * 20);
    g_autoptr(json_t) in =
        fc_test_json(IDEAL "--collective gather --algorithm linear --ranks 5 --size 1MB");
    assert_exact(spent_us(in, "serialisation"), 20);
    assert_exact(spent_us(in, "congestion"), 3 * 20);
    assert_contains(summary_of(in), "meet at their receivers");
}

FC_TEST(a_slow_link_is_named)
{
    g_autoptr(json_t) found =
        fc_test_json(TREE_OF_16 "--collective allreduce --algorithm rabenseifner --size 16MB "
                                "--set 'faults=[{link: [leaf1, spine2], speed: 10%%}]'");
    assert_contains(summary_of(found), "The slow link leaf1 -> spine2 holds it up, at 10%");
    g_autoptr(json_t) nic = fc_test_json(
        RING "--ranks 8 --size 8MB --set 'faults=[{link: [node5, switch0], speed: 25%%}]'");
    assert_contains(summary_of(nic), "The slow link node5 NIC 0 -> switch0");
}

FC_TEST(a_late_rank_is_named_however_it_comes_to_be_late)
{
    g_autoptr(json_t) delayed =
        fc_test_json(RING "--ranks 8 --size 1MB --set 'faults=[{rank: 5, delay: 1ms}]'");
    fc_test_write("late.lua", "compute(rank == 5 and 0.003 or 0.002)\nallreduce(1000000)\n");
    g_autoptr(json_t) burdened = fc_test_json(IDEAL "--ranks 8 --script late.lua");
    g_autoptr(json_t) slow =
        fc_test_json(IDEAL "--ranks 8 --model lenet --batch 1 --step-time 2ms --set overlap=false "
                           "--set 'faults=[{rank: 5, slowdown: 1.5}]'");
    const json_t *all[] = {delayed, burdened, slow};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        assert_exact(spent_us(all[i], "waiting"), 1000);
        assert_contains(summary_of(all[i]), "wait for rank 5 on node5, which is 1.000 ms late");
    }
    assert_exact(spent_us(burdened, "compute"), 2000);
}

/* The four ranks of a leaf each send 12 of their 15 blocks up one cable. */
FC_TEST(a_taper_is_named)
{
    g_autoptr(json_t) found =
        fc_test_json(TREE_OF_16 "--collective alltoall --algorithm linear --size 1MB "
                                "--set network.topology.oversubscription=4");
    assert_exact(spent_us(found, "congestion"), (4 * 12 - 15) * 20);
    assert_contains(summary_of(found), "tapered to 25% of full bisection");
    g_assert_cmpstr(json_string_value(fc_test_at(found, "results.0.busiest_links.0.tier")), ==,
                    "leaf to spine");
}

FC_TEST(high_latency_is_named)
{
    g_autoptr(json_t) found =
        fc_test_json(RING "--ranks 8 --size 1MB --set network.link.latency=100us");
    assert_contains(summary_of(found), "98% is latency");
    assert_contains(summary_of(found), "gain most from halving the network's latency");
}

FC_TEST(every_workload_is_explained_in_the_time_that_run_gives)
{
    static const char *const studies[] = {
        "--platform h100-roce --collective allreduce,alltoall --ranks 16 --size 4MiB --repeat 2",
        "--platform edr-64 --collective pingpong,stream --size 64KiB",
        "--platform loggops --link-model loggp --collective bcast --ranks 7 --size 1MB",
        "--platform a100-hdr --model resnet50 --batch 32 --ranks 16",
        "--platform edr-64 --set workload.kind=overlap --size 1MiB --set compute=50us",
        "--platform edr-64 --atoms 32000 --ranks 8 --set steps=2",
        "jacobi --ranks 4",
        "--platform ideal --collective barrier --ranks 1"};
    for (size_t i = 0; i < G_N_ELEMENTS(studies); i++) {
        g_autoptr(json_t) plain = fc_test_json("run %s", studies[i]);
        g_autoptr(json_t) explained = fc_test_json("explain %s", studies[i]);
        for (size_t j = 0; j < json_array_size(json_object_get(plain, "results")); j++) {
            const json_t *result = json_array_get(json_object_get(explained, "results"), j);
            double time_s = fc_json_get_number(json_array_get(json_object_get(plain, "results"), j),
                                               "time_s"),
                   sum_s = 0;
            const char *cause = NULL;
            json_t *seconds = NULL;
            json_object_foreach(json_object_get(result, "breakdown"), cause, seconds)
            {
                g_assert_cmpfloat(json_number_value(seconds), >=, 0);
                sum_s += json_number_value(seconds);
            }
            g_assert_cmpfloat(fc_json_get_number(result, "time_s"), ==, time_s);
            g_assert_cmpfloat_with_epsilon(sum_s, time_s, 1e-12);
            g_assert_cmpfloat(fc_json_get_number(result, "lower_bound_s"), <=, time_s);
        }
    }
}

/* Ten calls a step wait for the slack, and a step takes 100 ms. */
FC_TEST(the_budget_covers_the_slack_of_gpus)
{
    g_autoptr(json_t) found =
        fc_test_json(IDEAL "--ranks 1 --model lenet --batch 1 --step-time 100ms --set gpu_calls=10 "
                           "--set gpu_bytes=0 --latency-budget 2%%");
    assert_near(fc_test_number(found, "results.0.latency_budget.added_slack_s"), 200e-6, 0.005);
    g_assert_true(json_is_null(fc_test_at(found, "results.0.latency_budget.added_latency_s")));
}

FC_TEST(what_has_no_critical_path_is_refused)
{
    fc_test_refused(2, "give --method completion", RING "--ranks 8 --size 8 --method osu");
    fc_test_refused(2, "use the link model flow",
                    "explain --platform abci-curves --link-model primitives --collective allreduce "
                    "--ranks 4 --size 8");
}

FC_TEST(a_timeline_has_the_ranks_their_messages_and_the_load)
{
    g_autoptr(json_t) result =
        fc_test_json("run --platform ideal --collective allreduce --algorithm ring --ranks 4 "
                     "--size 1MB --timeline t.json");
    g_assert_null(fc_test_at(result, "results.0.timeline"));
    g_autoptr(json_t) trace = json_load_file("t.json", 0, NULL);
    const json_t *events = json_object_get(trace, "traceEvents");
    int sends = 0, receives = 0, processes = 0;
    double end_us = 0, most_load = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        sends += json_is_true(json_object_get(event, "flow_out"));
        receives += json_is_true(json_object_get(event, "flow_in"));
        processes += strcmp(fc_json_get_text(event, "name"), "process_name") == 0;
        end_us = MAX(end_us, fc_json_get_number(event, "ts") + fc_json_get_number(event, "dur"));
        most_load = MAX(most_load, fc_json_get_number(json_object_get(event, "args"), "load %"));
    }
    g_assert_cmpint(sends, ==, 4 * 6);
    g_assert_cmpint(receives, ==, 4 * 6);
    g_assert_cmpint(processes, ==, 4 + 1);
    assert_exact(end_us, 6 * (1 + 5));
    assert_exact(most_load, 100);
    fc_test_refused(2, "a timeline holds one run",
                    "run --platform ideal --collective bcast --ranks 4 --timeline t.json");
}

/* Handshakes make the messages of a NIC start at different times, so the first ends among the rest.
 */
FC_TEST(messages_that_share_only_their_own_nic_are_not_congested)
{
    g_autoptr(json_t) document =
        fc_test_json("explain --platform edr-64 --ranks 16 --nodes 16 --collective alltoall "
                     "--algorithm linear --size 1MiB");
    g_assert_cmpfloat(fc_test_number(document, "results.0.breakdown.congestion"), <,
                      0.01 * fc_test_number(document, "results.0.time_s"));
}

FC_TEST(an_explanation_names_the_faults_that_the_run_had)
{
    g_autoptr(json_t) found =
        fc_test_json("explain --platform ideal --collective barrier --ranks 8 --set nodes.count=16 "
                     "--set 'network.topology={kind: fat-tree, leaf_size: 4}' --set "
                     "'faults=[{switch: spine1, failed: true}, "
                     "{link: [leaf0, spine0], speed: 25%%}, {rank: 5, slowdown: 2}]'");
    g_autofree char *faults = json_dumps(fc_test_at(found, "results.0.faults"), 0);
    g_assert_cmpstr(faults, ==,
                    "[\"the switch spine1 has failed\", \"the link between leaf0 and spine0 runs "
                    "at 25% of full "
                    "speed\", \"rank 5 on node5 computes 2 times as long\"]");
}

/* Three senders reach the root. Two are on the other switch, two parallel cables away. */
FC_TEST(each_links_bytes_are_listed)
{
    g_autoptr(json_t) document =
        fc_test_json("explain --platform ideal --collective incast --ranks 4 --size 1MB "
                     "--set 'network.topology={kind: graph, switches: [a, b], nodes: [{name: "
                     "\"x[0-1]\", switches: a}, "
                     "{name: \"y[0-1]\", switches: b}], links: [{between: [a, b], count: 2}]}' "
                     "--set nodes.count=4");
    const json_t *counts = fc_test_at(document, "results.0.link_bytes");
    g_assert_cmpuint(json_object_size(counts), ==, 5);
    assert_exact(fc_json_get_number(counts, "y1 NIC 0 -> b"), 1e6);
    assert_exact(fc_json_get_number(counts, "b -> a"), 2e6);
    assert_exact(fc_json_get_number(counts, "a -> x0 NIC 0"), 3e6);
}
