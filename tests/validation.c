/* Reading measurements, and comparing predictions with them. */
#include "tests/support.h"

/* On the ideal link, one way takes 1 us and 20 us a megabyte. */
#define OSU_LOG                                                                                    \
    "launcher says hello\n# OSU MPI Latency Test v5.7\n# Size          Latency (us)\n0     "       \
    "2.00\n1000000   20.00\n"

FC_TEST(the_error_is_predicted_over_measured_less_one)
{
    fc_test_write("osu.txt", OSU_LOG);
    g_autoptr(json_t) document = fc_test_json("validate --platform ideal osu.txt");
    assert_exact(fc_test_number(document, "points.0.error"), -0.5);
    assert_exact(fc_test_number(document, "points.1.error"), 0.05);
    assert_exact(fc_test_number(document, "summary.median_abs_error"), 0.275);
    g_auto(fc_outcome) strict =
        fc_test_shell("fabricast validate --platform ideal osu.txt --max-error 10%%");
    g_auto(fc_outcome) lenient =
        fc_test_shell("fabricast validate --platform ideal osu.txt --max-error 30%%");
    g_assert_cmpint(strict.status, ==, 1);
    g_assert_cmpint(lenient.status, ==, 0);
}

FC_TEST(csv_reads_the_same_however_it_was_saved)
{
    static const char *const files[] = {
        "collective,algorithm,nodes,ranks,bytes,time_us\nallgather,ring,8,8,1000000,73.5\n",
        "\xef\xbb\xbfMy "
        "cluster\r\n\r\nCollective;Algorithm;Nodes;Ranks;Bytes;Time_us\r\n;;;;;\r\nALL_GATHER;Ring;"
        "8;8;1.000.000;73,5\r\n",
        "time_us\tbytes\tranks\tnodes\tcollective\talgorithm\n\"73."
        "5\"\t1000000\t8\t8\tallgather\tring",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        fc_test_write("m.csv", files[i]);
        g_autoptr(json_t) document = fc_test_json("validate --platform ideal m.csv");
        assert_exact(fc_test_number(document, "points.0.error"), 1);
    }
    fc_test_write("m.csv", "collective,nodes,ranks,bytes,time_us\nallreduce,2,2,8,1,5\n");
    fc_test_refused(2, "m.csv:2:1: this row has more cells than the header",
                    "validate --platform ideal m.csv");
}

FC_TEST(a_log_that_gives_no_rank_count_asks_for_one)
{
    fc_test_write("osu.txt",
                  "# OSU MPI Allreduce Latency Test v5.7\n# Size Avg Latency(us)\n4 3.0\n");
    fc_test_refused(2, "give --ranks", "validate --platform ideal osu.txt");
}

FC_TEST(a_manifest_gives_the_metadata_and_keeps_fitted_points_out_of_the_summary)
{
    fc_test_write("fit.txt", OSU_LOG);
    fc_test_write("test.txt", "# OSU MPI Barrier Latency Test v5.7\n# Avg Latency(us)\n 4.0\n");
    fc_test_write("manifest.yaml", "platform: ideal\nlogs:\n- {file: fit.txt, use: fit}\n- {file: "
                                   "test.txt, ranks: 8, algorithm: dissemination}\n");
    g_autoptr(json_t) document = fc_test_json("validate manifest.yaml");
    g_assert_true(json_is_true(fc_test_at(document, "points.0.fitted")));
    assert_exact(fc_test_number(document, "summary.points"), 1);
    assert_exact(fc_test_number(document, "summary.mean_abs_error"), 0.25);
}

FC_TEST(real_osu_logs_are_read_whole)
{
    const char *abci = fc_test_shared("measured/abci-v100-edr");
    if (!abci)
        return;
    g_autoptr(json_t) latency =
        fc_test_json("validate --platform abci '%s/osu-pt2pt/latency_cpu_pairs1.txt'", abci);
    assert_exact(fc_test_number(latency, "summary.points"), 24);
    assert_exact(fc_test_number(latency, "points.23.measured_s"), 183.64e-6);
    g_autoptr(json_t) allreduce = fc_test_json(
        "validate --platform abci --nodes 4 --ranks 16 '%s/osu-cpu/allreduce_n04_g4.txt'", abci);
    assert_exact(fc_test_number(allreduce, "summary.points"), 24);
    assert_exact(fc_test_number(allreduce, "points.0.measured_s"), 4.3e-6);
}

FC_TEST(the_first_command_of_the_readme_sets_predictions_beside_measurements)
{
    g_auto(fc_outcome) outcome = fc_test_shell("fabricast validate abci-16-nodes");
    g_auto(GStrv) lines = g_strsplit(outcome.out, "\n", -1);
    g_assert_cmpuint(g_strv_length(lines), <, 40);
    assert_contains(outcome.out, "measured  predicted        80% range");
    assert_contains(outcome.out, "Absolute error over 12 points");
    g_assert_cmpstr(outcome.err, ==, "");
}
