/* The times of MPI programs under `fabricast mpirun`, against formulas and against `run`. */
#include "tests/support.h"

/* A megabyte takes 1,000 us, and the latency is 10 us. */
#define PLAIN_LINK "--platform plain.yaml "

static bool prepare(void)
{
    fc_test_write("plain.yaml", "nodes: {count: 16}\n"
                                "network: {link: {bandwidth: 1GB/s, latency: 10us}}\n");
    fc_test_write("patterns.lua",
                  "local function shift(d) sendrecv((rank + d) % ranks, (rank - d) % ranks, "
                  "params.bytes) end\n"
                  "if params.distance > 0 then shift(params.distance)\n"
                  "else for d = 1, ranks - 1 do shift(d) end end\n");
    return fc_test_smpi_program("patterns");
}

static void check_pingpong(const char *flags)
{
    g_auto(fc_outcome) measured = fc_test_shell(
        FC_TEST_SIMULATED_MPIRUN "%s -np 2 --compute-scale 0 fabricast-measure "
                                 "pingpong --samples 3 --size 4..1MiB -o pingpong.csv",
        flags);
    g_assert_cmpint(measured.status, ==, 0);
    g_autoptr(GPtrArray) rows = fc_test_rows("pingpong.csv");
    g_autoptr(json_t) run =
        fc_test_json("run %s --ranks 2 --collective pingpong --size 4..1MiB", flags);
    g_assert_cmpuint(rows->len, ==, 19);
    for (guint i = 0; i < rows->len; i++)
        fc_test_near(flags, 1e-6 * g_ascii_strtod(((char **)rows->pdata[i])[7], NULL),
                     fc_test_number(json_array_get(fc_test_at(run, "results"), i), "time_s"), 0.01);
}

FC_TEST(the_measured_pingpong_is_that_of_run_on_a_calibrated_platform_and_under_every_protocol)
{
    check_pingpong("--platform abci-calibrated --nodes 2");
    check_pingpong("--platform abci-calibrated --nodes 1");
    check_pingpong("--platform ethernet-32 --nodes 2");
    check_pingpong("--platform h100-ndr --library mpi --nodes 2 --set nodes.striping=4");
    g_auto(GStrv) protocols = g_strsplit(FC_PROTOCOL_NAMES, " ", -1);
    for (char **protocol = protocols; *protocol; protocol++) {
        g_autofree char *flags =
            g_strconcat("--platform edr-64 --nodes 2 --set 'network.link.registration={fixed: 3us, "
                        "cache: false}' --set network.link.protocol=",
                        *protocol, NULL);
        check_pingpong(flags);
    }
}

/* A `distance` of 0 stands for an all-to-all, in which a rank shifts by each distance in turn. */
static void check_exchange(const char *flags, int ranks, int distance)
{
    int bytes = distance ? 2 << 20 : 512 << 10;
    g_autoptr(json_t) run =
        fc_test_json("run %s --ranks %d --script patterns.lua --set params.bytes=%d --set "
                     "params.distance=%d",
                     flags, ranks, bytes, distance);
    fc_test_near(flags,
                 fc_test_mpirun_s("%s -np %d ./patterns %s %d %d", flags, ranks,
                                  distance ? "shift" : "pairwise", bytes, distance),
                 fc_test_number(run, "results.0.time_s"), 0.03);
}

#define TREE                                                                                       \
    "--platform edr-64 --nodes 16 --set 'network.topology={kind: fat-tree, leaf_size: 4, "         \
    "oversubscription: 2}' "
#define DRAGONFLY                                                                                  \
    "--set nodes.count=16 "                                                                        \
    "--set 'network.topology={kind: dragonfly, leaf_size: 2, switches_per_group: 2, "              \
    "global_links: 2}' "

FC_TEST(exchanges_that_fill_links_take_as_long_as_in_run)
{
    static const char *const fabrics[] = {
        TREE,
        TREE "--set network.routing=ecmp --seed 3",
        TREE "--set network.routing=spray --set 'faults=[{link: [leaf0, spine0], speed: 25%}]'",
        "--platform edr-64 --nodes 16 " DRAGONFLY,
        "--platform hdr-256 --nodes 1",
        "--platform h100-ndr --library mpi --nodes 2 --placement cyclic"};
    if (!prepare())
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(fabrics); i++) {
        check_exchange(fabrics[i], 16, 5);
        check_exchange(fabrics[i], 16, 0);
    }
    check_exchange(PLAIN_LINK DRAGONFLY "--set network.routing=adaptive", 16, 4);
}

FC_TEST(a_degraded_cable_of_an_imported_fabric_slows_a_program_as_in_run)
{
    if (!prepare())
        return;
    g_auto(fc_outcome) imported = fc_test_shell("fabricast platform import '%s' -o imported.yaml",
                                                fc_test_source("docs/examples/iblinkinfo.txt"));
    assert_contains(imported.err, "warning");
    g_autoptr(json_t) shown = fc_test_json("platform show imported.yaml");
    int ranks = (int)fc_test_number(shown, "platform.ranks");
    check_exchange("--platform imported.yaml", ranks, ranks / 2);
    check_exchange("--platform imported.yaml", ranks, 0);
}

FC_TEST(sends_take_their_turns_on_a_sender_a_connection_and_a_nic)
{
    if (!prepare())
        return;
    assert_near(fc_test_mpirun_s(PLAIN_LINK "-np 5 ./patterns fan-out 10000"), 4 * 10e-6 + 10e-6,
                1e-3);
    assert_near(fc_test_mpirun_s(PLAIN_LINK "-np 2 ./patterns stream 1000"), 64 * 1e-6 + 10e-6,
                1e-3);
    assert_near(
        fc_test_mpirun_s(PLAIN_LINK "-np 2 --set network.link.gap=5us ./patterns stream 1000"),
        63 * 5e-6 + 1e-6 + 10e-6, 1e-3);
}

static double replayed_s(const char *trace)
{
    g_autoptr(json_t) replay = fc_test_json("run " PLAIN_LINK "--replay %s", trace);
    return fc_test_number(replay, "results.0.time_s");
}

FC_TEST(polling_adds_nothing_to_a_message_and_is_recorded)
{
    if (!prepare())
        return;
    assert_near(fc_test_mpirun_s(PLAIN_LINK "-np 3 --record polled ./patterns polled 100000"),
                3 * 110e-6, 0.01);
    assert_near(replayed_s("polled"), 3 * 110e-6, 0.01);
}

FC_TEST(a_rank_that_exchanges_with_itself_is_recorded)
{
    if (!prepare())
        return;
    fc_test_mpirun_s(PLAIN_LINK "-np 3 --record itself ./patterns shift 8 0");
    g_assert_cmpfloat(replayed_s("itself"), <, 10e-6);
}

FC_TEST(a_synchronous_send_shakes_hands_however_small)
{
    if (prepare())
        assert_near(fc_test_mpirun_s(PLAIN_LINK "-np 2 --set network.link.protocol=write "
                                                "./patterns synchronous 1000"),
                    3 * 10e-6 + 1e-6, 0.01);
}

FC_TEST(a_cpu_that_copies_is_shared_by_its_sends_and_receives)
{
    if (prepare())
        assert_near(fc_test_mpirun_s(PLAIN_LINK "-np 2 --set network.link.overhead_per_byte=4ns "
                                                "./patterns shift 1000000"),
                    2 * 4e-3, 0.01);
}

FC_TEST(collectives_take_the_time_of_the_librarys_plan_with_its_correction)
{
    static const char *const platforms[] = {"abci-calibrated", "edr-64 --library openmpi-5.0",
                                            "edr-64 --library mpich-4.1"};
    if (!prepare())
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(platforms); i++)
        for (int bytes = 8; bytes <= 2 << 20; bytes *= 512) {
            g_autoptr(json_t) run = fc_test_json(
                "run --platform %s --ranks 16 --nodes 4 --collective allreduce --size %d",
                platforms[i], bytes);
            fc_test_near(platforms[i],
                         fc_test_mpirun_s("--platform %s -np 16 --nodes 4 ./patterns allreduce %d",
                                          platforms[i], bytes),
                         fc_test_number(run, "results.0.time_s"), 0.05);
        }
}

FC_TEST(smpis_own_algorithms_and_models_are_a_flag_away)
{
    if (!prepare())
        return;
    /* Recursive doubling sends the vector log P times. */
    assert_near(
        fc_test_mpirun_s(PLAIN_LINK "-np 8 ./patterns allreduce 1000000 --cfg=smpi/allreduce:rdb"),
        3 * 1010e-6, 1e-3);
    g_auto(fc_outcome) selected = fc_test_shell(
        FC_TEST_SIMULATED_MPIRUN PLAIN_LINK "-np 2 --library mvapich --collectives "
                                            "smpi --log=smpi_coll.thres:info ./patterns shift 8");
    assert_contains(selected.err, "algorithm mvapich2 for collective allreduce");
    g_auto(fc_outcome) refused = fc_test_shell(FC_TEST_SIMULATED_MPIRUN PLAIN_LINK
                                               "-np 2 --cfg=smpi/os:0:1e-6:0 ./patterns shift 8");
    g_assert_cmpint(refused.status, ==, FC_ERROR_INPUT);
    assert_contains(refused.err, "leave out smpi/os");
    assert_near(
        fc_test_mpirun_s(PLAIN_LINK "-np 2 --cfg=network/model:IB ./patterns shift 1000000"),
        1010e-6, 1e-3);
}

FC_TEST(a_slow_rank_is_slow_at_its_overheads)
{
    if (prepare())
        assert_near(fc_test_mpirun_s(PLAIN_LINK
                                     "-np 2 --set network.link.overhead=1us --set "
                                     "'faults=[{rank: 0, slowdown: 5}]' ./patterns fan-out 1000"),
                    5e-6 + 1e-6 + 10e-6 + 1e-6, 1e-3);
}
