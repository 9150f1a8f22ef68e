/* The inside of a node, placement, and imperfection. */
#include "base/yaml.h"
#include "tests/support.h"

#define FAST_INSIDE "internal: {bandwidth: 10GB/s, latency: 1us}"
#define PAIRS ", workload: {collective: pingpong, size: 1MB}"
#define RING ", workload: {collective: allgather, algorithm: ring, size: 1MB}"

/* The result of a job is that of both ways. */
static double one_way_us(double round_trip_us)
{
    return round_trip_us / 2;
}

FC_TEST(ranks_of_one_node_use_the_internal_link)
{
    assert_exact(one_way_us(fc_test_time_us(
                     PLAIN_WITH("ranks_per_node: 2, " FAST_INSIDE, "", "") ", ranks: 2" PAIRS)),
                 101);
}

FC_TEST(ranks_share_the_nic_that_they_are_bound_to)
{
#define FOUR(keys) PLAIN_WITH("ranks_per_node: 4, " keys FAST_INSIDE, "", "") ", ranks: 8" PAIRS
    assert_exact(one_way_us(fc_test_time_us(FOUR(""))), 4010);
    assert_exact(one_way_us(fc_test_time_us(FOUR("nics: 2, "))), 2010);
    assert_exact(one_way_us(fc_test_time_us(FOUR("nics: 4, "))), 1010);
    assert_exact(fc_test_time_us(FOUR("nics: 2, nic_binding: [0, 0, 0, 1], ")), 2 * 3010);
}

FC_TEST(a_large_message_is_striped_over_the_rails)
{
    assert_exact(one_way_us(fc_test_time_us(PLAIN_WITH("nics: 4", "", "") PAIRS)), 260);
    assert_exact(one_way_us(fc_test_time_us(PLAIN_WITH("nics: 4, striping: none", "", "") PAIRS)),
                 1010);
}

FC_TEST(a_mesh_gives_each_pair_its_share_of_the_links)
{
    assert_exact(one_way_us(fc_test_time_us(
                     PLAIN_WITH("ranks_per_node: 4, internal_topology: mesh, " FAST_INSIDE, "",
                                "") ", ranks: 2" PAIRS)),
                 301);
}

FC_TEST(shared_memory_is_limited_for_the_whole_node)
{
    assert_exact(one_way_us(fc_test_time_us(
                     PLAIN_WITH("ranks_per_node: 8, memory_bandwidth: 20GB/s, " FAST_INSIDE, "",
                                "") ", ranks: 8" PAIRS)),
                 201);
}

FC_TEST(pcie_limits_a_gpu_and_staging_adds_a_chunk_at_each_end)
{
    assert_exact(one_way_us(fc_test_time_us(
                     PLAIN_WITH("pcie: {bandwidth: 0.5GB/s, latency: 2us}", "", "") PAIRS)),
                 2010);
    assert_exact(
        one_way_us(fc_test_time_us(PLAIN_WITH(
            "pcie: {bandwidth: 2GB/s, latency: 2us}, gpudirect: false, staging_chunk: 100kB", "",
            "") PAIRS)),
        1010 + 2 * (2 + 50));
}

static double crossing_bytes(const char *placement)
{
    g_autoptr(json_t) result = fc_test_simulate(
        PLAIN_WITH("ranks_per_node: 4, " FAST_INSIDE, "", "") ", ranks: 8, %s" RING, placement);
    return fc_test_number(result, "network_bytes");
}

FC_TEST(placement_is_block_unless_it_is_cyclic_or_from_a_file)
{
    assert_exact(crossing_bytes("seed: 1"), 2 * 7e6);
    assert_exact(crossing_bytes("placement: cyclic"), 8 * 7e6);
    static const char *const files[] = {
        "node3 slots=2\nnode1 slots=2\nnode9 slots=4\n",
        "\xef\xbb\xbf# hosts\r\nNODE3:2\r\n\r\nnode1:2\r\nnode9.example:4",
        "3\n3\n1\n1\n9\n9\n9\n9\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        fc_test_write("hosts", files[i]);
        assert_exact(crossing_bytes("placement: hosts"), 3 * 7e6);
    }
    fc_test_write("hosts", "node0\nlogin\n");
    fc_test_refused(2, "hosts:2:1: the platform has no node 'login'",
                    "run --platform edr-64 --collective barrier --placement hosts");
}

/* The node of each rank, as digits. 0 ranks asks for the usual number. */
static void assert_locations(const char *expected, const char *file, const char *library, int ranks,
                             const char *keys)
{
    fc_test_write("hosts", file);
    g_autoptr(fc_platform) platform = fc_test_platform("{extends: edr-64, library: %s}", library);
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autofree char *text = g_strdup_printf("{%s}", *keys ? keys : "placement: hosts");
    g_autoptr(fc_value) scenario = fc_yaml_parse(&diagnostics, text, "test");
    ranks = ranks ? ranks : fc_placement_room(&diagnostics, scenario, platform);
    g_autoptr(fc_placement) placement =
        fc_placement_read(&diagnostics, scenario, platform, ranks, 1);
    g_autoptr(GString) locations = g_string_new(placement ? "" : "refused");
    for (int rank = 0; placement && rank < ranks; rank++)
        g_string_append_printf(locations, "%d", placement->locations[rank].node);
    g_assert_cmpstr(locations->str, ==, expected);
}

/* The first five are what mpiexec.hydra of MPICH 4.0.2 does with these files. */
FC_TEST(mpich_deals_ranks_out_over_a_host_file_and_starts_again_from_its_top)
{
    assert_locations("01", "node0\nnode1\n", "mpich", 0, "");
    assert_locations("01010", "node0\nnode1\n", "mpich", 5, "");
    assert_locations("001001", "node0:2\nnode1\n", "mpich", 6, "");
    assert_locations("0101", "node0\nnode1\nnode0\nnode1\n", "mpich", 4, "");
    assert_locations("0011", "node0:3\nnode1\n", "mpich", 4, "placement: hosts, ranks_per_node: 2");
    assert_locations("001001", "node0:2 user=me\nnode1\n", "openmpi", 6, "");
    assert_locations("refused", "node0:2\nnode1\n", "mpich", 7, "");
}

FC_TEST(open_mpi_fills_each_host_of_a_file_in_turn)
{
    assert_locations("00001111", "node0\nnode1\n", "openmpi", 0, "");
    assert_locations("001111", "node0\nnode0\nnode1\n", "openmpi", 0, "");
    assert_locations("0011", "me@node0 slots=2\nme@node1 slots=2\n", "mpich", 0, "");
    assert_locations("0011", "node0\nnode1\nnode0\nnode1\n", "mpich", 0,
                     "placement: {hostfile: hosts, launcher: openmpi}");
    assert_locations("refused", "node0 slots=1\nnode1 slots=1\n", "openmpi", 3, "");
}

FC_TEST(slurm_takes_one_name_of_a_host_file_for_each_rank)
{
    assert_locations("0101", "node0\nnode1\nnode0\nnode1\n", "openmpi", 0, "");
    assert_locations("00120", "node0*2,node1\nnode2,node0\n", "openmpi", 0, "");
    assert_locations("refused", "node0\nnode1\n", "mpich", 3,
                     "placement: {hostfile: hosts, launcher: slurm}");
}

FC_TEST(a_listed_host_that_gets_no_rank_is_named)
{
    fc_test_write("hosts", "node0\nnode1\n");
#define ON_HOSTS "fabricast run --platform edr-64 --collective barrier --placement hosts "
    g_auto(fc_outcome) filled = fc_test_shell(ON_HOSTS "--ranks 2");
    assert_contains(filled.err, "the host node1 of hosts stays unused");
    g_auto(fc_outcome) dealt = fc_test_shell(ON_HOSTS "--ranks 2 --library mpich");
    g_assert_cmpstr(dealt.err, ==, "");
    g_auto(fc_outcome) swept = fc_test_shell(ON_HOSTS "--ranks 2..8");
    g_assert_cmpstr(swept.err, ==, "");
}

FC_TEST(a_random_placement_follows_the_seed)
{
#define SCATTERED                                                                                  \
    PLAIN_WITH("", "", "topology: {kind: fat-tree, leaf_size: 8, oversubscription: 2}")            \
    ", placement: random, seed: %d" RING
    g_autoptr(json_t) first = fc_test_simulate(SCATTERED, 1);
    g_autoptr(json_t) again = fc_test_simulate(SCATTERED, 1);
    g_autoptr(json_t) other = fc_test_simulate(SCATTERED, 2);
    g_assert_true(json_equal(first, again));
    g_assert_cmpfloat(fc_test_number(first, "congestion"), !=, fc_test_number(other, "congestion"));
    g_assert_cmpfloat(fc_test_number(first, "time_s"), >, 1.5 * 63 * 1010e-6);
}

#define FAULTY(faults, routing)                                                                    \
    "platform: {nodes: {count: 4}, faults: [" faults                                               \
    "], network: {link: {bandwidth: 1GB/s, latency: 10us}, "                                       \
    "topology: {kind: fat-tree, leaf_size: 2}, routing: " routing "}}, ranks: 4" PAIRS

FC_TEST(routes_avoid_what_has_failed_and_feel_what_is_slow)
{
    assert_exact(one_way_us(fc_test_time_us(FAULTY("", "static"))), 1010);
    assert_exact(one_way_us(fc_test_time_us(FAULTY("{switch: spine0, failed: true}", "static"))),
                 2010);
    assert_exact(
        one_way_us(fc_test_time_us(FAULTY("{link: [leaf1, spine1], failed: true}", "ecmp"))), 2010);
    assert_exact(
        one_way_us(fc_test_time_us(FAULTY("{link: [leaf0, spine0], speed: 25%%}", "static"))),
        4010);
    assert_exact(
        one_way_us(fc_test_time_us(FAULTY("{link: [leaf0, spine0], speed: 25%%}", "adaptive"))),
        1610);
    assert_exact(
        one_way_us(fc_test_time_us(FAULTY("{link: [node0, leaf0], speed: 0.1}", "static"))), 10010);
}

FC_TEST(a_partition_ends_with_status_3_and_is_named)
{
    for (int loggp = 0; loggp < 2; loggp++)
        fc_test_refused(3,
                        "no route leads from rank 3 (node3, on leaf0) to rank 4 (node4, on leaf1)",
                        "run --platform teaching --collective allgather --algorithm ring --size 8 "
                        "--link-model %s "
                        "--set 'faults=[{link: [leaf0, spine0], failed: true}, {link: [leaf0, "
                        "spine1], failed: true}]'",
                        loggp ? "loggp" : "flow");
}

FC_TEST(a_slow_rank_computes_longer_and_a_late_one_starts_later)
{
    const char *goal = "num_ranks 2;rank 0 {;calc 1000;};rank 1 {;calc 1000;}";
    const char *platform =
        "platform: {extends: ideal, faults: [{rank: 1, slowdown: 3, delay: 10us}]}";
    assert_exact(fc_test_replay_us(platform, goal, 0), 1);
    assert_exact(fc_test_replay_us(platform, goal, 1), 13);
}

FC_TEST(noise_has_its_stated_mean_and_repeat_gives_the_median_and_range)
{
    GString *goal = g_string_new("num_ranks 1;rank 0 {");
    for (int i = 0; i < 5000; i++)
        g_string_append(goal, ";calc 10000");
    g_autofree char *text = g_string_free(g_string_append(goal, ";}"), FALSE);
    assert_near(fc_test_replay_us("platform: {extends: ideal, noise: {compute: 20%, interruptions: "
                                  "{every: 20us, duration: 4us}}}",
                                  text, 0),
                50000 * 1.2, 0.02);

#define NOISY "run --platform ideal --set noise.latency=50%% --collective barrier --ranks 8 "
    g_autoptr(json_t) each = fc_test_json(NOISY "--vary seed=1,2,3");
    g_autoptr(json_t) summary = fc_test_json(NOISY "--repeat 3");
    double a = fc_test_number(each, "results.0.time_s"),
           b = fc_test_number(each, "results.1.time_s"),
           c = fc_test_number(each, "results.2.time_s");
    double least = fmin(a, fmin(b, c)), most = fmax(a, fmax(b, c));
    g_assert_cmpfloat(least, <, most);
    assert_exact(fc_test_number(summary, "results.0.time_min_s"), least);
    assert_exact(fc_test_number(summary, "results.0.time_max_s"), most);
    assert_exact(fc_test_number(summary, "results.0.time_s"), a + b + c - least - most);
}
