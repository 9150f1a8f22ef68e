/* Inferring from a log which algorithms a library ran. */
#include "tests/support.h"

#define MACHINE "--platform machine.yaml --library intelmpi "

/* Appends the simulated times of one job to a log. */
static void add_times(GString *log, const char *collective, int nodes, const char *flags)
{
    g_autoptr(json_t) document =
        fc_test_json("run " MACHINE "--collective %s %s", collective, flags);
    const json_t *results = fc_test_at(document, "results");
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        g_string_append_printf(log, "%s,intelmpi,completion,%d,%.0f,%.0f,%f\n", collective, nodes,
                               fc_json_get_number(result, "ranks"),
                               fc_json_get_number(result, "bytes"),
                               1e6 * fc_json_get_number(result, "time_s"));
    }
}

static void calibrate_on(const char *flags)
{
    fc_test_write("machine.yaml", "{extends: edr-64, nodes: {ranks_per_node: 2}}");
    g_autoptr(GString) log = g_string_new("collective,library,method,nodes,ranks,bytes,time_us\n");
    add_times(log, "pingpong", 2, "--size 8..1MiB");
    add_times(log, "stream", 2, "--size 8..1MiB");
    add_times(log, "pingpong", 1, "--size 8..1MiB --set node_count=1 --ranks 2");
    g_autofree char *all = g_strconcat("--ranks 32 --size 8..256 ", flags, NULL);
    add_times(log, "allgather", 16, all);
    fc_test_write("log.csv", log->str);
    fc_test_write("logs.yaml", "{platform: machine.yaml, logs: [{file: log.csv, use: fit}]}");
    json_decref(fc_test_json("calibrate logs.yaml -o fit.yaml"));
}

FC_TEST(a_library_that_ran_a_ring_is_predicted_to_run_one_at_scale)
{
    calibrate_on("--algorithm ring");
    g_autoptr(json_t)
        fitted = fc_test_json("run --platform fit.yaml --collective allgather --size 64"),
        real = fc_test_json("run " MACHINE "--collective allgather --size 64 --algorithm ring");
    g_assert_true(json_is_true(fc_test_at(fitted, "results.0.inferred")));
    assert_near(fc_test_number(fitted, "results.0.time_s"),
                fc_test_number(real, "results.0.time_s"), 0.05);
}

FC_TEST(a_library_that_follows_its_rules_keeps_them)
{
    calibrate_on("");
    g_auto(fc_outcome) outcome = fc_test_shell("cat fit.yaml");
    g_assert_null(strstr(outcome.out, "algorithms:"));
}

#define INFERRED                                                                                   \
    "run --platform edr-64 --collective allgather --set 'corrections=[{collective: allgather, "    \
    "library: mpi, nodes: 2, ranks: 8, factors: {8: 1}, algorithms: {0: ring, 1KiB: "              \
    "recursive-doubling}}]' "

static void assert_algorithm(const char *flags, const char *name)
{
    g_autoptr(json_t) document = fc_test_json(INFERRED "%s", flags);
    g_assert_cmpstr(json_string_value(fc_test_at(document, "results.0.algorithm")), ==, name);
}

FC_TEST(an_inferred_algorithm_holds_by_size_unless_another_is_named_or_the_job_is_unlike)
{
    assert_algorithm("--ranks 16 --size 1023", "ring");
    assert_algorithm("--ranks 16 --size 1MiB", "recursive-doubling");
    assert_algorithm("--ranks 16 --size 8 --algorithm bruck", "bruck");
    assert_algorithm("--ranks 4 --size 8", "recursive-doubling");
}

FC_TEST(an_unknown_algorithm_in_a_correction_is_refused)
{
    fc_test_refused(2, "has no such algorithm",
                    INFERRED "--size 8 --set corrections.0.algorithms.0=tree");
}

/* Slow copying would explain this log as well, and would then spoil every other collective. */
FC_TEST(an_unknown_algorithm_does_not_hide_in_the_parameters)
{
    fc_test_write("machine.yaml", "{extends: edr-64}");
    g_autoptr(GString) log = g_string_new("collective,library,method,nodes,ranks,bytes,time_us\n");
    add_times(log, "pingpong", 2, "--size 8..1MiB");
    add_times(log, "alltoall", 2, "--ranks 8 --size 8..1MiB --algorithm bruck");
    fc_test_write("log.csv", log->str);
    json_decref(fc_test_json("calibrate --platform machine.yaml log.csv -o fit.yaml"));
    g_autoptr(json_t)
        fitted =
            fc_test_json("run --platform fit.yaml --collective allreduce --ranks 8 --size 1MiB"),
        real = fc_test_json("run " MACHINE "--collective allreduce --ranks 8 --size 1MiB");
    assert_near(fc_test_number(fitted, "results.0.time_s"),
                fc_test_number(real, "results.0.time_s"), 0.3);
}
