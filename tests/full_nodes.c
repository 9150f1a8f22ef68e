/* What MPI pays on a node whose cores are all busy: memory, caches, overhead and packing. */
#include "tests/support.h"

/* Inside a node, a megabyte takes 1,000 us on its own, and the latency is 1 us. */
#define NODE(keys)                                                                                 \
    PLAIN_WITH("ranks_per_node: 8, internal: {bandwidth: 1GB/s, latency: 1us}, " keys, "", "")
#define CACHES "memory_bandwidth: 2GB/s, cached_bandwidth: 4GB/s, cache_per_rank: 1MB"

FC_TEST(data_that_stays_in_the_caches_gets_their_bandwidth)
{
    const char *shift = "ranks: 8, workload: {collective: sendrecv, size:";
    assert_exact(fc_test_time_us(NODE(CACHES) ", %s 1MB}", shift), 8 * 250 + 1);
    assert_exact(fc_test_time_us(NODE(CACHES) ", %s 2MB}", shift), 8 * 1000 + 1);
    fc_test_write("p.lua", "sendrecv((rank + 1) % ranks, (rank - 1) % ranks, '1MB')");
    assert_exact(
        fc_test_time_us(NODE(CACHES) ", ranks: 8, workload: {kind: script, script: p.lua}"),
        8 * 250 + 1);
}

FC_TEST(all_of_a_calls_data_must_fit_the_caches_and_not_only_each_message)
{
    assert_exact(
        fc_test_time_us(NODE(
            CACHES) ", ranks: 8, workload: {collective: allgather, algorithm: ring, size: 1MB}"),
        7 * (8 * 500 + 1));
}

FC_TEST(the_busy_overhead_grows_from_a_pair_of_ranks_to_a_full_node)
{
    static const int ranks[] = {2, 5, 8};
    for (int i = 0; i < 3; i++)
        assert_exact(
            fc_test_time_us(
                NODE("busy_overhead: 4us") ", ranks: %d, workload: {collective: sendrecv, size: 0}",
                ranks[i]),
            1 + 2 * (2 * i));
}

/* On 8 ranks it copies 8 blocks at the start, 8 in each of 3 rounds, and 8 at the end. */
FC_TEST(brucks_all_to_all_pays_for_each_block_that_it_packs)
{
    assert_exact(
        fc_test_time_us(
            NODE("copy_rate: 1GB/s, copy_overhead: 2us") ", ranks: 8, workload: {collective: "
                                                         "alltoall, algorithm: bruck, size: 1000}"),
        40 * (2 + 1) + 3 * (4 + 1));
}
