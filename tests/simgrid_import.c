/* Clusters in SimGrid's XML, imported. The expected times are SimGrid's own, on the same file. */
#include "tests/support.h"

static void write_cluster(const char *attributes)
{
    g_autofree char *text = g_strdup_printf(
        "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
        "<platform version=\"4.1\">\n<zone id=\"world\" routing=\"Full\">\n"
        "<cluster id=\"c\" prefix=\"n\" suffix=\".example\" speed=\"1Gf\" bw=\"8Gbps\" lat=\"5us\" "
        "%s/>\n"
        "</zone>\n</platform>\n",
        attributes);
    fc_test_write("cluster.xml", text);
}

/* Each rank of the first half plays ping-pong with one of the second. */
static void check_against_simgrid(const char *attributes, int ranks)
{
    write_cluster(attributes);
    g_auto(fc_outcome) imported =
        fc_test_shell("fabricast platform import cluster.xml -o cluster.yaml");
    g_assert_cmpint(imported.status, ==, 0);
    for (int is_large = 0; is_large < 2; is_large++) {
        int bytes = is_large ? 1 << 20 : 8;
        g_auto(fc_outcome) simgrid = fc_test_shell(
            "seq -f 'n%%g.example' 10 %d >hosts && smpirun -platform cluster.xml -hostfile hosts "
            "--cfg=network/model:CM02 --cfg=network/crosstraffic:0 --cfg=network/TCP-gamma:1e30 "
            "--cfg=smpi/simulate-computation:no ./exchange %d",
            9 + ranks, bytes);
        g_autoptr(json_t) run = fc_test_json(
            "run --platform cluster.yaml --ranks %d --collective pingpong --size %d", ranks, bytes);
        fc_test_near(attributes, fc_test_number(run, "results.0.time_s"),
                     g_ascii_strtod(simgrid.out, NULL), 0.01);
    }
}

FC_TEST(every_form_of_cluster_has_simgrids_latencies_and_bottlenecks)
{
    if (!fc_test_has_programs("smpirun") || !fc_test_smpi_program("exchange"))
        return;
    check_against_simgrid("radical=\"10-13,14,15-17\"", 8);
    check_against_simgrid("radical=\"10-17\" bb_bw=\"1.5GBps\" bb_lat=\"20us\"", 8);
    check_against_simgrid("radical=\"10-17\" bb_bw=\"500MBps\" bb_sharing_policy=\"FATPIPE\"", 8);
    check_against_simgrid("radical=\"10-17\" limiter_link=\"600MBps\"", 8);
    check_against_simgrid("radical=\"10-33\" topology=\"TORUS\" topo_parameters=\"4,3,2\"", 24);
    check_against_simgrid(
        "radical=\"10-25\" topology=\"FAT_TREE\" topo_parameters=\"2;4,4;1,2;1,1\"", 16);
    check_against_simgrid(
        "radical=\"10-41\" topology=\"FAT_TREE\" topo_parameters=\"3;4,4,2;1,2,2;1,1,1\"", 32);
    check_against_simgrid(
        "radical=\"10-25\" topology=\"DRAGONFLY\" topo_parameters=\"2,8;2,8;2,8;2\"", 16);
}

FC_TEST(a_cluster_keeps_its_cores_its_loopback_and_its_count_of_cables)
{
    write_cluster("radical=\"0-119\" core=\"4\" loopback_bw=\"3GBps\" loopback_lat=\"1e-6\" "
                  "topology=\"DRAGONFLY\" topo_parameters=\"3,4;4,3;5,1;2\"");
    g_auto(fc_outcome) imported =
        fc_test_shell("fabricast platform import cluster.xml -o cluster.yaml");
    g_autoptr(json_t) shown = fc_test_json("platform show cluster.yaml --route 0,1");
    assert_exact(fc_test_number(shown, "platform.ranks"), 480);
    /* In each group, 4 chassis of 5 routers and 5 places of 4; and a cable for each pair of groups.
     */
    assert_exact(fc_test_number(shown, "platform.switch_cables"), 3 * (4 * 10 + 5 * 6) + 3);
    assert_exact(fc_test_number(shown, "route.latency_s"), 1e-6);
    assert_exact(fc_test_number(shown, "route.links.0.bandwidth_Bps"), 3e9);
    /* From the first router to the second group: its chassis's cable, and then the fourfold one. */
    g_autoptr(json_t) far = fc_test_json("platform show cluster.yaml --route 0,160");
    assert_exact(fc_test_number(far, "route.links.1.bandwidth_Bps"), 1e9);
    assert_exact(fc_test_number(far, "route.links.2.bandwidth_Bps"), 4e9);
}

FC_TEST(a_cluster_that_cannot_be_built_is_refused_with_the_reason)
{
    static const char *const cases[][2] = {
        {"radical=\"9-3\"", "radical is '9-3'"},
        {"radical=\"0-99999999\"", "above the limit"},
        {"radical=\"0-7\" topology=\"TORUS\" topo_parameters=\"3,3\"", "describes 9 hosts"},
        {"radical=\"0-7\" topology=\"FAT_TREE\" topo_parameters=\"2;4,2;1;1,1\"",
         "as in '2;4,4;1,2;1,2'"},
        {"radical=\"0-7\" topology=\"DRAGONFLY\" topo_parameters=\"4,1;1,1;2,1;1\"",
         "a router for each"},
        {"radical=\"0-7\" topology=\"MESH\"", "MESH"},
        {"radical=\"0-7\"/><cluster id=\"d\"", "has 2 clusters"},
        {"radical=\"0-7", "broken or cut short"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_cluster(cases[i][0]);
        fc_test_refused(2, cases[i][1], "platform import cluster.xml");
    }
}
