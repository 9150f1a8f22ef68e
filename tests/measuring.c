/* fabricast-measure on real MPI and on SimGrid's. */
#include "tests/logs.h"

/* Open MPI keeps memory to the end, which is no leak of this program. */
#define MEASURE(options)                                                                           \
    "ASAN_OPTIONS=detect_leaks=0 " FC_TEST_MPIRUN " " options " -np 2 fabricast-measure "

/* Real times depend on the machine's load, so this checks only that each size was measured and that
 * the table can be read. The tests on SimGrid's MPI below check the times. */
static void measure_on_real_mpi(const char *command)
{
    enum { SIZES = 17 };
    g_auto(fc_outcome) outcome = fc_test_shell(
        "%s pingpong loggp bcast alltoall --scheme barrier --size 4..256K --samples 3 -o real.csv",
        command);
    g_assert_cmpint(outcome.status, ==, 0);
    g_autofree char *curves = fc_test_read_log("real.csv");
    static const char *const expected[] = {"pingpong 2/1 ?", "stream 2/1 ?", "bcast 2/1 barrier",
                                           "alltoall 2/1 barrier"};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        g_autofree char *start = g_regex_escape_string(expected[i], -1);
        g_autofree char *pattern = g_strdup_printf("^%s \\S+ %d 262144:", start, SIZES);
        if (!g_regex_match_simple(pattern, curves, G_REGEX_MULTILINE, 0))
            g_test_fail_printf("no line matches '%s' in\n%s", pattern, curves);
    }
}

FC_TEST(every_size_is_measured_over_shared_memory_and_over_tcp)
{
    if (!fc_test_has_programs("mpirun fabricast-measure"))
        return;
    measure_on_real_mpi(MEASURE("--mca pml ob1 --mca btl vader,self"));
    measure_on_real_mpi(MEASURE("--mca pml ob1 --mca btl tcp,self --mca btl_tcp_if_include lo"));
}

FC_TEST(bad_usage_and_a_file_that_cannot_be_written_are_refused)
{
    if (!fc_test_has_programs("mpirun fabricast-measure"))
        return;
    g_auto(fc_outcome) size = fc_test_shell(MEASURE("") "--size 8..4GiB");
    g_assert_cmpint(size.status, ==, 2);
    assert_contains(size.err, "'8..4GiB': --size takes");
    g_auto(fc_outcome) file = fc_test_shell(MEASURE("") "-o missing/out.csv");
    g_assert_cmpint(file.status, ==, 4);
    assert_contains(file.err, "cannot write missing/out.csv");
    g_auto(fc_outcome) link = fc_test_shell("ln -s target.csv link.csv && " MEASURE(
        "") "barrier --scheme loop -o link.csv && test -L link.csv && cat target.csv");
    assert_contains(link.out, "barrier,");
}

/* A simulated cluster, on which a message of n bytes takes latency_s + n / bandwidth_Bps and
 * computing takes no time. */
typedef struct {
    double latency_s, bandwidth_Bps;
} cluster;

static const cluster TEN_MICROSECONDS = {10e-6, 1e12};

/* Runs fabricast-measure on SimGrid's MPI, one rank on each host, and returns what it printed. */
static char *simulate(cluster hosts, int ranks, const char *arguments)
{
    /* A message crosses the links of both hosts. */
    g_autofree char *platform = g_strdup_printf(
        "<?xml version='1.0'?><!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>"
        "<platform version='4.1'><cluster id='c' prefix='n' suffix='' radical='0-127' "
        "speed='1Gf' bw='%.0fBps' lat='%gs'/></platform>",
        hosts.bandwidth_Bps, hosts.latency_s / 2);
    fc_test_write("hosts.xml", platform);
    g_auto(fc_outcome) outcome =
        fc_test_shell("{ test -x simulated || smpicc -O1 '%s'/*.c -o simulated; } && smpirun -np "
                      "%d -platform hosts.xml --cfg=smpi/simulate-computation:no "
                      "--cfg=network/model:CM02 --cfg=network/crosstraffic:0 "
                      "--cfg=smpi/lat-factor:1 --cfg=smpi/bw-factor:1 --cfg=smpi/wtime:5e-8 "
                      "--cfg=smpi/bcast:binomial_tree --cfg=smpi/allreduce:rdb ./simulated %s",
                      fc_test_source("validate/measure"), ranks, arguments);
    g_assert_cmpint(outcome.status, ==, 0);
    return g_steal_pointer(&outcome.out);
}

/* Calibrates on two hosts without being given a platform, and predicts an allreduce on eight. */
static void measure_calibrate_and_predict(cluster hosts)
{
    enum { PINGPONG_SIZES = 21, ALLREDUCE_SIZES = 7, ROUNDS = 3 };
    g_free(simulate(hosts, 2, "pingpong --size 4..4M --samples 3 -o pingpong.csv"));
    g_free(simulate(hosts, 2, "allreduce --size 1K..64K --samples 3 -o two.csv"));
    g_free(simulate(hosts, 8, "allreduce --size 1K..64K --samples 3 -o eight.csv"));
    fc_test_write("logs.yaml", "logs:\n"
                               "- {file: pingpong.csv, use: fit}\n"
                               "- {file: two.csv, algorithm: recursive-doubling, use: fit}\n"
                               "- {file: eight.csv, algorithm: recursive-doubling}\n");
    g_autoptr(json_t) report = fc_test_json("calibrate logs.yaml -o here.yaml");
    g_autoptr(json_t) document = fc_test_json("validate --platform here.yaml logs.yaml");
    assert_exact(fc_test_number(document, "curves.0.points"), PINGPONG_SIZES);
    g_assert_true(json_is_true(fc_test_at(document, "curves.0.fitted")));
    assert_exact(fc_test_number(document, "summary.points"), ALLREDUCE_SIZES);
    g_assert_cmpfloat(fc_test_number(document, "summary.max_abs_error"), <, 0.05);
    for (int i = 0; i < ALLREDUCE_SIZES; i++) {
        const json_t *point =
            json_array_get(fc_test_at(document, "points"), PINGPONG_SIZES + ALLREDUCE_SIZES + i);
        assert_near(fc_test_number(point, "predicted_s"),
                    ROUNDS * (hosts.latency_s + (1024 << i) / hosts.bandwidth_Bps), 0.05);
    }
}

FC_TEST(measuring_and_calibrating_two_hosts_predicts_eight_on_a_fast_and_on_a_slow_network)
{
    if (!fc_test_has_programs("smpicc smpirun"))
        return;
    measure_calibrate_and_predict((cluster){4e-6, 5e9});
    measure_calibrate_and_predict((cluster){7e-6, 2.5e9});
}

static double number_after(const char *text, const char *mark)
{
    assert_contains(text, mark);
    return strstr(text, mark) ? g_ascii_strtod(strstr(text, mark) + strlen(mark), NULL) : NAN;
}

FC_TEST(the_tree_synchronises_128_clocks_in_7_rounds_where_turns_take_127)
{
    if (!fc_test_has_programs("smpicc smpirun"))
        return;
    g_autofree char *out = simulate(TEN_MICROSECONDS, 128, "sync");
    g_test_message("%s", out);
    assert_near(number_after(out, "ratio "), 127.0 / 7, 0.05);
    g_assert_cmpfloat(number_after(out, "ratio "), >=, 16);
}

FC_TEST(windows_give_the_true_time_however_far_the_clocks_are_apart)
{
    if (!fc_test_has_programs("smpicc smpirun"))
        return;
    static const char *const schemes[] = {"--sync tree", "--sync linear"};
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++) {
        g_autofree char *arguments =
            g_strconcat("bcast --size 8 --samples 5 --skew 3 ", schemes[i], NULL);
        g_autofree char *out = simulate(TEN_MICROSECONDS, 11, arguments);
        /* The deepest of 11 ranks in a binomial tree is rank 7, three messages from the root. */
        assert_near(number_after(out, ",11,11,8,"), 30, 0.03);
    }
}
