/* The public interface, through nothing but its header. */
#include "lib/fabricast.h"

#include <locale.h>

#include "base/catalogue.h"
#include "tests/support.h"

#define SLOW_LINK                                                                                  \
    "{name: slow, nodes: {count: 8}, network: {link: {bandwidth: 1GB/s, latency: 10us}}}"

static void check_ring(const fc_platform *platform, int ranks)
{
    fc_results *results = fc_run_collective(platform, "allgather", "ring", ranks, 1000000, NULL);
    assert_exact(fc_results_number(results, 0, "time_s"), (ranks - 1) * 1010e-6);
    g_assert_cmpstr(fc_results_text(results, 0, "platform"), ==, "slow");
    fc_results_free(results);
}

static void *check_rings(void *platform)
{
    for (int ranks = 2; ranks <= 8; ranks++)
        check_ring(platform, ranks);
    return NULL;
}

static guint count_open_files(void)
{
    g_auto(GStrv) files = fc_folder_files("/proc/self/fd");
    return g_strv_length(files);
}

FC_TEST(threads_run_many_collectives_on_one_platform_and_leave_nothing_open)
{
    guint open_files = count_open_files();
    fc_platform *platform = fc_platform_parse(SLOW_LINK, NULL);
    g_assert_cmpint(fc_platform_rank_count(platform), ==, 8);
    GThread *other = g_thread_new(NULL, check_rings, platform);
    check_rings(platform);
    g_thread_join(other);
    fc_platform_free(platform);
    g_assert_cmpuint(count_open_files(), ==, open_files);
}

FC_TEST(a_scenario_gives_what_the_command_prints)
{
    fc_test_write("s.yaml", "platform: ideal\nranks: 4\nworkload: {collective: bcast, size: "
                            "8}\nvary: {network.link.latency: [1us, 2us]}\n");
    fc_scenario *scenario = fc_scenario_open("s.yaml", NULL);
    g_assert_true(fc_scenario_set(scenario, "size", "1", NULL) &&
                  fc_scenario_set(scenario, "workload.size", "[0, 1MB]", NULL) &&
                  fc_scenario_set(scenario, "network.connections", "2", NULL));
    fc_results *results = fc_run_scenario(scenario, NULL, NULL);
    fc_scenario_free(scenario);
    g_auto(fc_outcome) command = fc_test_shell("fabricast run s.yaml --size [0,1MB] --format json");
    g_assert_cmpstr(fc_results_json(results), ==, g_strchomp(command.out));
    g_assert_cmpuint(fc_results_count(results), ==, 4);
    g_assert_cmpstr(fc_results_text(results, 3, "parameters.network.link.latency"), ==, "2us");
    g_assert_true(isnan(fc_results_number(results, 4, "time_s")) &&
                  isnan(fc_results_number(results, 0, "algorithm")));
    assert_contains(fc_results_warning(results, 0), "'connections' has no effect");
    g_assert_null(fc_results_warning(results, 1));
    fc_results_free(results);
}

FC_TEST(a_platform_that_is_passed_replaces_the_scenarios)
{
    fc_test_write(
        "one.goal",
        "num_ranks 2\nrank 0 {\nsend 1000000b to 1\n}\nrank 1 {\nrecv 1000000b from 0\n}\n");
    fc_scenario *scenario = fc_scenario_parse(
        "{platform: [ideal, edr-64], workload: {kind: replay, trace: one.goal}}", NULL);
    fc_platform *platform = fc_platform_parse(SLOW_LINK, NULL);
    fc_scenario_set(scenario, "network.link.latency", "20us", NULL);
    fc_results *results = fc_run_scenario(scenario, platform, NULL);
    g_assert_cmpuint(fc_results_count(results), ==, 1);
    assert_exact(fc_results_number(results, 0, "rank_time_s.1"), 1020e-6);
    fc_results_free(results);
    fc_platform_free(platform);
    fc_scenario_free(scenario);
}

static void expect_error(fc_error **error, int status, const char *message)
{
    g_assert_cmpint(fc_error_status(*error), ==, status);
    assert_contains(fc_error_message(*error), message);
    g_clear_pointer(error, fc_error_free);
}

FC_TEST(errors_are_returned_and_the_next_call_works)
{
    fc_error *error = NULL;
    g_assert_null(fc_platform_open("edr-65", &error));
    expect_error(&error, 2, "did you mean 'edr-64'?");
    g_assert_null(fc_platform_parse("nodes: {count: 2}\nnetwork: {lnk: edr}", &error));
    expect_error(&error, 2, "platform:2:11: unknown key 'lnk'");
    g_assert_null(fc_run_collective(NULL, "bcast", NULL, 2, 8, &error));
    expect_error(&error, 2, "'platform' is NULL");
    fc_platform *platform = fc_platform_parse(SLOW_LINK, &error);
    g_assert_null(fc_run_collective(platform, "bcast", NULL, -1, 8, NULL));
    g_assert_null(fc_run_collective(platform, "bcast", NULL, 2, UINT64_MAX, &error));
    expect_error(&error, 2, "limit");
    fc_test_write("stuck.goal",
                  "num_ranks 2\nrank 0 {\nrecv 1b from 1\n}\nrank 1 {\nrecv 1b from 0\n}\n");
    fc_scenario *scenario =
        fc_scenario_parse("workload: {kind: replay, trace: stuck.goal}", &error);
    g_assert_false(fc_scenario_set(scenario, "rnaks", "2", &error));
    expect_error(&error, 2, "did you mean 'ranks'?");
    g_assert_null(fc_run_scenario(scenario, platform, &error));
    expect_error(&error, 3, "deadlock");
    check_ring(platform, 3);
    fc_scenario_free(scenario);
    fc_platform_free(platform);
}

FC_TEST(a_host_with_decimal_commas_gets_the_same)
{
    if (!fc_test_has_programs("localedef"))
        return;
    fc_test_write(
        "commas.source",
        "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
    g_auto(fc_outcome) made = fc_test_shell("localedef -c -i commas.source ./commas");
    g_autofree char *folder = g_get_current_dir();
    g_setenv("LOCPATH", folder, TRUE);
    bool has_commas = setlocale(LC_NUMERIC, "commas");
    g_unsetenv("LOCPATH");
    if (!has_commas) {
        g_test_skip("it needs the Debian package locales");
        return;
    }
    fc_platform *platform = fc_platform_open("ideal", NULL);
    fc_results *results = fc_run_collective(platform, "pingpong", NULL, 2, 25000, NULL);
    g_assert_cmpstr(localeconv()->decimal_point, ==, ",");
    (void)setlocale(LC_NUMERIC, "C");
    assert_contains(fc_results_json(results), "\"time_s\": 1.5e-6");
    fc_results_free(results);
    fc_platform_free(platform);
}
