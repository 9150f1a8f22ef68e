/* Recording MPI programs, and replaying OTF2 archives and SimGrid's traces. */
#include "tests/support.h"

/* AddressSanitizer's library must come first where the recorder is built with it. */
static void record(int ranks, const char *folder, const char *command)
{
    g_auto(fc_outcome) outcome =
        fc_test_shell("recorder=$(dirname \"$(command -v fabricast)\")/libfabricast-record.so; "
                      "first=$(ldd \"$recorder\" | awk '/libasan/ { print $3 }'); "
                      "ASAN_OPTIONS=detect_leaks=0 " FC_TEST_MPIRUN
                      " -np %d -x FABRICAST_TRACE=%s -x \"LD_PRELOAD=$first $recorder\" %s",
                      ranks, folder, command);
    g_test_message("%s", outcome.err);
    g_assert_cmpint(outcome.status, ==, 0);
}

static bool record_application(const char *mode)
{
    if (!fc_test_has_programs("mpicc mpirun fabricast-measure"))
        return false;
    g_auto(fc_outcome) built =
        fc_test_shell("mpicc -o application '%s'", fc_test_source("tests/mpi/application.c"));
    g_assert_cmpint(built.status, ==, 0);
    g_autofree char *command = g_strconcat("./application ", mode, NULL);
    record(4, mode, command);
    return true;
}

FC_TEST(lammps_replays_whole_and_sends_what_the_md_workload_does)
{
    if (!fc_test_has_programs("lmp mpirun fabricast-measure"))
        return;
    g_autofree char *command =
        g_strdup_printf("lmp -in '%s' -log lj.log -screen none",
                        fc_test_source("validate/accuracy/lennard-jones.in"));
    record(2, "lj", command);
    g_auto(fc_outcome) replay =
        fc_test_shell("fabricast run --platform ideal --replay lj --format json");
    g_assert_cmpstr(replay.err, ==, "");
    g_autoptr(json_t) traced = json_loads(replay.out, 0, NULL);
    g_autoptr(json_t) model =
        fc_test_simulate("platform: ideal, ranks: 2, workload: {kind: md, atoms: 32000}");
    assert_exact(fc_test_number(model, "p2p_messages"),
                 fc_test_number(traced, "results.0.p2p_messages"));
    assert_near(fc_test_number(model, "p2p_bytes"), fc_test_number(traced, "results.0.p2p_bytes"),
                0.1);

    g_autoptr(json_t) compared = fc_test_json("validate --platform edr-64 lj");
    g_assert_cmpstr(json_string_value(fc_test_at(compared, "points.1.time")), ==, "inside MPI");
    assert_exact(fc_test_number(compared, "points.1.measured_s"),
                 (fc_test_number(compared, "points.1.by_rank.0.measured_s") +
                  fc_test_number(compared, "points.1.by_rank.1.measured_s")) /
                     2);
    /* What is not inside MPI is replayed as it was recorded. */
    assert_near(fc_test_number(compared, "points.0.by_rank.0.predicted_s") -
                    fc_test_number(compared, "points.1.by_rank.0.predicted_s"),
                fc_test_number(compared, "points.0.by_rank.0.measured_s") -
                    fc_test_number(compared, "points.1.by_rank.0.measured_s"),
                1e-4);

    /* Messages cost nothing here, so the fit can match the log's time, whatever that was. */
    fc_test_write(
        "free.yaml",
        "nodes: {count: 1, ranks_per_node: 2, internal: {bandwidth: 1000TB/s, latency: 0us}}\n"
        "network: {link: edr}\n");
    g_autoptr(json_t) report =
        fc_test_json("calibrate --platform free.yaml --nodes 1 lj.log -o lj.yaml");
    g_autoptr(json_t) again = fc_test_json("validate --platform lj.yaml --nodes 1 lj.log");
    g_assert_true(json_is_true(fc_test_at(again, "points.0.fitted")));
    g_assert_cmpfloat(fabs(fc_test_number(again, "points.0.error")), <, 0.02);
}

FC_TEST(communicators_wildcards_and_persistent_requests_are_recorded)
{
    if (!record_application("all"))
        return;
    g_autoptr(json_t) run =
        fc_test_json("run --platform ideal --replay all --set compute_scale=0 --set "
                     "'algorithm={allreduce: recursive-doubling}'");
    assert_exact(fc_test_number(run, "results.0.p2p_messages"), 4 * 4);
    assert_exact(fc_test_number(run, "results.0.p2p_bytes"), 4 * (80 + 16 + 24 + 24));
    /* The allreduce of each pair, and the gather of 2, 3 and 4 doubles. */
    assert_exact(fc_test_number(run, "results.0.network_bytes"), 4 * 144 + 4 * 800000 + 9 * 8);
    assert_exact(fc_test_number(run, "results.0.compute_s"), 0);
}

/* The application sleeps for 50 ms twice in a row. A busy machine can only make that longer. */
FC_TEST(buffered_sends_never_wait_and_synchronous_ones_and_probes_do)
{
    if (!record_application("modes"))
        return;
    g_autoptr(json_t) runs =
        fc_test_json("run --platform ideal --replay modes --vary link_model=flow,loggp --vary "
                     "network.link.protocol=eager,write,read,receiver-write");
    for (size_t i = 0; i < json_array_size(fc_test_at(runs, "results")); i++) {
        const json_t *run = json_array_get(fc_test_at(runs, "results"), i);
        g_assert_cmpfloat(fc_test_number(run, "rank_time_s.0"), >=, 0.1);
        g_assert_cmpfloat(fc_test_number(run, "rank_time_s.3"), >=, 0.1);
    }
}

FC_TEST(a_trace_with_one_sided_calls_is_refused)
{
    if (record_application("window"))
        fc_test_refused(2, "MPI_Win_create cannot be replayed",
                        "run --platform ideal --replay window");
}

FC_TEST(a_trace_of_smpi_replays_in_smpis_own_time)
{
    if (!fc_test_has_programs("smpicc smpirun"))
        return;
    g_auto(fc_outcome) smpi =
        fc_test_shell("fabricast platform export ideal --set nodes.count=4 -o four.xml && smpicc "
                      "-o simulated '%s' && "
                      "smpirun -np 4 -platform four.xml -trace-ti --cfg=tracing/filename:ti.txt "
                      "--cfg=smpi/simulate-computation:no "
                      "--cfg=smpi/allreduce:rdb --cfg=smpi/alltoall:ring "
                      "--cfg=smpi/display-timing:yes ./simulated ring 2>&1 | "
                      "sed -n 's/.*Simulated time: \\([0-9.e-]*\\) .*/\\1/p'",
                      fc_test_source("tests/mpi/application.c"));
    g_autoptr(json_t) own =
        fc_test_json("run --platform ideal --replay ti.txt --set 'algorithm={allreduce: "
                     "recursive-doubling, alltoall: pairwise}'");
    g_test_message("SMPI %s and Fabricast %g", smpi.out, fc_test_number(own, "results.0.time_s"));
    assert_near(fc_test_number(own, "results.0.time_s"), g_ascii_strtod(smpi.out, NULL), 0.02);
}

FC_TEST(flops_take_their_time_at_the_hosts_speed)
{
    fc_test_write("two.txt", "\xef\xbb\xbf"
                             "0 init\r\n1 init\r\n\r\n0 compute 4e6\r\n0 send 1 7 1000000 6\r\n1 "
                             "recv 0 7 1000000 6\r\n0 finalize\r\n1 finalize\r\n");
    assert_exact(
        fc_test_time_us(PLAIN(
            "") ", workload: {kind: replay, trace: two.txt, host_speed: 2Gf, compute_scale: 0.5}"),
        1000 + 10 + 1000);
    fc_test_write("bad.txt", "0 init\n1 init\n0 send 5 0 8\n");
    fc_test_refused(2, "bad.txt:3:", "run --platform ideal --replay bad.txt");
}

FC_TEST(the_ping_pong_of_score_p_replays)
{
    const char *path = fc_test_shared("samples/traces/ping-pong-otf2");
    if (!path)
        return;
    g_autoptr(json_t) run = fc_test_json("run --platform ideal --replay '%s'", path);
    /* Each way, 16 KiB doubled up to 2 MiB. */
    assert_exact(fc_test_number(run, "results.0.p2p_messages"), 16);
    assert_exact(fc_test_number(run, "results.0.p2p_bytes"), 2 * 16384 * 255);
}

FC_TEST(an_archive_that_is_not_whole_is_refused)
{
    fc_test_write("empty.otf2", "not an archive");
    /* OTF2 leaks a reader that it fails to open. */
    g_auto(fc_outcome) outcome = fc_test_shell(
        "ASAN_OPTIONS=detect_leaks=0 fabricast run --platform ideal --replay empty.otf2");
    g_assert_cmpint(outcome.status, ==, 2);
    assert_contains(outcome.err, "no anchor file");
    if (!record_application("ring"))
        return;
    g_auto(fc_outcome) removed = fc_test_shell("rm ring/traces/2.evt");
    fc_test_refused(2, "is it whole", "run --platform ideal --replay ring");
}
