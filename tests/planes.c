/* Networks of several planes or sites, and spraying. */
#include "tests/support.h"

/* Nodes of two GPUs, each with its NIC. A megabyte takes 1,000 us on a NIC and 10 us inside. */
#define PAIRS(network_keys)                                                                        \
    "platform: {nodes: {count: 8, ranks_per_node: 2, nics: 2, device: {type: gpu}, internal: "     \
    "{bandwidth: 100GB/s, latency: 0us}}, "                                                        \
    "network: {link: {bandwidth: 1GB/s, latency: 10us}, " network_keys "}}"
#define SHIFT(distance) ", workload: {kind: script, script: shift" #distance ".lua}"

FC_TEST(planes_are_separate_trees_with_their_own_parts)
{
    /* A plane has 256 NICs: 8 leaves of 32, and 4 spines of 64 ports. */
    g_autoptr(json_t) shown =
        fc_test_json("platform show h100-ndr --set network.planes=4 --route 0,1020");
    assert_exact(fc_test_number(shown, "platform.switches"), 4 * (8 + 4));
    assert_exact(fc_test_number(shown, "platform.switch_cables"), 4 * 256);
    assert_exact(fc_test_number(shown, "platform.islands"), 1);
    assert_exact(fc_test_number(shown, "platform.bisection_Bps"), 512 * 50e9);
    assert_contains(json_string_value(fc_test_at(shown, "route.links.0.link")),
                    "node0 NIC 0 -> plane0-leaf0");
    fc_test_refused(2, "3 planes cannot share a node's 8 NICs evenly",
                    "platform show h100-ndr --set network.planes=3");
    fc_test_refused(2, "need the topology switch or fat-tree",
                    "platform show gh200-slingshot --set network.planes=2");
}

/* Two levels of 64 ports hold 2,048 NICs, so eight rails hold 16,384 without a third. */
FC_TEST(a_rail_only_network_saves_the_level_that_joins_the_rails)
{
    g_autoptr(json_t) shown =
        fc_test_json("platform show h100-ndr --set nodes.count=2048 --set network.rail_only=true");
    assert_exact(fc_test_number(shown, "platform.switches"), 8 * (64 + 32));
    assert_exact(fc_test_number(shown, "platform.diameter"), 4);
}

/* Rank 0 reaches rank 3 through the NIC of rank 1, which sends there too. */
FC_TEST(a_gpu_reaches_another_rail_through_its_neighbours_nic)
{
    static const char goal[] =
        "num_ranks 6; rank 0 {; send 1000000b to 3 tag 0; }; rank 1 {; send 1000000b to 5 tag 0; "
        "}; "
        "rank 3 {; recv 1000000b from 0 tag 0; }; rank 5 {; recv 1000000b from 1 tag 0; }";
    assert_exact(fc_test_replay_us(PAIRS(""), goal, 3), 10 + 1000);
    assert_exact(fc_test_replay_us(PAIRS("rail_only: true"), goal, 3), 10 + 2000);
}

FC_TEST(nccls_rings_and_trees_lose_nothing_on_separate_rails)
{
    static const char scenario[] =
        "platform: {extends: h100-ndr, network: {rail_only: %s}}, ranks: 64, workload: "
        "{collective: allreduce, algorithm: %s, size: 64MiB}";
    assert_exact(fc_test_time_us(scenario, "true", "ring"),
                 fc_test_time_us(scenario, "false", "ring"));
    assert_exact(fc_test_time_us(scenario, "true", "tree"),
                 fc_test_time_us(scenario, "false", "tree"));
}

/* Every rank sends a megabyte to the other site, so eight share each direction of the long cables.
 */
FC_TEST(messages_between_sites_share_the_long_cables_and_pay_their_latency)
{
    fc_test_write("shift8.lua", "sendrecv((rank + 8) % ranks, (rank + 8) % ranks, 1000000)");
    assert_exact(fc_test_time_us(PAIRS("sites: {cables: 2, latency: 500us}") SHIFT(8)), 510 + 4000);
    assert_exact(fc_test_time_us(PAIRS(
                     "sites: {cables: 1, link: 4GB/s, latency: 500us}, rail_only: true") SHIFT(8)),
                 510 + 1000);
    g_autoptr(json_t) shown =
        fc_test_json("platform show h100-ndr --set network.sites.cables=16 --set "
                     "network.sites.latency=1ms --set prices.long_cable=10");
    assert_exact(fc_test_number(shown, "platform.cost"), 160);
    assert_exact(fc_test_number(shown, "platform.bisection_Bps"), 16 * 50e9);
}

FC_TEST(static_routes_spread_the_rails_over_the_long_cables)
{
    static const char scenario[] =
        "platform: {extends: h100-ndr, nodes: {count: 16}, network: {%s}}, workload: "
        "{collective: allreduce, algorithm: ring, size: 1GiB}";
    assert_near(fc_test_time_us(scenario, "sites: {cables: 8, latency: 1us}"),
                fc_test_time_us(scenario, "routing: static"), 0.01);
}

#define SPINES(routing, faults)                                                                    \
    "platform: {nodes: {count: 8}, network: {link: {bandwidth: 1GB/s, latency: 0us}, topology: "   \
    "{kind: fat-tree, leaf_size: 4}, "                                                             \
    "routing: " routing "}, faults: [" faults "]}" SHIFT(4)

/* Four megabytes leave a leaf by four uplinks. Spraying gives a quarter to one of half the speed,
 * where adaptive routing gives it a seventh. Neither gives any to one that has failed. */
FC_TEST(spraying_uses_every_working_path_alike)
{
    fc_test_write("shift4.lua", "sendrecv((rank + 4) % ranks, (rank + 4) % ranks, 1000000)");
    assert_exact(fc_test_time_us(SPINES("spray", "")), 1000);
    assert_exact(fc_test_time_us(SPINES("spray", "{link: [leaf0, spine0], speed: 50%%}")), 2000);
    assert_exact(fc_test_time_us(SPINES("adaptive", "{link: [leaf0, spine0], speed: 50%%}")),
                 4000 / 3.5);
    assert_exact(fc_test_time_us(SPINES("spray", "{link: [leaf0, spine0], failed: true}")),
                 4000 / 3.0);
}

/* A round trip takes 10 ms. A ring's channel has eight slots of 512 KiB, and each of the two
 * channels of a pair's grouped sends has eight of 128 KiB. */
FC_TEST(between_sites_nccl_moves_one_window_for_each_round_trip)
{
    static const char scenario[] =
        "platform: {extends: h100-ndr, nodes: {count: 2}, network: {sites: {cables: 8, latency: "
        "5ms}}}, "
        "ranks: 2, node_count: 2, workload: {size: 1GiB, collective: %s}";
    assert_near(fc_test_time_us(scenario, "bcast, protocol: simple, channels: 1"), 1024 / 4.0 * 1e4,
                0.01);
    assert_near(fc_test_time_us(scenario, "sendrecv"), 1024 / 2.0 * 1e4, 0.01);
}
