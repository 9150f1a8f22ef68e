/* `fabricast mpirun` as a launcher, its traces, and the platform library under SimGrid's own tools.
 */
#include "tests/support.h"

#define MPIRUN FC_TEST_SIMULATED_MPIRUN "--platform edr-64 "

FC_TEST(a_program_gets_its_arguments_as_they_were_typed_and_keeps_standard_output)
{
    if (!fc_test_smpi_program("behaviours"))
        return;
    g_auto(fc_outcome) run =
        fc_test_shell(MPIRUN "-n 2 behaviours echo 'a b' '*' -- --help -np ''");
    g_assert_cmpstr(run.out, ==, "[a b][*][--][--help][-np][]");
    assert_contains(run.err, "simulated time");
    assert_contains(run.err, "2 ranks on 1 node of edr-64");
}

FC_TEST(ranks_know_their_nodes)
{
    if (!fc_test_smpi_program("behaviours"))
        return;
    g_auto(fc_outcome) run =
        fc_test_shell(MPIRUN "-np 3 --nodes 2 --placement cyclic ./behaviours node | sort");
    g_assert_cmpstr(run.out, ==,
                    "rank 0 is one of 2 on node0\nrank 1 is one of 1 on node1\n"
                    "rank 2 is one of 2 on node0\n");
}

FC_TEST(the_ranks_of_a_node_share_its_disk)
{
    if (fc_test_smpi_program("behaviours"))
        assert_near(
            fc_test_mpirun_s("--platform edr-64 -np 8 --set nodes.disk=10MB/s ./behaviours write"),
            4 * 0.1, 0.01);
}

static void check_end(const char *behaviour, int status, const char *message, bool leaves_trace)
{
    g_auto(fc_outcome) run =
        fc_test_shell("mkdir %s && TMPDIR=$PWD/%s " MPIRUN
                      "-np 2 --record %s/trace ./behaviours %s; echo $?; ls %s",
                      behaviour, behaviour, behaviour, behaviour, behaviour);
    g_autofree char *expected = g_strdup_printf("%d\n%s", status, leaves_trace ? "trace\n" : "");
    g_assert_cmpstr(run.out, ==, expected);
    assert_contains(run.err, message);
}

FC_TEST(the_exit_status_is_the_programs_and_only_a_finished_run_leaves_anything)
{
    if (!fc_test_smpi_program("behaviours"))
        return;
    check_end("fail", 7, "simulated time", true);
    check_end("abort", 9, "called MPI_Abort", false);
    check_end("deadlock", FC_ERROR_STUCK, "deadlocked", false);
}

FC_TEST(what_cannot_run_is_refused_with_the_reason)
{
    if (!fc_test_smpi_program("patterns"))
        return;
    fc_test_refused(2, "compile and link it with smpicc", "mpirun --platform edr-64 true");
    fc_test_refused(2, "no program 'absent'", "mpirun --platform edr-64 absent");
    fc_test_refused(2, "needs a program", "mpirun --platform edr-64 -np 2");
    fc_test_refused(2, "unknown flag '-x'", "mpirun --platform edr-64 -x A=1 ./patterns");
    fc_test_refused(2, "do not fit", "mpirun --platform edr-64 -np 257 ./patterns");
    fc_test_refused(2, "exists already", "mpirun --platform edr-64 --record patterns ./patterns");
    g_auto(fc_outcome) unknown = fc_test_shell(MPIRUN "-np 2 --cfg=no/such:1 ./patterns shift 8");
    g_assert_cmpint(unknown.status, ==, FC_ERROR_INPUT);
    assert_contains(unknown.err, "no/such");
    g_auto(fc_outcome) cut = fc_test_shell(MPIRUN "-np 2 --nodes 2 --set 'faults=[{link: [node1, "
                                                  "switch0], failed: true}]' ./patterns shift 8");
    g_assert_cmpint(cut.status, ==, FC_ERROR_STUCK);
    assert_contains(cut.err, "partitioned");
}

FC_TEST(collectives_deliver_their_data_and_their_trace_replays_in_the_same_time)
{
    if (!fc_test_smpi_program("results"))
        return;
    g_assert_cmpfloat(fc_test_mpirun_s("--platform edr-64 -np 1 ./results"), >=, 0);
    double time_s =
        fc_test_mpirun_s("--platform edr-64 -np 7 --nodes 7 --record results-trace ./results");
    assert_near(fc_test_mpirun_s("--platform edr-64 -np 7 --nodes 7 ./results"), time_s, 1e-9);
    g_autoptr(json_t) replay =
        fc_test_json("run --platform edr-64 --nodes 7 --replay results-trace");
    assert_near(fc_test_number(replay, "results.0.time_s"), time_s, 0.1);
}

FC_TEST(a_fortran_program_runs_and_is_recorded_though_it_ends_with_stop)
{
    if (!fc_test_has_programs("smpif90 gfortran"))
        return;
    fc_test_write("sum.f90",
                  "program sums\n  use mpi\n  integer :: e, r, s\n  call mpi_init(e)\n"
                  "  call mpi_comm_rank(mpi_comm_world, r, e)\n"
                  "  call mpi_allreduce(r, s, 1, mpi_integer, mpi_sum, mpi_comm_world, e)\n"
                  "  print '(i0)', s\n  call mpi_finalize(e)\n  stop\nend program sums\n");
    g_auto(fc_outcome) run =
        fc_test_shell("smpif90 -o sums sum.f90 && " MPIRUN "-np 4 --record sums-trace ./sums");
    g_assert_cmpstr(run.out, ==, "6\n6\n6\n6\n");
    g_autoptr(json_t) replay = fc_test_json("run --platform edr-64 --replay sums-trace");
    g_assert_cmpfloat(fc_test_number(replay, "results.0.messages"), >=, 6);
}

#define LIBRARY "\"$(dirname \"$(command -v fabricast)\")/libfabricast-platform.so\""
#ifdef __SANITIZE_ADDRESS__
#define PRELOADING "env LD_PRELOAD=$(cc -print-file-name=libasan.so) "
#else
#define PRELOADING "env "
#endif
#define ON_PLAIN                                                                                   \
    FC_TEST_SIMGRID_ENVIRONMENT "FABRICAST_PLATFORM=plain.yaml FABRICAST_SETTINGS='%s' "

static void write_plain_platform(void)
{
    fc_test_write("plain.yaml",
                  "nodes: {count: 4, ranks_per_node: 2, disk: 100MB/s,\n"
                  "  internal: {bandwidth: 10GB/s, latency: 1us}}\n"
                  "network:\n  link: {bandwidth: 1GB/s, latency: 10us, hop_latency: 100us}\n"
                  "  topology: {kind: fat-tree, leaf_size: 2}\n");
}

FC_TEST(smpirun_loads_the_platform_library_with_its_settings)
{
    if (!fc_test_has_programs("smpirun") || !fc_test_smpi_program("exchange"))
        return;
    write_plain_platform();
    g_auto(fc_outcome) run = fc_test_shell(
        ON_PLAIN "smpirun -wrapper \"" PRELOADING "\" -platform " LIBRARY
                 " -np 2 " FC_TEST_SMPI_OPTIONS
                 "--cfg=smpi/simulate-computation:no ./exchange 1000000",
        "node_count: 2, network.link.bandwidth: 2GB/s, faults: [{rank: 0, delay: 1ms}]");
    assert_near(g_ascii_strtod(run.out, NULL), 500e-6 + 10e-6 + 100e-6, 1e-3);
    assert_contains(run.err, "a fault's 'delay' is left out");
}

FC_TEST(an_s4u_program_finds_hosts_links_and_disks_that_behave_as_the_platforms)
{
    write_plain_platform();
    g_auto(fc_outcome) run = fc_test_shell(
        "c++ -std=c++17 -o probe '%s' $(pkg-config --cflags --libs simgrid) && " ON_PLAIN PRELOADING
        "./probe --cfg=contexts/factory:thread " LIBRARY,
        fc_test_source("tests/mpi/probe.cpp"), "");
    g_assert_cmpint(run.status, ==, 0);
    /* Two messages of 10 MB share the NIC of node1 equally, although one comes over three switches
     * and starts 0.2 ms later. Two reads of 1 MB share a node's disk. */
    g_assert_cmpstr(run.out, ==,
                    "8 hosts, the last on node3\nlatency 310 us\nnear 19.91 ms, far 20.11 ms\n"
                    "read 20.00 ms\nhalved 20.11 ms\ncut off\n");
}
