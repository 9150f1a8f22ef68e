/* The rules of the flow model, each on the smallest traffic that shows it. */
#include "tests/support.h"

#define ONE_MESSAGE(size)                                                                          \
    "num_ranks 2;rank 0 {;send " size "b to 1;};rank 1 {;recv " size "b from 0;}"
#define LATE_RECEIVE(size)                                                                         \
    "num_ranks 2;rank 0 {;send " size "b to 1;};rank 1 {;c: calc 5000000;r: recv " size            \
    "b from 0;r requires c;}"

FC_TEST(a_send_completes_when_its_last_byte_has_left)
{
    assert_exact(fc_test_replay_us(PLAIN(""), ONE_MESSAGE("1000000"), 0), 1000);
    assert_exact(fc_test_replay_us(PLAIN(""), ONE_MESSAGE("1000000"), 1), 1010);
}

FC_TEST(links_are_full_duplex)
{
    const char *swap = "num_ranks 2;rank 0 {;send 1000000b to 1;recv 1000000b from 1;};"
                       "rank 1 {;send 1000000b to 0;recv 1000000b from 0;}";
    assert_exact(fc_test_replay_us(PLAIN(""), swap, 0), 1010);
}

FC_TEST(messages_on_one_connection_leave_in_order_one_at_a_time)
{
    /* The first is answered after 1,010 us, while the second is still leaving. */
    const char *goal = "num_ranks 3;rank 0 {;send 1000000b to 1 tag 1;send 1000000b to 1 tag 2;};"
                       "rank 1 {;a: recv 1000000b from 0 tag 1;recv 1000000b from 0 tag 2;b: send "
                       "0b to 2;b requires a;};"
                       "rank 2 {;recv 0b from 1;}";
    assert_exact(fc_test_replay_us(PLAIN(""), goal, 2), 1020);
    assert_exact(fc_test_replay_us(PLAIN(""), goal, 1), 2010);
}

FC_TEST(connections_share_a_link_max_min_fairly)
{
    /* Three flows into rank 3 get a third each, which leaves two thirds of rank 0's link. */
    const char *goal =
        "num_ranks 5;rank 0 {;send 1000000b to 3;send 1000000b to 4;};rank 1 {;send 1000000b to "
        "3;};"
        "rank 2 {;send 1000000b to 3;};rank 3 {;recv 1000000b from 0;recv 1000000b from 1;"
        "recv 1000000b from 2;};rank 4 {;recv 1000000b from 0;}";
    assert_exact(fc_test_replay_us(PLAIN(""), goal, 4), 1510);
    assert_exact(fc_test_replay_us(PLAIN(""), goal, 3), 3010);
}

FC_TEST(a_plain_link_is_eager_up_to_65535_bytes_and_shakes_hands_for_free)
{
    assert_exact(fc_test_replay_us(PLAIN(""), LATE_RECEIVE("65535"), 0), 65.535);
    assert_exact(fc_test_replay_us(PLAIN(""), LATE_RECEIVE("65535"), 1), 5000);
    assert_exact(fc_test_replay_us(PLAIN(""), LATE_RECEIVE("65536"), 0), 5065.536);
    assert_exact(fc_test_replay_us(PLAIN(""), LATE_RECEIVE("65536"), 1), 5075.536);
}

FC_TEST(overhead_occupies_both_cpus)
{
    assert_exact(fc_test_replay_us(PLAIN("overhead: 3us"), ONE_MESSAGE("1000"), 1), 3 + 1 + 10 + 3);
    assert_exact(fc_test_time_us(PLAIN("overhead: 3us") ", ranks: 9, workload: {collective: "
                                                        "gather, algorithm: linear, size: 0}"),
                 3 + 10 + 8 * 3);
}

FC_TEST(a_nic_admits_one_message_a_gap)
{
    assert_exact(
        fc_test_time_us(PLAIN(
            "gap: 7us") ", ranks: 9, workload: {collective: alltoall, algorithm: linear, size: 0}"),
        7 * 7 + 10);
}

FC_TEST(every_packet_carries_its_headers)
{
    assert_exact(
        fc_test_replay_us(PLAIN("mtu: 1000, packet_overhead: 100"), ONE_MESSAGE("2001"), 1),
        2.301 + 10);
    assert_exact(fc_test_replay_us(PLAIN("mtu: 1000, packet_overhead: 100"), ONE_MESSAGE("0"), 1),
                 0.1 + 10);
}

FC_TEST(a_size_range_has_its_own_parameters)
{
    const char *ranged = PLAIN("ranges: [{from: 2000, latency: 50us, bandwidth: 0.5GB/s}]");
    assert_exact(fc_test_replay_us(ranged, ONE_MESSAGE("1999"), 1), 1.999 + 10);
    assert_exact(fc_test_replay_us(ranged, ONE_MESSAGE("2000"), 1), 4 + 50);
}

FC_TEST(hop_latency_is_paid_at_each_switch)
{
    const char *tree =
        PLAIN_WITH("", "hop_latency: 1us", "topology: {kind: fat-tree, leaf_size: 1}");
    assert_exact(fc_test_replay_us(PLAIN("hop_latency: 1us"), ONE_MESSAGE("0"), 1), 11);
    assert_exact(fc_test_replay_us(tree, ONE_MESSAGE("0"), 1), 13);
}

FC_TEST(a_step_waits_for_its_sends_and_its_receives)
{
    assert_exact(
        fc_test_time_us(PLAIN(
            "") ", ranks: 4, workload: {collective: alltoall, algorithm: pairwise, size: 1000}"),
        3 * 11);
}

FC_TEST(a_binomial_tree_serves_one_child_at_a_time_largest_subtree_first)
{
    /* Of 5 ranks, the root's children have 2, 1 and 1: the first passes it on while the root goes
     * on. */
    assert_exact(fc_test_time_us(PLAIN("") ", ranks: 5, workload: {collective: bcast, algorithm: "
                                           "binomial, size: 1MB, root: 3}"),
                 3010);
    assert_exact(
        fc_test_time_us(
            PLAIN("") ", ranks: 4, workload: {collective: bcast, algorithm: binomial, size: 1MB}"),
        2020);
}

FC_TEST(a_named_algorithm_sends_its_empty_blocks)
{
    g_autoptr(json_t) result = fc_test_simulate(
        PLAIN("") ", ranks: 8, workload: {collective: allreduce, algorithm: ring, size: 4}");
    assert_exact(fc_test_number(result, "messages"), 8 * 14);
    assert_exact(fc_test_number(result, "network_bytes"), 14 * 4);
}

FC_TEST(reduction_is_free_unless_the_platform_gives_it_a_rate)
{
#define SWAP                                                                                       \
    ", ranks: 2, workload: {collective: allreduce, algorithm: recursive-doubling, size: 1MB}"
    assert_exact(fc_test_time_us(PLAIN("") SWAP), 1010);
    assert_exact(fc_test_time_us(PLAIN_WITH("reduction_rate: 2GB/s", "", "") SWAP), 1510);
}

FC_TEST(protocols_take_the_latencies_of_their_message_sequences)
{
    assert_exact(fc_test_replay_us(PLAIN("protocol: eager"), ONE_MESSAGE("1000000"), 1), 1000 + 10);
    assert_exact(fc_test_replay_us(PLAIN("protocol: write"), ONE_MESSAGE("1000000"), 1), 1000 + 30);
    assert_exact(fc_test_replay_us(PLAIN("protocol: read"), ONE_MESSAGE("1000000"), 1), 1000 + 30);
    assert_exact(fc_test_replay_us(PLAIN("protocol: read"), ONE_MESSAGE("1000000"), 0), 1000 + 40);
    assert_exact(fc_test_replay_us(PLAIN("protocol: receiver-write"), ONE_MESSAGE("1000000"), 1),
                 1000 + 20);
    const char *advertised_early =
        "num_ranks 2;rank 0 {;c: calc 500000;s: send 1000000b to 1;s requires c;};"
        "rank 1 {;recv 1000000b from 0;}";
    assert_exact(fc_test_replay_us(PLAIN("protocol: receiver-write"), advertised_early, 1),
                 500 + 1000 + 10);
}

static double overlap_us(const char *protocol, bool asynchronous, const char *keys)
{
    return fc_test_time_us(PLAIN("protocol: %s, async_progress: %s") ", workload: {kind: overlap, "
                                                                     "size: 1MB, compute: 5ms, %s}",
                           protocol, asynchronous ? "true" : "false", keys);
}

FC_TEST(a_computing_rank_answers_no_handshake)
{
    assert_exact(overlap_us("write", false, "computes: sender"), 5000 + 1010);
    assert_exact(overlap_us("write", false, "computes: receiver"), 5000 + 1020);
    assert_exact(overlap_us("read", false, "computes: sender"), 5000);
    assert_exact(overlap_us("read", false, "computes: receiver"), 5000 + 1030);
    assert_exact(overlap_us("receiver-write", false, "computes: sender"), 5000 + 1010);
    assert_exact(overlap_us("receiver-write", false, "computes: receiver"), 5000);
}

FC_TEST(asynchronous_progress_or_an_early_handshake_hides_the_transfer)
{
    assert_exact(overlap_us("write", true, ""), 5000);
    assert_exact(overlap_us("read", true, ""), 5000);
    assert_exact(overlap_us("receiver-write", false, "lead: 100us, early: handshake"), 5100);
}

FC_TEST(a_cache_pays_for_registration_once)
{
    const char *twice =
        "num_ranks 2;rank 0 {;a: send 1000000b to 1;b: send 1000000b to 1;b requires a;};"
        "rank 1 {;a: recv 1000000b from 0;b: recv 1000000b from 0;}";
    double each_side_us = 100 + 200;
    assert_exact(
        fc_test_replay_us(PLAIN("registration: {fixed: 100us, per_byte: 0.2ns}"), twice, 1),
        2010 + 2 * each_side_us);
    assert_exact(
        fc_test_replay_us(PLAIN("registration: {fixed: 100us, per_byte: 0.2ns, cache: false}"),
                          twice, 1),
        2010 + 4 * each_side_us);
}

FC_TEST(a_transport_adds_its_headers_and_its_cpu_cost)
{
    const char *headers = PLAIN_WITH("", "mtu: 1100", "transport: {preset: rdma, headers: 100}");
    assert_exact(fc_test_replay_us(headers, ONE_MESSAGE("10000"), 1), 11 + 10);
    const char *copying =
        PLAIN_WITH("", "", "transport: {preset: rdma, overhead: 5us, overhead_per_byte: 4ns}");
    assert_exact(fc_test_replay_us(copying, ONE_MESSAGE("10000"), 1), 5 + 40 + 10 + 5);
#define PINGPONG                                                                                   \
    "platform: {nodes: {count: 2}, network: {link: edr, transport: %s}}, workload: {collective: "  \
    "pingpong, size: 16MiB}"
    g_assert_cmpfloat(fc_test_time_us(PINGPONG, "ipoib"), >, 3 * fc_test_time_us(PINGPONG, "rdma"));
}

FC_TEST(loggp_charges_an_empty_message_no_bytes)
{
    assert_exact(fc_test_replay_us("platform: loggops, link_model: loggp", ONE_MESSAGE("0"), 1),
                 5.5);
}

FC_TEST(loggp_makes_a_successor_on_another_cpu_wait)
{
    const char *goal = "num_ranks 1;rank 0 {;a: calc 7000 cpu 0;b: calc 1000 cpu 1;b requires a;}";
    assert_exact(fc_test_replay_us("platform: loggops, link_model: loggp", goal, 0), 8);
}
