/* Baselines, prices and `plan`. */
#include "tests/support.h"

/* An all-to-all of 16 ranks under four leaves. A rank sends 15 blocks of 20 us, and a leaf sends 48
 * up its 4, 2 or 1 cables: 301, 481 and 961 us with the latency. */
static void write_study(const char *more)
{
    g_autofree char *text =
        g_strconcat("platform: {extends: ideal, nodes: {count: 16}, network: {topology: {kind: "
                    "fat-tree, leaf_size: 4}}}\n"
                    "workload: {collective: alltoall, algorithm: linear, size: 1MB}\n"
                    "prices: {node: 1000, nic: 100, switch: 500, cable: 10}\n"
                    "variants:\n"
                    "- {name: full}\n"
                    "- {name: half, network.topology.oversubscription: 2}\n"
                    "- {name: quarter, network.topology.oversubscription: 4}\n"
                    "- {name: gilded, network.topology.oversubscription: 4, prices.cable: 1000}\n",
                    more, NULL);
    fc_test_write("study.yaml", text);
}

static const char *text_at(const json_t *document, const char *path)
{
    return json_string_value(fc_test_at(document, path));
}

FC_TEST(the_cheapest_that_meets_the_target_is_chosen)
{
    write_study("target: {time: 500us}\n");
    g_autoptr(json_t) found = fc_test_json("plan study.yaml");
    /* The leaves have 8 ports, and so 16 uplinks fill two spines and 8 fill one. */
    assert_exact(fc_test_number(found, "results.0.cost"), 16 * 1100 + 6 * 500 + (16 + 16) * 10);
    assert_exact(fc_test_number(found, "results.1.cost"), 16 * 1100 + 5 * 500 + (16 + 8) * 10);
    g_assert_cmpstr(text_at(found, "plan.chosen"), ==, "half");
    g_autofree char *frontier = json_dumps(fc_test_at(found, "plan.frontier"), JSON_COMPACT);
    g_assert_cmpstr(frontier, ==, "[\"quarter\",\"half\",\"full\"]");
    g_assert_true(json_is_false(fc_test_at(found, "plan.within_noise")));
    assert_contains(text_at(found, "plan.summary.2"),
                    "quarter takes 480.0 us longer, chiefly through congestion");
    assert_contains(text_at(found, "plan.summary.3"), "rests on congestion");
    g_autoptr(json_t) by_rate = fc_test_json("plan study.yaml --target-time 400us");
    g_assert_cmpstr(text_at(by_rate, "plan.chosen"), ==, "full");
}

FC_TEST(a_plan_says_when_nothing_meets_the_target)
{
    write_study("");
    g_auto(fc_outcome) outcome = fc_test_shell("fabricast plan study.yaml --target-time 100us");
    g_assert_cmpint(outcome.status, ==, 1);
    assert_contains(outcome.out, "Nothing meets the target of 100.0 us. The nearest is full");
}

FC_TEST(a_plan_runs_seeds_where_they_matter_and_says_what_is_noise)
{
    g_autoptr(json_t) found = fc_test_json(
        "plan --platform ideal --model lenet --batch 10 --step-time 100ms --ranks 4 --set "
        "noise.compute=10%% "
        "--set prices.nic=1 --vary network.link.latency=1us,2us --target-throughput 100");
    assert_exact(fc_test_number(found, "results.0.repeat"), 5);
    g_assert_cmpstr(text_at(found, "plan.measure"), ==, "samples_per_s");
    g_assert_true(json_is_true(fc_test_at(found, "plan.within_noise")));
}

FC_TEST(what_cannot_be_planned_is_refused)
{
    write_study("");
    fc_test_refused(2, "ideal has no prices",
                    "plan --platform ideal --collective bcast --ranks 2 --size 8");
    fc_test_refused(2, "differ in their size", "plan study.yaml --size 1kB,2kB");
    fc_test_refused(2, "has no throughput", "plan study.yaml --target-throughput 5");
    fc_test_refused(2, "keep to one", "plan study.yaml --vary prices.currency=USD,EUR");
    fc_test_refused(2, "did you mean 'switch'", "plan study.yaml --set prices.swich=3");
}

FC_TEST(shipped_prices_are_marked_as_examples)
{
    g_autoptr(json_t) lists = fc_test_json("list prices");
    g_assert_cmpuint(json_array_size(json_object_get(lists, "prices")), >, 0);
    for (size_t i = 0; i < json_array_size(json_object_get(lists, "prices")); i++) {
        g_auto(fc_outcome) outcome = fc_test_shell(
            "fabricast run --platform ideal --collective barrier --ranks 2 --set prices=%s",
            fc_json_get_text(json_array_get(json_object_get(lists, "prices"), i), "name"));
        assert_contains(outcome.out, "The prices are examples");
    }
}

FC_TEST(each_point_is_set_against_its_like_in_the_baseline)
{
    write_study("");
    g_autoptr(json_t) usual = fc_test_json("run study.yaml --size 1MB,2MB");
    assert_exact(fc_test_number(usual, "results.2.speedup"), 301.0 / 481);
    assert_exact(fc_test_number(usual, "results.3.speedup"), 601.0 / 961);
    g_autoptr(json_t) named = fc_test_json("run study.yaml --baseline quarter");
    assert_exact(fc_test_number(named, "results.0.speedup"), 961.0 / 301);
    g_autoptr(json_t) by_key =
        fc_test_json("run --platform ideal --collective pingpong --size 1MB "
                     "--vary network.link.latency=1us,22us --baseline latency=22us");
    assert_exact(fc_test_number(by_key, "results.0.speedup"), 2);
    fc_test_refused(2, "write one such as 'variant=full'", "run study.yaml --baseline eighth");
}

FC_TEST(a_plan_says_why_a_candidate_misses_and_gives_the_bill_of_its_choice)
{
    write_study("target: {time: 500us}\n");
    g_autoptr(json_t) found = fc_test_json("plan study.yaml");
    g_assert_cmpstr(text_at(found, "results.2.why_missed"), ==, "461.0 us over the target");
    g_assert_null(fc_test_at(found, "results.1.why_missed"));
    g_auto(fc_outcome) table = fc_test_shell("fabricast plan study.yaml | tr -s ' '");
    assert_contains(table.out, "\nNICs 16 100 1,600\n");
}

FC_TEST(a_candidate_is_out_when_any_of_its_jobs_does_not_fit)
{
    fc_test_write(
        "jobs.yaml",
        "platform: {extends: a100-hdr, prices: {nic: 1}}\nworkload:\n  kind: training\n  jobs:\n"
        "  - {ranks: 1, model: lenet, batch: 1}\n  - {ranks: 1, model: llama3-70b, batch: 1}\n");
    g_auto(fc_outcome) outcome = fc_test_shell("fabricast plan jobs.yaml --target-time 1000s");
    g_assert_cmpint(outcome.status, ==, 1);
    assert_contains(outcome.out, "does not fit: a rank needs");
}

FC_TEST(a_candidate_whose_algorithm_falls_back_is_named_with_the_one_that_ran)
{
    g_autoptr(json_t) found = fc_test_json("plan --platform edr-64 --set prices.nic=1 --collective "
                                           "allreduce --size 1KiB --algorithm ring,segmented-ring");
    g_assert_cmpstr(text_at(found, "results.1.candidate"), ==,
                    "algorithm=segmented-ring (falls back to ring)");
}
