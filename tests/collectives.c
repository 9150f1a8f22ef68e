/* The times of NCCL's algorithms, hierarchies, uneven blocks, groups and several calls. */
#include "tests/support.h"

/* Nodes of four ranks, each with a NIC of 1 GB/s, on which only the links cost anything. */
#define GPUS(node_keys, network_keys)                                                              \
    "platform: {nodes: {count: 8, ranks_per_node: 4, nics: 4, internal: {bandwidth: 100GB/s, "     \
    "latency: 0us}, " node_keys                                                                    \
    "}, network: {link: {bandwidth: 1GB/s, latency: 0us}, " network_keys "}, "                     \
    "nccl: {launch: 0us, internal_latency: 0us, network_latency: 0us, message_overhead: 0us, "     \
    "channel_bandwidth: "                                                                          \
    "1TB/s}}, library: nccl-2.23"
#define ALLREDUCE(keys) ", workload: {collective: allreduce, " keys "}"

FC_TEST(nccl_rings_use_every_nic_at_each_protocols_efficiency)
{
    static const char *const protocols[] = {"simple", "ll128", "ll"};
    static const double shares[] = {1, 120.0 / 128, 0.5};
    for (size_t i = 0; i < G_N_ELEMENTS(shares); i++)
        assert_near(fc_test_time_us(GPUS("", "") ", ranks: 16" ALLREDUCE(
                                        "algorithm: ring, protocol: %s, size: 16MB"),
                                    protocols[i]),
                    2 * 15 / 16.0 * 4000 / shares[i], 0.005);
    assert_near(fc_test_time_us(GPUS("", "") ", ranks: 16" ALLREDUCE(
                    "algorithm: ring, protocol: simple, channels: 1, size: 16MB")),
                2 * 15 / 16.0 * 16000, 0.005);
}

FC_TEST(nccl_rings_use_every_link_of_a_mesh)
{
    assert_near(fc_test_time_us(GPUS("internal_topology: mesh", "") ", ranks: 4" ALLREDUCE(
                    "algorithm: ring, protocol: simple, channels: 12, size: 96MB")),
                1.5 * 960, 0.005);
}

/* On two nodes the vector crosses once each way; on more, an inner node sends it twice over. */
FC_TEST(the_double_binary_tree_loads_each_nic_with_at_most_twice_the_vector)
{
    assert_near(fc_test_time_us(GPUS("", "") ", ranks: 8" ALLREDUCE(
                    "algorithm: tree, protocol: simple, size: 400MB")),
                100000, 0.03);
    assert_near(fc_test_time_us(GPUS("", "") ", ranks: 32" ALLREDUCE(
                    "algorithm: tree, protocol: simple, size: 800MB")),
                400000, 0.05);
}

FC_TEST(a_small_nccl_call_costs_its_launch_and_its_hops)
{
    assert_near(fc_test_time_us(
                    GPUS("", "") ", ranks: 8, vary: {nccl.launch: [5us], nccl.internal_latency: "
                                 "[1us], nccl.network_latency.tree.ll: [7us]}" ALLREDUCE(
                                     "algorithm: tree, protocol: ll, size: 8")),
                5 + 2 * (3 * 1 + 7), 0.002);
}

FC_TEST(nvls_moves_the_vector_and_one_share_more_over_each_link)
{
    assert_near(fc_test_time_us(GPUS("nvls: true", "") ", ranks: 4" ALLREDUCE(
                    "algorithm: nvls, segment: 16KiB, size: 1GB")),
                12500, 0.01);
}

FC_TEST(sharp_sends_the_vector_once_over_all_the_nics)
{
    assert_near(fc_test_time_us(GPUS("", "sharp: true") ", ranks: 32" ALLREDUCE(
                    "algorithm: collnet, size: 400MB")),
                100000, 0.01);
    assert_exact(fc_test_time_us(GPUS("", "sharp: true") ", ranks: 32" ALLREDUCE(
                     "algorithm: hierarchical, size: 400MB")),
                 100000 + 2 * 3000);
    fc_test_refused(2, "set network.sharp",
                    "run --platform ideal --collective allreduce --algorithm sharp");
}

/* Rails of one leaf each, under a thin spine: a quarter of the blocks stay on their rail. */
FC_TEST(pxn_keeps_an_all_to_all_on_the_rails)
{
#define RAILS                                                                                      \
    GPUS("", "routing: adaptive, topology: {kind: fat-tree, leaf_size: 8, rails: true, "           \
             "oversubscription: 8}")                                                               \
    ", workload: {collective: alltoall, size: 1MB, pxn: %s}"
    assert_near(fc_test_time_us(RAILS, "true"), 28000, 1e-3);
    assert_near(fc_test_time_us(RAILS, "false"), 8 * 21000, 1e-3);
}

FC_TEST(a_hierarchy_uses_every_nic_and_leaders_use_one)
{
    assert_exact(fc_test_time_us(GPUS("", "") ", ranks: 8" ALLREDUCE(
                     "algorithm: hierarchical, within: ring, between: ring, size: 4MB")),
                 2 * 30 + 1000);
    assert_exact(fc_test_time_us(GPUS("", "") ", ranks: 8" ALLREDUCE(
                     "algorithm: leaders, within: binomial, between: ring, size: 4MB")),
                 2 * 80 + 4000);
}

FC_TEST(uneven_sizes_read_the_same_however_they_were_saved)
{
    static const char *const files[] = {
        "0 1000000 0\n0 0 0\n0 3000000 0\n",
        "\xef\xbb\xbfSizes\r\n\r\n0;1 MB;0\r\n;;\r\n0;0;0\r\n0;\"3MB\";0",
        "to0,to1,to2\n0,1e6,0\n0,0,0 # idle\n0,3MB,0\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        fc_test_write("sizes.csv", files[i]);
        assert_exact(fc_test_time_us(PLAIN("") ", ranks: 3, workload: {collective: alltoallv, "
                                               "algorithm: linear, sizes: sizes.csv}"),
                     4010);
    }
    fc_test_refused(2, "9 sizes are given and 16 are needed",
                    "run --platform ideal --collective alltoallv --ranks 4 --sizes sizes.csv");
    fc_test_write("sizes.csv", "n/a,1\n2,3\n");
    fc_test_refused(2, "line 1 starts with no figure",
                    "run --platform ideal --collective alltoallv --ranks 2 --sizes sizes.csv");
}

/* With skew 1 the hottest of 4 ranks gets 12/25 of what each sender has. */
FC_TEST(a_skew_keeps_the_total_and_makes_one_receiver_hot)
{
    g_autoptr(json_t) result =
        fc_test_simulate(PLAIN("") ", ranks: 4, workload: {collective: alltoallv, algorithm: "
                                   "linear, size: 25MB, skew: 1}");
    assert_exact(fc_test_number(result, "total_bytes"), 100e6);
    assert_exact(fc_test_number(result, "network_bytes"), 300e6);
    g_assert_cmpfloat(fc_test_number(result, "time_s"), >=, 3 * 0.048);
}

FC_TEST(groups_run_side_by_side)
{
    assert_exact(fc_test_time_us(PLAIN("") ", ranks: 12, workload: {collective: allgather, "
                                           "algorithm: ring, size: 1MB, group: {size: 3}}"),
                 2 * 1010);
    assert_exact(fc_test_time_us(PLAIN("") ", ranks: 12, workload: {collective: allgather, "
                                           "algorithm: ring, size: 1MB, group: [[9, 1], [2-6]]}"),
                 4 * 1010);
    g_autoptr(json_t) across = fc_test_simulate(
        GPUS("", "") ", ranks: 8, workload: {collective: sendrecv, size: 1MB, group: {stride: 4}}");
    g_autoptr(json_t) inside = fc_test_simulate(
        GPUS("", "") ", ranks: 8, workload: {collective: sendrecv, size: 1MB, group: {size: 4}}");
    assert_exact(fc_test_number(across, "network_bytes"), 8e6);
    assert_exact(fc_test_number(inside, "network_bytes"), 0);
}

FC_TEST(a_call_that_does_not_block_overlaps_what_follows)
{
#define CALLS                                                                                      \
    PLAIN("")                                                                                      \
    ", ranks: 3, workload: {kind: calls, calls: [{collective: bcast, size: 1MB, group: [0, 1], "   \
    "blocking: %s}, %s]}"
    assert_exact(fc_test_time_us(CALLS, "true", "{compute: 400us}"), 1410);
    assert_exact(fc_test_time_us(CALLS, "false", "{compute: 400us}"), 1010);
    assert_exact(fc_test_time_us(CALLS, "true", "{collective: bcast, size: 1MB, group: [2, 1]}"),
                 2020);
    assert_exact(fc_test_time_us(CALLS, "false", "{collective: bcast, size: 1MB, group: [2, 1]}"),
                 2010);
}
