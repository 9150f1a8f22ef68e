/* Comparisons between points: their baselines, and faster links that lose to the library's choice.
 */
#include "tests/support.h"

/* NCCL takes Simple for this allreduce on HDR, and the slower LL128 on links of twice the rate. */
#define ALLREDUCE                                                                                  \
    "--platform a100-hdr --set nodes.pcie=pcie5 --ranks 16 --collective allreduce --size 128MiB"
#define DOUBLED " --set adjust.network_bandwidth=2"
#define RATES " --vary adjust.network_bandwidth=1,2"

static const char *text_at(const json_t *document, const char *path)
{
    return json_string_value(fc_test_at(document, path));
}

/* What a user gets who names the ring on the faster links. */
static double forced_ring_s(void)
{
    g_autoptr(json_t) forced =
        fc_test_json("run " ALLREDUCE DOUBLED " --algorithm ring --protocol simple");
    return fc_test_number(forced, "results.0.time_s");
}

static const json_t *what_if(const json_t *document, const char *key)
{
    const json_t *all = fc_test_at(document, "results.0.what_if");
    for (size_t i = 0; i < json_array_size(all); i++)
        if (strcmp(fc_json_get_text(json_array_get(all, i), "key"), key) == 0)
            return json_array_get(all, i);
    return NULL;
}

FC_TEST(a_what_if_that_loses_to_another_algorithm_says_so_and_has_the_time_with_its_own_held)
{
    g_autoptr(json_t) document = fc_test_json("explain " ALLREDUCE);
    const json_t *doubled = what_if(document, "network_bandwidth");
    g_assert_cmpfloat(fc_json_get_number(doubled, "gain"), <, 0);
    assert_exact(fc_json_get_number(doubled, "held_time_s"), forced_ring_s());
    assert_exact(fc_json_get_number(doubled, "held_gain"),
                 1 - forced_ring_s() / fc_test_number(document, "results.0.time_s"));
    assert_contains(text_at(document, "results.0.summary"),
                    "the library picks nccl-ring with LL128");
    assert_contains(text_at(document, "results.0.summary"), "with nccl-ring with Simple held");
    g_assert_null(json_object_get(what_if(document, "network_latency"), "held_time_s"));
}

FC_TEST(a_faster_link_that_loses_in_a_study_or_a_plan_has_the_time_with_the_algorithm_held)
{
    static const char *const commands[] = {"run", "plan --set prices.nic=1"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(json_t) document = fc_test_json("%s " ALLREDUCE RATES, commands[i]);
        g_assert_null(fc_test_at(document, "results.0.held_time_s"));
        assert_exact(fc_test_number(document, "results.1.held_time_s"), forced_ring_s());
        g_assert_cmpstr(text_at(document, "results.1.loses_to"), ==, "network_bandwidth=1");
        g_auto(fc_outcome) table =
            fc_test_shell("fabricast %s " ALLREDUCE RATES " | tr '\\n' ' '", commands[i]);
        assert_contains(
            table.out,
            "The library picks nccl-ring with LL128 there; with nccl-ring with Simple held");
    }
}

FC_TEST(the_choices_of_a_workload_of_many_calls_are_held_as_well)
{
    fc_test_write("calls.yaml",
                  "platform: {extends: a100-hdr, nodes: {pcie: pcie5}}\nranks: 16\n"
                  "workload: {kind: calls, calls: [{collective: allreduce, size: 128MiB}]}\n");
    g_autoptr(json_t) study = fc_test_json("run calls.yaml" RATES);
    g_autoptr(json_t) explained = fc_test_json("explain calls.yaml");
    assert_near(fc_test_number(study, "results.1.held_time_s"), forced_ring_s(), 0.005);
    assert_near(fc_json_get_number(what_if(explained, "network_bandwidth"), "held_time_s"),
                forced_ring_s(), 0.005);
}

FC_TEST(a_faster_link_that_loses_for_another_reason_is_not_blamed_on_the_library)
{
    fc_test_write("slow.yaml",
                  "variants:\n- {name: plain}\n"
                  "- {name: far, adjust: {network_bandwidth: 2, added_latency: 1ms}}\n");
    g_autoptr(json_t) document =
        fc_test_json("run slow.yaml --platform ideal --ranks 8 --collective allreduce --size 1MB");
    g_assert_cmpfloat(fc_test_number(document, "results.1.speedup"), <, 1);
    g_assert_null(fc_test_at(document, "results.1.held_time_s"));
}

FC_TEST(the_baseline_is_stated_also_where_it_changes_by_row)
{
    fc_test_write("links.yaml",
                  "platform: ideal\nworkload: {collective: pingpong, size: 1MB}\n"
                  "variants: [{name: near}, {name: far, network.link.latency: 22us}]\n");
    g_auto(fc_outcome) fixed = fc_test_shell("fabricast run links.yaml");
    assert_contains(fixed.out, "The baseline of the speed-ups is variant 'near'.");
    g_auto(fc_outcome) moving = fc_test_shell("fabricast run links.yaml --vary nodes.count=2,4");
    assert_contains(moving.out,
                    "is variant 'near' with the same nodes.count, so it changes by row.");
    g_autoptr(json_t) document = fc_test_json("run links.yaml --vary nodes.count=2,4");
    g_assert_cmpstr(text_at(document, "results.2.baseline"), ==, "near, count=2");
    g_assert_cmpstr(text_at(document, "results.3.baseline"), ==, "near, count=4");
    g_assert_cmpstr(text_at(document, "baseline.same.0"), ==, "nodes.count");
}

/* A job on one rank takes its step time, and twice that when the rank is slowed by 2. */
FC_TEST(each_of_several_jobs_has_its_own_speed_up)
{
    fc_test_write("jobs.yaml",
                  "platform: ideal\nworkload:\n  kind: training\n  jobs:\n"
                  "  - {name: a, ranks: 1, model: lenet, batch: 10, step_time: 10ms}\n"
                  "  - {name: b, ranks: 1, model: lenet, batch: 90, step_time: 10ms}\n"
                  "variants: [{name: sound}, {name: slow, faults: [{rank: 0, slowdown: 2}]}]\n");
    g_autoptr(json_t) document = fc_test_json("run jobs.yaml");
    assert_exact(fc_test_number(document, "results.1.jobs.0.speedup"), 0.5);
    assert_exact(fc_test_number(document, "results.1.jobs.1.speedup"), 1);
}

/* The channels, and not the links, limit this call, so with them held it takes what it took before.
 */
FC_TEST(a_faster_link_that_loses_to_narrower_channels_has_the_time_with_those_held)
{
    g_autoptr(json_t) document =
        fc_test_json("run --platform h100-ndr --ranks 32 --collective allreduce --size 1MiB" RATES);
    assert_near(fc_test_number(document, "results.1.held_time_s"),
                fc_test_number(document, "results.0.time_s"), 0.01);
    assert_contains(text_at(document, "results.1.held_choice"), "on 16 channels");
    assert_contains(text_at(document, "results.1.new_choice"), "on 20 channels");
}
