/* What validation and calibration take from NCCL's debug lines. */
#include "tests/support.h"

#define INFO "a:11:12 [0] NCCL INFO "

/* A log of an allreduce on two hosts with one GPU each, with debug lines before its rows. */
static void write_log(const char *path, const char *debugging)
{
    g_autoptr(GString) text =
        g_string_new("# Collective test starting: all_reduce_perf\n# nThread 1 nGpus 1 warmup "
                     "iters: 5 iters: 20\n"
                     "#  Rank  0 Group  0 Pid 11 on a device  0 [0x07] NVIDIA A100-SXM4-80GB\n"
                     "#  Rank  1 Group  0 Pid 21 on b device  0 [0x07] NVIDIA A100-SXM4-80GB\n");
    g_string_append_printf(text,
                           "%s#  out-of-place\n# size count type redop root time algbw busbw "
                           "#wrong time algbw busbw #wrong\n",
                           debugging);
    for (int bytes = 1024; bytes <= 1 << 24; bytes *= 4) {
        double time_us = 60 + bytes / 2e3, rate = bytes / time_us / 1e3;
        g_string_append_printf(text, "%d %d float sum -1 %.2f %.2f %.2f 0 %.2f %.2f %.2f 0\n",
                               bytes, bytes / 4, time_us, rate, rate, time_us, rate, rate);
    }
    fc_test_write(path, g_string_append(text, "# Avg bus bandwidth : 1\n")->str);
}

/* "tree/LL tree/LL ...": what `validate` takes the log to have run at each size. */
static char *validated_choices(const char *debugging)
{
    write_log("run.txt", debugging);
    g_autoptr(json_t) document =
        fc_test_json("validate run.txt --platform a100-hdr --verdicts false");
    const json_t *points = json_object_get(document, "points");
    GString *text = g_string_new(NULL);
    g_assert_cmpuint(json_array_size(points), >, 0);
    for (size_t i = 0; i < json_array_size(points); i++)
        g_string_append_printf(text, "%s/%s ",
                               fc_json_get_text(json_array_get(points, i), "algorithm"),
                               fc_json_get_text(json_array_get(points, i), "protocol"));
    return g_string_free(text, FALSE);
}

FC_TEST(variables_restrict_the_choice_as_they_do_in_nccl)
{
    g_autofree char *plain = validated_choices(""),
                    *without = validated_choices(INFO "NCCL_PROTO set by environment to ^LL128\n"),
                    *listed = validated_choices(
                        INFO "NCCL_ALGO set by environment to Ring;allreduce:Tree,NVLS\n"),
                    *of_other =
                        validated_choices(INFO "NCCL_ALGO set by environment to broadcast:tree\n");
    assert_contains(plain, "LL128");
    assert_contains(plain, "ring");
    g_assert_null(strstr(without, "LL128"));
    g_assert_null(strstr(listed, "ring"));
    g_assert_cmpstr(of_other, ==, plain);
}

/* The calibrated platform as one line, and then the warnings. */
static char *calibrate(const char *logs)
{
    g_auto(fc_outcome) run =
        fc_test_shell("fabricast calibrate %s --platform a100-hdr -o fitted.yaml >/dev/null && tr "
                      "-s '\\n ' ' ' <fitted.yaml",
                      logs);
    g_assert_cmpint(run.status, ==, 0);
    return g_strconcat(run.out, "\n", run.err, NULL);
}

#define SEARCH                                                                                     \
    INFO "NCCL version 2.21.5+cuda12.4\n" INFO "Using network IB\n" INFO                           \
         "Pattern 4, crossNic 0, nChannels 2, bw 12.000000/12.000000, type LOC/PHB, sameChannels " \
         "1\n" INFO "Pattern 3, crossNic 0, nChannels 2, bw 24.000000/12.000000, type LOC/PHB, "   \
         "sameChannels 1\n" INFO                                                                   \
         "Pattern 3, crossNic 0, nChannels 0, bw 0.000000/0.000000, type LOC/PIX, sameChannels "   \
         "1\n" INFO "4 coll channels, 0 collnet channels, 0 nvls channels, 4 p2p channels, 2 p2p " \
         "channels per peer\n" INFO "Channel 00/0 : 0[0] -> 1[0] [send] via NET/IB/0\n" INFO       \
         "1024 Bytes -> Algo 1 proto 2 time 9.5\n" INFO "4096 Bytes -> Algo 1 proto 2 time 9.9\n"

static void check_search(const char *text)
{
    assert_contains(text, "library: nccl-2.21");
    assert_contains(text, "ring: {channels: 2, inside: 12, between: 12} tree: {channels: 2, "
                          "inside: 24, between: 12} plain_tree: true channels: 4");
    assert_contains(text, "{collective: allreduce, nodes: 2, ranks: 2, from: 1024, to: 4096, "
                          "algorithm: ring, protocol: simple}");
    assert_contains(text, "gpudirect: false");
}

FC_TEST(calibration_takes_the_release_the_search_the_path_and_the_choices)
{
    write_log("run.txt", SEARCH);
    g_autofree char *text = calibrate("run.txt");
    check_search(text);
    g_autoptr(json_t) document = fc_test_json(
        "run --platform fitted.yaml --nodes 2 --ranks 2 --collective allreduce --size 2KiB");
    g_assert_cmpstr(json_string_value(fc_test_at(document, "results.0.protocol")), ==, "Simple");
}

FC_TEST(a_debug_file_goes_with_the_run_of_its_process)
{
    write_log("run.txt", "");
    fc_test_write("debug.log", SEARCH);
    g_autofree char *text = calibrate("debug.log run.txt");
    check_search(text);
    fc_test_write("other.log", "a:99:99 [0] NCCL INFO Using network Socket\n");
    g_autofree char *apart = calibrate("run.txt other.log");
    assert_contains(apart, "its host and process differ");
    g_assert_null(strstr(apart, "ipoib"));
    fc_test_refused(2, "has no times", "validate debug.log --platform a100-hdr");
}

FC_TEST(sockets_become_the_transport_unless_other_logs_had_rdma)
{
    write_log("sockets.txt",
              INFO "Using network Socket\n" INFO "NCCL_MIN_NCHANNELS set by environment to 8.\n");
    write_log("verbs.txt", INFO "Using network IB\n");
    g_autofree char *alone = calibrate("sockets.txt"), *both = calibrate("sockets.txt verbs.txt");
    assert_contains(alone, "transport: ipoib");
    assert_contains(alone, "min_channels: 8");
    assert_contains(both, "left out of the fit: its debug lines show sockets");
    g_assert_null(strstr(both, "ipoib"));
}

/* The figures are those of the files' own lines. */
FC_TEST(real_debug_output_is_read)
{
    const char *folder = fc_test_shared("samples/nccl-debug");
    if (!folder)
        return;
    g_autofree char *graph_log = g_strdup_printf("'%s/graph-two-nodes.log'", folder),
                    *tuning_logs = g_strdup_printf("'%s'/tuning*", folder),
                    *graph = calibrate(graph_log), *tuning = calibrate(tuning_logs);
    assert_contains(graph, "ring: {channels: 1, inside: 24, between: 24} tree: {channels: 1, "
                           "inside: 48, between: 24} plain_tree: true channels: 2");
    assert_contains(graph, "host: amd");
    assert_contains(tuning,
                    "from: 131072, to: 134217728, algorithm: ring, protocol: simple, channels: 4}");
}

FC_TEST(a_draft_has_the_nics_that_nccls_search_shows)
{
    write_log("run.txt", INFO "Pattern 4, crossNic 0, nChannels 1, bw 48.000000/48.000000, type "
                              "LOC/PIX, sameChannels 1\n");
    g_auto(fc_outcome) run = fc_test_shell("fabricast calibrate run.txt -o drafted.yaml");
    assert_contains(run.err, "1 x ndr a node");
}

FC_TEST(hosts_without_nvlink_between_them_are_not_fitted_as_a_rack)
{
    write_log("run.txt",
              INFO "comm 0x1 rank 0 nRanks 2 nNodes 2 localRanks 1 localRank 0 MNNVL 0\n");
    g_auto(fc_outcome) run =
        fc_test_shell("fabricast calibrate run.txt --platform gb200-nvl72 -o fitted.yaml");
    assert_contains(run.err, "no NVLink between the hosts, so nodes.domain_size is 1");
    assert_contains(run.out, "nccl.network_");
}
