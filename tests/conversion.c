/* Importing other tools' descriptions of a network, and exporting to other tools. */
#include "tests/support.h"

/* The figures of the platform that a file imports as. */
static json_t *import(const char *path, const char *flags)
{
    g_auto(fc_outcome) outcome =
        fc_test_shell("fabricast platform import '%s' %s -o imported.yaml", path, flags);
    g_assert_cmpint(outcome.status, ==, 0);
    return fc_test_json("platform show imported.yaml");
}

#define SMALL_DUMP                                                                                 \
    "Switch\t4 \"S-0a\"\t\t# \"MF0;left:SB7800/U1\" enhanced port 0 lid 1 lmc 0\r\n"               \
    "[1]\t\"H-01\"[1](01) \t\t# \"n1 mlx5_0\" lid 3 4xEDR\r\n"                                     \
    "[2]\t\"H-02\"[1](02) \t\t# \"n2 mlx5_0\" lid 4 4xEDR\r\n"                                     \
    "[3]\t\"S-0b\"[3]\t\t# \"right\" lid 2 1xEDR\r\n\r\n"                                          \
    "Switch\t4 \"S-0b\"\t\t# \"right\" base port 0 lid 2 lmc 0\r\n"                                \
    "[1]\t\"H-03\"[1](03) \t\t# \"n3 mlx5_0\" lid 5 4xEDR\r\n"                                     \
    "[2]\t\"H-04\"[1](04) \t\t# \"n10: {x} mlx5_0\" lid 6 4xFDR\r\n"                               \
    "[3]\t\"S-0a\"[3]\t\t# \"MF0;left:SB7800/U1\" lid 1 1xEDR\r\n"

FC_TEST(a_dump_keeps_each_cable_once_at_its_own_width_and_speed)
{
    fc_test_write("dump", SMALL_DUMP);
    g_autoptr(json_t) shown = import("dump", "");
    assert_exact(fc_test_number(shown, "platform.nodes"), 4);
    assert_exact(fc_test_number(shown, "platform.cables"), 5);
    assert_exact(fc_test_number(shown, "platform.bisection_Bps"), 25e9 / 8);
    assert_near(fc_test_number(shown, "route.links.2.bandwidth_Bps"), 54.55e9 / 8, 1e-3);
    fc_test_write("dump", SMALL_DUMP "[4]\t\"S-0");
    fc_test_refused(2, "dump:10:1: this port's line is damaged", "platform import dump");
}

FC_TEST(a_slurm_tree_gets_the_uplinks_of_its_oversubscription)
{
    fc_test_write("topology.conf", "SwitchName=a Nodes=n[1-8] # first\nswitchname=b \\\n "
                                   "nodes=n[9-16]\nSwitchName=top Switches=a,b");
    g_autoptr(json_t) shown = import("topology.conf", "--link ndr --oversubscription 4");
    assert_exact(fc_test_number(shown, "platform.bisection_Bps"), 2 * 50e9);
    fc_test_write("topology.conf", "SwitchName=a Nodes=n1 Switches=b\nSwitchName=b Switches=a\n");
    fc_test_refused(2, "in a circle", "platform import topology.conf");
    fc_test_write("topology.conf", "SwitchName=a Nodes=n1\nSwitchName=b Switches=c\n");
    fc_test_refused(2, "topology.conf:2:1: no line has SwitchName=c",
                    "platform import topology.conf");
}

FC_TEST(imported_names_survive_though_yaml_gives_them_a_meaning)
{
    static const char *const hosts[] = {"*a", "007", "b:", "it's", "no", "{c}", "é\\n"};
    fc_test_write("my: net.conf", "SwitchName=&left Nodes=*a,007,b:,it's\n"
                                  "SwitchName=- Nodes=no,{c},é\\n\n"
                                  "SwitchName=null Switches=&left,-\n");
    g_autoptr(json_t) shown = import("my: net.conf", "--link ndr");
    g_autoptr(fc_platform) platform = fc_test_platform("imported.yaml");
    g_assert_cmpstr(platform->name, ==, "my: net");
    g_assert_cmpint(platform->nodes, ==, G_N_ELEMENTS(hosts));
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++)
        g_assert_cmpint(fc_topology_find_node(platform->topology, hosts[i]), >=, 0);
    g_assert_cmpint(fc_topology_find_switch(platform->topology, "&left"), ==, 0);
    g_assert_cmpint(fc_topology_find_switch(platform->topology, "-"), ==, 1);
    /* Other YAML readers would take these for a number and for nothing. */
    g_auto(fc_outcome) file = fc_test_shell("cat imported.yaml");
    assert_contains(file.out, "{name: \"007\", switches: [\"&left\"]}");
    assert_contains(file.out, "between: [\"-\", \"null\"]");
}

FC_TEST(split_ports_are_imported_as_splitter_cables_under_whole_uplinks)
{
    fc_test_write("dump", "Switch\t4 \"S-0a\"\t\t# \"left\" base port 0 lid 1 lmc 0\n"
                          "[1]\t\"H-01\"[1](01) \t\t# \"n1 mlx5_0\" lid 3 2xHDR\n"
                          "[2]\t\"H-02\"[1](02) \t\t# \"n2 mlx5_0\" lid 4 2xHDR\n"
                          "[3]\t\"S-0b\"[3]\t\t# \"right\" lid 2 2xHDR\n\n"
                          "Switch\t4 \"S-0b\"\t\t# \"right\" base port 0 lid 2 lmc 0\n"
                          "[1]\t\"H-03\"[1](03) \t\t# \"n3 mlx5_0\" lid 5 2xHDR\n"
                          "[2]\t\"H-04\"[1](04) \t\t# \"n4 mlx5_0\" lid 6 2xHDR\n");
    g_autoptr(json_t) dumped = import("dump", "");
    g_assert_cmpstr(json_string_value(fc_test_at(dumped, "platform.link")), ==, "hdr100");
    assert_exact(fc_test_number(dumped, "platform.cables"), 2 + 1);
    assert_exact(fc_test_number(dumped, "platform.bisection_Bps"), 100e9 / 8);
    fc_test_write("topology.conf", "SwitchName=a Nodes=n[1-40]\nSwitchName=b Nodes=n[41-80]\n"
                                   "SwitchName=top Switches=a,b");
    g_autoptr(json_t) listed = import("topology.conf", "--link hdr100 --oversubscription 2");
    assert_exact(fc_test_number(listed, "platform.switch_cables"), 2 * 10);
    assert_exact(fc_test_number(listed, "platform.bisection_Bps"), 10 * 200e9 / 8);
}

FC_TEST(real_descriptions_import_with_their_counts)
{
    static const struct {
        const char *file, *counts;
        int islands;
    } samples[] = {
        {"janus-qdr.ibnetdiscover", "214 switches, 1356 adapters", 1},
        {"mixed-qdr-fdr10.ibnetdiscover", "8 switches, 144 adapters", 1},
        {"dgx-ndr.ibnetdiscover", "40 switches, 582 adapters", 1},
        {"ports-report-edr.ibnetdiscover-p", "4 switches, 3 adapters", 2},
        {"circe.topology.conf", "5 switches, 79 nodes", 5},
        {"tara.topology.conf", "5 switches, 10 nodes", 1},
        {"abacus.topology.conf", "5 switches, 13 nodes", 1},
    };
    const char *folder = fc_test_shared("samples/topologies");
    for (size_t i = 0; folder && i < G_N_ELEMENTS(samples); i++) {
        g_autofree char *path = g_build_filename(folder, samples[i].file, NULL);
        g_autoptr(json_t) shown = import(path, "");
        assert_contains(json_string_value(fc_test_at(shown, "platform.description")),
                        samples[i].counts);
        assert_exact(fc_test_number(shown, "platform.islands"), samples[i].islands);
        g_auto(fc_outcome) run =
            fc_test_shell("fabricast run --platform imported.yaml --collective barrier");
        g_assert_cmpint(run.status, ==, samples[i].islands == 1 ? 0 : 3);
    }
    if (folder)
        fc_test_refused(2, "no node in this file has a link",
                        "platform import '%s/no-links.ibnetdiscover'", folder);
}

static bool has_program(const char *name)
{
    g_autofree char *path = g_find_program_in_path(name);
    if (!path)
        g_test_skip_printf("%s is not installed", name);
    return path;
}

FC_TEST(graphviz_reads_the_export_and_names_stay_text)
{
    if (!has_program("gc"))
        return;
    g_auto(fc_outcome) counted = fc_test_shell(
        "fabricast platform export teaching --set 'name=a\"]; x -- y \\' | gc -n -e | tr -s ' '");
    assert_contains(counted.out, " 22 24 ");
}

FC_TEST(smpirun_on_an_exported_platform_agrees_within_2_percent)
{
    if (!has_program("smpirun"))
        return;
    g_auto(fc_outcome) built =
        fc_test_shell("smpicc -O1 '%s' -o exchange", fc_test_source("tests/mpi/exchange.c"));
    g_assert_cmpint(built.status, ==, 0);
    static const char *const platforms[] = {"teaching", "teaching --set network.routing=ecmp",
                                            "edr-64"};
    for (size_t i = 0; i < G_N_ELEMENTS(platforms); i++) {
        g_auto(fc_outcome) peer =
            fc_test_shell("fabricast platform export --platform %s --ranks 16 -o exported.xml && "
                          "smpirun -np 16 -platform exported.xml "
                          "--cfg=smpi/simulate-computation:no ./exchange 8000000",
                          platforms[i]);
        g_autoptr(json_t) own = fc_test_json(
            "run --platform %s --ranks 16 --collective pingpong --size 8MB", platforms[i]);
        assert_near(g_ascii_strtod(peer.out, NULL), fc_test_number(own, "results.0.time_s"), 0.02);
    }
}

FC_TEST(a_link_below_its_neighbours_is_named)
{
    g_auto(fc_outcome) narrow = fc_test_shell("fabricast platform import '%s'",
                                              fc_test_source("docs/examples/iblinkinfo.txt"));
    assert_contains(
        narrow.err,
        "gpu04 mlx5_0 port 1 and leaf1 port 4 runs at 2x HDR, below its neighbours' 4x HDR");
    assert_contains(narrow.out, "{name: \"gpu04\", switches: [\"leaf1\"], link: hdr100}");
    g_auto(fc_outcome) healthy =
        fc_test_shell("sed s/2X/4X/ '%s' >links && fabricast platform import links",
                      fc_test_source("docs/examples/iblinkinfo.txt"));
    g_assert_cmpstr(healthy.err, ==, "");
}

FC_TEST(iblinkinfo_is_read_with_a_line_for_each_port)
{
#define LINK(speed) "[  ] ==( 4X " speed " Gbps Active/  LinkUp)==>  "
    fc_test_write("links",
                  "0xb1 \"  sw1\" 9 1" LINK(
                      "25.78125") "0xa1 1 1[  ] \"n1 HCA-1\" ( )\n"
                                  "0xb1 \"  sw1\" 9 2" LINK(
                                      "25.78125") "0xa2 2 1[  ] \"n2 HCA-1\" ( )\n"
                                                  "0xb1 \"  sw1\" 9 3" LINK(
                                                      "14.0625") "0xa3 3 1[  ] \"n3 HCA-1\" ( "
                                                                 "Could be 25.78125 Gbps)\n"
                                                                 "0xb1 \"  sw1\" 9 4[  ] ==(       "
                                                                 "         Down/ Polling)==>       "
                                                                 "      [  ] \"\" ( )\n");
    g_auto(fc_outcome) outcome = fc_test_shell("fabricast platform import links");
    assert_contains(outcome.out, "3 adapters, 3 nodes");
    assert_contains(outcome.err, "n3 HCA-1 port 1 runs at 4x FDR, below its neighbours' 4x EDR");
}
