/* What the commands print. */
#include "base/catalogue.h"
#include "tests/support.h"

#define CROSSOVER                                                                                  \
    "run --platform ideal --collective allreduce --algorithm ring,recursive-doubling --ranks 8 "   \
    "--size 8,64MiB"

FC_TEST(the_table_has_fitting_units_and_marks_the_fastest)
{
    g_auto(fc_outcome) outcome = fc_test_shell("fabricast " CROSSOVER " | tr -s ' '");
    assert_contains(outcome.out,
                    "8 B recursive-doubling 3.000 us 2.666 MB/s 4.666 MB/s * fastest\n");
    assert_contains(outcome.out, "64 MiB ring 2.363 ms 28.40 GB/s 49.70 GB/s * fastest\n");
    assert_contains(outcome.out, "64 MiB recursive-doubling 4.030 ms 16.65 GB/s 29.14 GB/s\n");
}

FC_TEST(the_table_tells_a_requested_the_algorithm_itself)
{
    g_auto(fc_outcome) outcome =
        fc_test_shell("fabricast run --platform edr-64 --collective allreduce --size 1KiB "
                      "--algorithm ring,segmented-ring | grep -c 'KiB  ring (fallback)'");
    g_assert_cmpstr(outcome.out, ==, "1\n");
}

FC_TEST(bandwidths_are_those_of_nccl_tests)
{
    g_autoptr(json_t) document = fc_test_json(
        "run --platform ideal --collective all_gather --algorithm ring --ranks 8 --total-size 8MB");
    assert_exact(fc_test_number(document, "results.0.bytes"), 1e6);
    assert_exact(fc_test_number(document, "results.0.algbw_Bps"), 8e6 / 147e-6);
    assert_exact(fc_test_number(document, "results.0.busbw_Bps"), 7e6 / 147e-6);
}

FC_TEST(the_output_is_the_same_whatever_the_jobs)
{
    g_auto(fc_outcome) one =
        fc_test_shell("fabricast run ecmp-collisions --ranks 32 --format json --jobs 1");
    g_auto(fc_outcome) three =
        fc_test_shell("fabricast run ecmp-collisions --ranks 32 --format json --jobs 3");
    assert_contains(one.out, "time_s");
    g_assert_cmpstr(one.out, ==, three.out);
}

FC_TEST(a_name_stays_text_in_csv)
{
    g_auto(fc_outcome) outcome =
        fc_test_shell("fabricast " CROSSOVER " --set 'name==1+1,x' --format csv");
    assert_contains(outcome.out, "\n\"'=1+1,x\",");
}

FC_TEST(a_failed_run_leaves_the_output_file_alone)
{
    fc_test_write("kept.csv", "old");
    g_auto(fc_outcome) outcome = fc_test_shell(
        "fabricast run --platform nowhere --collective barrier -o kept.csv; cat kept.csv");
    g_assert_cmpstr(outcome.out, ==, "old");
}

FC_TEST(all_of_the_catalogue_loads_without_a_warning)
{
    static const char *const topics[] = {"platforms",  "links",     "transports", "devices",
                                         "algorithms", "workloads", "scenarios",  "measurements",
                                         "models",     "exchanges"};
    for (size_t i = 0; i < G_N_ELEMENTS(topics); i++) {
        g_auto(fc_outcome) outcome = fc_test_shell("fabricast list %s --format json", topics[i]);
        g_autoptr(json_t) document = json_loads(outcome.out, 0, NULL);
        const json_t *rows = json_object_get(document, topics[i]);
        g_assert_cmpstr(outcome.err, ==, "");
        g_assert_cmpuint(json_array_size(rows), >=, 1);
        for (size_t row = 0; ((i >= 1 && i <= 3) || i >= 8) && row < json_array_size(rows); row++)
            g_assert_nonnull(fc_json_get_text(json_array_get(rows, row), "source"));
    }
}

FC_TEST(every_scenario_runs_without_a_warning)
{
    g_auto(GStrv) names = fc_catalogue_names("scenarios");
    for (char **name = names; *name; name++) {
        bool is_large = strstr(*name, "1024-gpus") || g_str_equal(*name, "shared-fabric");
        if (is_large && FC_SWEEP_STRIDE > 1)
            continue;
        g_auto(fc_outcome) outcome = fc_test_shell("fabricast run %s%s", *name,
                                                   is_large ? " --repeat 1 --tolerance 20%" : "");
        g_assert_cmpint(outcome.status, ==, 0);
        g_assert_cmpstr(outcome.err, ==, "");
    }
}

FC_TEST(platforms_side_by_side_are_named_with_commas)
{
    g_autoptr(json_t) document =
        fc_test_json("run --platform ideal,teaching --collective pingpong --size 0");
    assert_exact(fc_test_number(document, "results.1.time_s"), 10e-6);
    assert_exact(fc_test_number(document, "results.1.speedup"), 0.1);
}

FC_TEST(the_gravel_scenario_shows_what_each_protocol_hides)
{
    g_autoptr(json_t) document =
        fc_test_json("run gravel-overlap --set network.link.async_progress=false");
    static const bool hides[] = {true, false, false, false, true};
    for (size_t i = 0; i < G_N_ELEMENTS(hides); i++) {
        double hidden =
            fc_test_number(json_array_get(fc_test_at(document, "results"), i), "hidden");
        g_assert_true(hides[i] ? hidden > 0.9 : hidden < 0.1);
    }
}

/* Its first point is done at once, and the second takes minutes. */
#define LONG_RUN                                                                                   \
    "fabricast run --platform ideal --set nodes.count=32768 --collective allgather --algorithm "   \
    "ring --size 8 --ranks 2,32768 --tolerance 0"

FC_TEST(a_terminal_shows_progress)
{
    g_auto(fc_outcome) outcome =
        fc_test_shell("script -qc 'timeout --signal INT 3 " LONG_RUN "' /dev/null </dev/null");
    assert_contains(outcome.out, "% of 2 runs in ");
    assert_contains(outcome.out, " s left");
}

FC_TEST(an_output_replaces_no_input_or_other_output_and_keeps_a_link_and_its_mode)
{
    fc_test_write("own.yaml", "platform: ideal\nranks: 2\nworkload: {collective: barrier}\n");
    fc_test_refused(2, "is an input of this command", "run own.yaml -o ./own.yaml");
    fc_test_refused(2, "another flag also writes", "run own.yaml -o both --report ./both");
    g_auto(fc_outcome) outcome =
        fc_test_shell("touch private && chmod 600 private && ln -s private link && fabricast run "
                      "own.yaml -o link && "
                      "test -L link && grep -q barrier private && stat -c %%a private");
    g_assert_cmpstr(outcome.out, ==, "600\n");
}

FC_TEST(a_heading_leaves_out_the_usual_method_and_no_other_subject)
{
    g_auto(fc_outcome) outcome = fc_test_shell(
        "fabricast run --platform ideal --set name=completion --collective barrier --ranks 2");
    assert_contains(outcome.out, "barrier, platform completion,");
    g_assert_null(strstr(outcome.out, "timed as"));
}

FC_TEST(a_study_of_several_kinds_has_the_columns_of_each_once)
{
    g_auto(fc_outcome) outcome = fc_test_shell(
        "fabricast run --platform edr-64 --ranks 2 --vary "
        "'workload=[{collective: bcast, size: 8}, {kind: overlap, size: 8, compute: 1us}]' | "
        "grep algbw | tr -s ' '");
    assert_contains(
        outcome.out,
        " size algorithm time 80% range compute transfer alone exposed hidden algbw busbw\n");
}
