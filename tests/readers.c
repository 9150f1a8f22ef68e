/* Each log format, on small inputs written for these tests. */
#include "tests/logs.h"

static void assert_reads(const char *text, const char *expected)
{
    fc_test_write("log.txt", text);
    g_autofree char *found = fc_test_read_log("log.txt");
    assert_contains(found, expected);
}

#define OSU_ALLREDUCE                                                                              \
    "# OSU MPI Allreduce Latency Test v7.1\n# Datatype: MPI_FLOAT.\n# Size Avg Latency(us) "       \
    "Validation\n"

FC_TEST(osu_bandwidths_become_the_time_of_a_message)
{
    assert_reads("# OSU MPI Bandwidth Test v5.6\n# Size Bandwidth (MB/s)\n1000 500.00\n",
                 "stream 2/? osu mpi 1 1000:2\n");
    assert_reads("# OSU MPI Bi-Directional Bandwidth Test v5.6\n1000 500.00\n",
                 "stream 2/? osu mpi 1 1000:4\n");
    assert_reads("# OSU MPI Multiple Bandwidth / Message Rate Test v7.4\n# [ pairs: 4 ] [ window "
                 "size: 64 ]\n1000 500.00 500000.00\n",
                 "stream 8/? osu mpi 1 1000:8\n");
}

FC_TEST(what_is_skipped_is_counted_with_its_cause)
{
    static const char log[] =
        OSU_ALLREDUCE "4 1.5 Pass\n8 2.5 Fail\n16 3.5 Fail\n32 4.5 [node1] a warning\n64 5.5 "
                      "Pass\n# OSU MPI Non-blocking Gather Latency Test v7.1\n4 9.0\n";
    assert_reads(log, "allreduce ?/? osu mpi 2 64:5.5\n");
    assert_reads(log, "log.txt:5:1: skipped 2 rows that failed OSU's validation");
    assert_reads(log, "log.txt:7:1: skipped 1 row cut short");
    assert_reads(log, "skipped 'OSU MPI Non-blocking Gather Latency'");
}

FC_TEST(launchers_marks_change_nothing)
{
    static const char *const marks[] = {"",
                                        " 0: ",
                                        "[1,0]<stdout>:",
                                        "[prterun-a-7@1,0]<stdout>: ",
                                        "[0] ",
                                        "2026-01-02T03:04:05.678Z ",
                                        "\033[32m",
                                        "\xc2\xa0"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        g_autofree char *log = g_strdup_printf("\xef\xbb\xbf%s# OSU MPI Latency Test v5.7\r\n%s# "
                                               "Size Latency (us)\r\n\r\n%s8    1.25\r\n",
                                               marks[i], marks[i], marks[i]);
        assert_reads(log, "pingpong 2/? osu mpi 1 8:1.25\n");
    }
}

#define IMB(release, name, rest)                                                                   \
    "# Intel(R) MPI Benchmarks " release ", MPI-1 part\n# Benchmarking " name                      \
    "\n# #processes = 4\n" rest
#define IMB_TIMES                                                                                  \
    " #bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n0 1000 0.1 0.1 0.1\n64 1000 1.0 "   \
    "3.0 2.0\n128 time-out.; Time limit\n"

FC_TEST(imb_gives_the_mean_and_its_release_gives_the_method)
{
    assert_reads(IMB("2019 Update 6", "Bcast", IMB_TIMES), "bcast 4/? imb mpi 1 64:2\n");
    assert_reads(IMB("4.1", "Bcast", IMB_TIMES), "bcast 4/? loop mpi 1 64:2\n");
    assert_reads(IMB("2021.3", "Bcast", IMB_TIMES), "skipped 1 row that IMB gave up");
    assert_reads(IMB("2021.3", "Exchange", IMB_TIMES), "skipped Exchange");
    /* Two pairs send both ways, so each stream has a quarter of the rate. */
    assert_reads(
        IMB("2019", "Biband", " #bytes #repetitions Mbytes/sec Msg/sec\n8 1000 8.00 1000000\n"),
        "stream 4/? loop mpi 1 8:4\n");
}

FC_TEST(ranks_that_only_wait_leave_the_others_on_the_first_nodes)
{
    fc_test_write(
        "imb.txt",
        IMB("2019", "Bcast", "# ( 12 additional processes waiting in MPI_Barrier)\n" IMB_TIMES));
    g_autoptr(json_t) document = fc_test_json("validate --platform edr-64 --nodes 8 imb.txt");
    assert_exact(fc_test_number(document, "points.0.nodes"), 2);
}

#define NCCL(columns, rows)                                                                        \
    "# nThread 1 nGpus 1 minBytes 8 maxBytes 8 warmup iters: 5 iters: 20 validation: 1\n"          \
    "#  Rank  0 Pid 1 on a device 0 [0x01] NVIDIA A100\n#  Rank  1 Pid 2 on a device 1 [0x02] "    \
    "NVIDIA A100\n"                                                                                \
    "#  Rank  2 Pid 3 on b device 0 [0x01] NVIDIA A100\n#  Rank  3 Pid 4 on b device 1 [0x02] "    \
    "NVIDIA A100\n"                                                                                \
    "NCCL version 2.18.3+cuda12\n# size count type " columns                                       \
    " time algbw busbw #wrong time algbw busbw #wrong\n" rows
#define FIGURES(bus, in_place_check) " 1000.0 4.00 " bus " 0 900.0 4.44 0.00 " in_place_check "\n"

FC_TEST(an_unnamed_nccl_test_is_known_by_its_columns)
{
    static const char *const cases[][2] = {
        {NCCL("redop root", "4000000 1000000 float sum -1" FIGURES("6.00", "0")),
         "allreduce 4/2 nccl-tests nccl-2.18 1 4000000:1000\n"},
        {NCCL("redop root", "4000000 1000000 float sum -1" FIGURES("4.00", "N/A")), "sendrecv"},
        {NCCL("redop root", "4000000 1000000 float sum 0" FIGURES("4.00", "0")), "reduce 4"},
        {NCCL("redop root", "4000000 1000000 float none 0" FIGURES("4.00", "0")), "bcast"},
        {NCCL("redop root", "4000000 250000 float sum -1" FIGURES("3.00", "0")), "reduce-scatter"},
        {NCCL("redop root", "4000000 250000 float none -1" FIGURES("3.00", "0")), "allgather"},
        {NCCL("redop root", "4000000 250000 float none -1" FIGURES("3.00", "N/A")), "alltoall"},
        {NCCL("redop root", "4000000 250000 float none 0" FIGURES("3.00", "0")), "? 4/2"},
        {NCCL("", "4000000 250000 float" FIGURES("3.00", "0")), "allgather"},
        {NCCL("redop", "4000000 250000 float" FIGURES("3.00", "0")), "alltoall"},
        {NCCL("root", "4000000 1000000 float 0" FIGURES("4.00", "0")), "bcast"},
        {"# nThread 1\n# Rank 0 on a device 0 [0x01] P100\n# Rank 1 on a device 1 [0x02] P100\n# "
         "Rank 2 on a device 2 [0x03] P100\n"
         "# bytes N type op time algbw busbw res time algbw busbw res\n4000000 1000000 float sum "
         "1.000 4.00 5.33 0e+00 1.000 4.00 5.33 0e+00\n",
         "allreduce 3/1 nccl-tests nccl 1 4000000:1000\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_reads(cases[i][0], cases[i][1]);
}

FC_TEST(an_nccl_size_is_the_total_of_the_blocks)
{
    fc_test_write("nccl.txt",
                  NCCL("redop root", "4000000 250000 float none -1" FIGURES("3.00", "0")));
    g_autoptr(json_t) document =
        fc_test_json("validate --platform a100-hdr --verdicts false nccl.txt");
    assert_exact(fc_test_number(document, "points.0.bytes"), 1000000);
}

FC_TEST(an_nccl_row_is_pieced_together_or_skipped)
{
    assert_reads(NCCL("redop root",
                      "4000000 1000000 float sum -1node7:12:34 [0] NCCL INFO Connected\n" FIGURES(
                          "6.00", "0")),
                 "allreduce 4/2 nccl-tests nccl-2.18 1 4000000:1000\n");
    assert_reads(
        NCCL("redop root", "4000000 1000000 float sum -1 1000.0 4.00 6.00 17 900.0 4.44 6.66 0\n"),
        "skipped 1 row with wrong results");
    assert_reads(NCCL("redop root", "4000000 1000000 float sum -1 10.0 4.00 6.00 0\n"),
                 "skipped 1 row cut short");
    assert_reads("# nThread 1 nGpus 1\nnode7: Test NCCL failure common.cu:1\n",
                 "the run failed before its first row");
}

#define NCCL_JSON                                                                                  \
    "{\"version\": 1, \"args\": [\"build/all_gather_perf\"], \"env\": [\"TOKEN=hunter2\"], "       \
    "\"nccl_version\": 22304, \"config\": {\"ngpus\": 1, \"nthreads\": 1, \"iterations\": 20, "    \
    "\"devices\": [{\"hostname\": \"a\", \"device_info\": \"NVIDIA H100\"}, {\"hostname\": "       \
    "\"b\"}]}, \"results\": [{\"size\": 4000000, \"count\": 500000, \"type\": \"float\", "         \
    "\"redop\": \"none\", \"root\": \"    -1\", \"out_of_place\": {\"time\": 1000.0, \"alg_bw\": " \
    "4.0, \"bus_bw\": 2.0, \"nwrong\": null}}]}"

FC_TEST(nccl_json_is_read_and_no_environment_is_passed_on)
{
    assert_reads(NCCL_JSON, "allgather 2/2 nccl-tests nccl-2.23 1 4000000:1000\n");
    fc_test_write("whole.json", NCCL_JSON);
    fc_test_write("cut.json", "{\"nccl_version\": 22304, \"env\": [\"TOKEN=hunter2");
    fc_test_write(
        "text.txt",
        "+ export TOKEN=hunter2\n" NCCL(
            "redop root", "1 2 TOKEN=hunter2\n4000000 1000000 float sum -1" FIGURES("6.00", "0")));
    g_auto(fc_outcome) outcome = fc_test_shell(
        "for log in whole.json cut.json text.txt; do fabricast calibrate $log; fabricast validate "
        "--platform a100-hdr $log --format json --report page.html; cat page.html; done 2>&1");
    assert_contains(outcome.out, "cut.json:1:");
    assert_contains(outcome.out, "device: h100");
    g_assert_null(strstr(outcome.out, "hunter2"));
}

FC_TEST(perftest_counts_megabytes_in_binary_and_a_read_as_a_round_trip)
{
    assert_reads(" RDMA_Write BW Test\n #bytes #iterations BW peak[MB/sec] BW average[MB/sec]\n "
                 "1048576 1000 1001.00 1000.00\n 1048576 1000 1001.00 1000.00\n",
                 "stream 2/? ? mpi 1 1048576:1000\n");
    assert_reads(" Send Bidirectional BW Test\n #bytes #iterations BW peak[Gb/sec] BW "
                 "average[Gb/sec] MsgRate[Mpps]\n 2 1000 0.06 0.06 4.000000\n",
                 "stream 2/? ? mpi 1 2:0.5\n");
    assert_reads(" RDMA_Write Latency Test\n #bytes #iterations t_min[usec] t_max[usec] "
                 "t_typical[usec] t_avg[usec]\n 2 1000 1.0 9.0 1.1 1.3\n",
                 "pingpong 2/? ? mpi 1 2:1.1\n");
    assert_reads(" RDMA_Read Latency Test\n #bytes #iterations t_min[usec] t_max[usec] "
                 "t_typical[usec]\n 2 1000 1.9 9.0 2.0\n 4096 1000 2.9 9.0 3.0\n",
                 "pingpong 2/? ? mpi 2 4096:2\n");
}

#define NETGAUGE(pattern)                                                                          \
    "# Info: (0): Netgauge v2.4.6 MPI enabled (P=2, threadlevel=0) (netgauge -m mpi -x " pattern   \
    " )\n"

FC_TEST(netgauge_gives_medians_gaps_and_overheads)
{
    assert_reads(NETGAUGE("one_one") "1000 bytes \t -> 1.50 us \t == 4000.00 Mbit/s\n",
                 "pingpong 2/? ? mpi 1 1000:2\n");
    assert_reads(
        NETGAUGE(
            "loggp") " L=1.5  s=1000  o_s=0.2  o_r=0.3  g=0.4  G=0.0001 (78 GiB/s) lsqu(g,G)=0.1\n",
        "pingpong 2/? ? mpi 1 1:1.5\nstream 2/? ? mpi 1 1000:0.5\nsend-overhead 2/? ? mpi 1 "
        "1000:0.2\nreceive-overhead 2/? ? mpi 1 1000:0.3\n");
    assert_reads("# size n PRTT(1,0,s) PRTT(n,0,s) PRTT(n,PRTT(1,0,s),s) L o_s o_r g G "
                 "lsqu(g,G)\n1 10 4.0 8.5 41.8 2.0 0.2 0.3 -nan -nan -nan\n",
                 "pingpong 2/? ? mpi 1 1:2\nstream 2/? ? mpi 1 1:0.5\n");
    assert_reads("## Netgauge v2.4.6 - mode mpi - 2 processes\n8 - 0.1 0.2 0.2 0.9 (0.1 3) - 1.0 "
                 "1.4 1.2 9.0 (0.5 2) - 7.1 45.7 53.3 64.0\n",
                 "pingpong 2/? ? mpi 1 8:1.2\n");
    assert_reads(NETGAUGE("noise"), "skipped noise");
}

FC_TEST(one_log_may_hold_several_benchmarks)
{
    assert_reads(OSU_ALLREDUCE "4 1.5 Pass\n" IMB("2019", "Bcast", IMB_TIMES)
                     NCCL("root", "4000000 1000000 float 0" FIGURES("4.00", "0")),
                 "allreduce ?/? osu mpi 1 4:1.5\nbcast 4/? imb mpi 1 64:2\nbcast 4/2 nccl-tests "
                 "nccl-2.18 1 4000000:1000\n");
}
