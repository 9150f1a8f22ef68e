/* fabricast-measure on real MPI and on SimGrid's. */
#include "tests/logs.h"

/* Open MPI keeps memory to the end, which is no leak of this program. */
#define MEASURE(options)                                                                           \
    "ASAN_OPTIONS=detect_leaks=0 " FC_TEST_MPIRUN " " options " -np 2 fabricast-measure "

/* The machine may be busy, so the times are held only to what no load can change. */
static double measure_calibrate_and_validate(const char *command)
{
    g_auto(fc_outcome) fit = fc_test_shell(
        "%s pingpong loggp allreduce --size 4..256K --samples 20 -o fit.csv", command);
    g_auto(fc_outcome) test = fc_test_shell(
        "%s bcast alltoall --scheme barrier --size 4..256K --samples 20 -o test.csv", command);
    g_assert_cmpint(fit.status, ==, 0);
    g_assert_cmpint(test.status, ==, 0);
    g_autoptr(json_t) report = fc_test_json("calibrate fit.csv -o here.yaml");
    g_autoptr(json_t) document = fc_test_json("validate --platform here.yaml fit.csv test.csv");
    g_assert_cmpstr(json_string_value(fc_test_at(document, "curves.0.collective")), ==, "pingpong");
    g_assert_true(json_is_true(fc_test_at(document, "curves.0.fitted")));
    assert_exact(fc_test_number(document, "curves.0.points"), 17);
    assert_exact(fc_test_number(document, "summary.points"), 2 * 17);
    g_test_message("median error %.0f%%",
                   100 * fc_test_number(document, "summary.median_abs_error"));
    g_assert_cmpfloat(fc_test_number(document, "summary.median_abs_error"), <, 0.9);
    return fc_test_number(document, "points.0.predicted_s");
}

FC_TEST(the_whole_loop_runs_over_shared_memory_and_over_tcp)
{
    if (!fc_test_has_programs("mpirun fabricast-measure"))
        return;
    double shared_s = measure_calibrate_and_validate(MEASURE("--mca pml ob1 --mca btl vader,self"));
    double tcp_s = measure_calibrate_and_validate(
        MEASURE("--mca pml ob1 --mca btl tcp,self --mca btl_tcp_if_include lo"));
    g_assert_cmpfloat(tcp_s, >, shared_s);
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

/* Every message between two of these hosts takes 10 us, and computing takes no time. */
static char *simulate(int ranks, const char *arguments)
{
    fc_test_write("hosts.xml", "<?xml version='1.0'?><!DOCTYPE platform SYSTEM "
                               "'https://simgrid.org/simgrid.dtd'><platform version='4.1'>"
                               "<cluster id='c' prefix='n' suffix='' radical='0-127' speed='1Gf' "
                               "bw='1000GBps' lat='5us'/></platform>");
    g_auto(fc_outcome) outcome =
        fc_test_shell("{ test -x simulated || smpicc -O1 '%s'/*.c -o simulated; } && smpirun -np "
                      "%d -platform hosts.xml --cfg=smpi/simulate-computation:no "
                      "--cfg=network/model:CM02 --cfg=smpi/lat-factor:1 --cfg=smpi/bw-factor:1 "
                      "--cfg=smpi/wtime:5e-8 --cfg=smpi/bcast:binomial_tree ./simulated %s",
                      fc_test_source("validate/measure"), ranks, arguments);
    g_assert_cmpint(outcome.status, ==, 0);
    return g_steal_pointer(&outcome.out);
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
    g_autofree char *out = simulate(128, "sync");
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
        g_autofree char *out = simulate(11, arguments);
        /* The deepest of 11 ranks in a binomial tree is rank 7, three messages from the root. */
        assert_near(number_after(out, ",11,11,8,"), 30, 0.03);
    }
}
