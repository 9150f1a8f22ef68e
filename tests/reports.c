/* The kinds of report and file that people have posted, from the shared cases. */
#include "tests/logs.h"

static bool copy_cases(void)
{
    const char *folder = fc_test_shared("cases/reports");
    if (folder) {
        g_auto(fc_outcome) copied = fc_test_shell("cp -r '%s'/. . && chmod -R u+w .", folder);
        g_assert_cmpint(copied.status, ==, 0);
    }
    return folder;
}

static const char *text_at(const json_t *document, const char *path)
{
    return json_string_value(fc_test_at(document, path));
}

FC_TEST(each_report_gets_its_verdict)
{
    static const struct {
        const char *arguments, *verdict, *text;
        double factor;
    } cases[] = {
        {"h100-half-speed.txt --platform h100-roce", "slower", "Bandwidth is low", 470.0 / 231},
        {"imported/one-rail.txt --platform imported/cluster.yaml", "slower", "only one rail in use",
         4.1},
        {"multi-pair-full-rate.txt --platform hdr-256 --nodes 2 --ranks 64", "as expected",
         "24.82 GB/s a node", 0},
        {"a100-healthy.txt --platform a100-hdr", "as expected",
         "At 8 GiB it moves 187.2 GB/s a node, 94%", 0},
        {"bibw-healthy.txt --platform edr-64", "as expected", "99% of the", 0},
        {"gpu-latency-healthy.txt --platform a100-hdr", "as expected",
         "Latency and the middle sizes are normal", 0},
        {"no-peermem.txt --platform v100.yaml", "slower", "GPUDirect RDMA off", 2},
        {"ipoib.txt --platform a100-hdr", "slower",
         "The log itself gives the cause: it ran over sockets", 0},
        {"sharp.txt --platform h100-ndr --set network.sharp=true", "as expected",
         "271.7 GB/s a node, 68%", 0},
        {"h800.txt --platform h100-ndr", "as expected", "nvlink4-h800", 0},
        {"gb200-rack.txt --platform gb200-nvl72", "as expected", "Bandwidth is normal", 0},
        {"gb200-rack.txt", "as expected", "Bandwidth is normal", 0},
        {"h100-half-speed.txt", "slower", "would be normal for", 0},
        {"a100-healthy.txt --network 4xhdr", "faster", "ceiling of 4 x hdr", 0},
    };
    if (!copy_cases())
        return;
    g_auto(fc_outcome) imported =
        fc_test_shell("fabricast platform import imported/fabric.txt -o imported/imported.yaml");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) document = fc_test_json("validate %s", cases[i].arguments);
        g_assert_cmpstr(text_at(document, "curves.0.verdict"), ==, cases[i].verdict);
        assert_contains(text_at(document, "curves.0.text"), cases[i].text);
        if (cases[i].factor > 0)
            assert_near(fc_test_number(document, "curves.0.factor"), cases[i].factor, 0.1);
    }
}

FC_TEST(each_file_is_read_or_refused_as_it_should_be)
{
    static const struct {
        const char *command, *out, *err;
    } cases[] = {
        {"validate no-mpi.txt --platform h100-ndr", "each process ran alone", ""},
        {"validate h800.txt --platform h100-ndr", "As expected",
         "the log's GPU is NVIDIA H800, and not the platform's h100"},
        {"validate short-rank-list.txt --platform a100-hdr", "16 ranks on 2 nodes", ""},
        {"validate two-tables.txt --platform hdr-256", "two-tables.txt: pingpong", ""},
        {"validate two-tables.txt --platform hdr-256", "two-tables.txt: stream", ""},
        {"validate then-nccl.txt --platform a100-hdr --nodes 2 --ranks 16 --collective allreduce",
         "allreduce, 16 ranks", ""},
        {"validate then-nccl.txt --platform a100-hdr --nodes 2 --ranks 16 --collective allreduce",
         "stream, 2 ranks", ""},
        {"validate no-hashes.txt --platform a100-hdr", "allreduce, 8 ranks on 1 node", ""},
        {"validate osu-xccl.txt --platform h100-ndr --nodes 1 --collective stream", "As expected",
         "has no title"},
        {"validate osu-cut-short.txt --platform edr-64 --nodes 2 --ranks 4", "over 13 points",
         "skipped 1 row cut short"},
        {"calibrate thousands-points.csv --platform a100-hdr", "",
         "the point in '1.204' could stand for thousands"},
        {"platform import scontrol.txt --link edr --oversubscription 1", "3 switches, 4 nodes", ""},
        {"platform import slurm-topology.yaml --link edr --oversubscription 1",
         "3 switches, 4 nodes", ""},
        {"platform import iblinkinfo.txt",
         "2 adapters, 2 nodes\nnodes: {nics: 1, ranks_per_node: 1}\nnetwork:\n  link: edr", ""},
        {"run --platform edr-64 --collective allreduce --size 1MiB --ranks 8 --library "
         "rules-v2.conf",
         "1 MiB  ring", ""},
        {"run --platform edr-64 --collective allreduce --size 1MiB --ranks 8 --library "
         "rules-v3.json",
         "1 MiB  ring", ""},
        {"run --platform edr-64 --collective barrier --placement hosts-user", "4 ranks, 2 nodes",
         ""},
        {"run --platform edr-64 --collective barrier --placement hosts-mpich", "4 ranks, 2 nodes",
         ""},
        {"run --platform edr-64 --collective barrier --placement rankfile", "2 ranks, 2 nodes", ""},
    };
    if (!copy_cases())
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(fc_outcome) outcome = fc_test_shell("fabricast %s", cases[i].command);
        g_assert_cmpint(outcome.status, ==, *cases[i].out ? 0 : 2);
        assert_contains(outcome.out, cases[i].out);
        if (*cases[i].err)
            assert_contains(outcome.err, cases[i].err);
        else
            g_assert_cmpstr(outcome.err, ==, "");
    }
}

FC_TEST(real_pairs_give_their_bad_host_and_their_groups)
{
    enum { SCREEN_LINES = 24 };
    const char *folder = fc_test_shared("samples/pairwise-logs");
    if (!folder)
        return;
    g_autoptr(json_t) four = fc_test_json("validate '%s/gpus-4' --verdicts false", folder),
                      eight = fc_test_json("validate '%s/gpus-8' --verdicts false", folder);
    g_assert_cmpstr(text_at(four, "suspects.0.host"), ==, "node03");
    assert_exact(fc_test_number(four, "kinds.0.slow"), 17);
    assert_exact(fc_test_number(four, "kinds.0.failed"), 18);
    g_assert_cmpuint(json_array_size(fc_test_at(four, "groups")) +
                         json_array_size(fc_test_at(eight, "suspects")),
                     ==, 0);
    g_auto(fc_outcome) shown =
        fc_test_shell("cd -P '%s' && fabricast validate gpus-8 2>&1", folder);
    assert_contains(shown.out,
                    "Group 1: node[01-04,06,09,12,16-17]\nGroup 2: node[05,07-08,10-11,13-15]\n");
    g_auto(GStrv) lines = g_strsplit(shown.out, "\n", -1);
    g_assert_cmpuint(g_strv_length(lines), <=, SCREEN_LINES + 1);
}

FC_TEST(a_calibration_runs_on_the_hosts_of_its_logs)
{
    if (!copy_cases())
        return;
    g_auto(fc_outcome) outcome = fc_test_shell(
        "cd imported && fabricast platform import fabric.txt -o imported.yaml && "
        "fabricast calibrate one-rail.txt --platform cluster.yaml -o fitted.yaml >/dev/null");
    g_assert_cmpint(outcome.status, ==, 0);
    /* On the management host, with its one NIC, the log would have left the platform four times too
     * fast. */
    g_autoptr(json_t) document =
        fc_test_json("validate imported/one-rail.txt --platform imported/fitted.yaml");
    g_assert_cmpstr(text_at(document, "curves.0.verdict"), ==, "slow as calibrated");
}
