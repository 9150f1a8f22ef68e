/* The fast solver against SimGrid's, and each shortcut against the run without it. */
#include "tests/random_fabric.h"
#include "tests/support.h"

static const double USUAL_TOLERANCE = 0.005;

static void compare_solvers(const char *scenario)
{
    g_autoptr(json_t) own = fc_test_simulate("%s, solver: incremental, tolerance: 0", scenario);
    g_autoptr(json_t) reference = fc_test_simulate("%s, solver: simgrid", scenario);
    fc_test_near(scenario, fc_test_number(own, "time_s"), fc_test_number(reference, "time_s"),
                 1e-6);
    size_t rank = 0;
    json_t *time = NULL;
    json_array_foreach(json_object_get(reference, "rank_time_s"), rank, time) fc_test_near(
        scenario, json_number_value(json_array_get(json_object_get(own, "rank_time_s"), rank)),
        json_number_value(time), 1e-6);
}

FC_TEST(the_solvers_agree_on_random_traffic)
{
    for (int trial = 0; trial < FC_RANDOM_FABRIC_KINDS * 3 * 10; trial++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(1000 + trial);
        g_autofree char *yaml = fc_random_fabric(random, trial % FC_RANDOM_FABRIC_KINDS, trial % 3);
        fc_random_traffic(random, 12, 120);
        g_autofree char *scenario =
            g_strdup_printf("platform: %s, workload: {kind: replay, trace: random.goal}", yaml);
        compare_solvers(scenario);
    }
}

FC_TEST(the_solvers_agree_on_collectives)
{
    static const char *const calls[] = {
        "alltoall, algorithm: linear", "alltoall, algorithm: pairwise",
        "allreduce, algorithm: rabenseifner", "gather, algorithm: linear"};
    for (int trial = 0; trial < FC_RANDOM_FABRIC_KINDS * 3 * 4; trial++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(2000 + trial);
        g_autofree char *yaml = fc_random_fabric(random, trial % FC_RANDOM_FABRIC_KINDS, trial % 3);
        g_autofree char *scenario = g_strdup_printf(
            "platform: %s, ranks: 12, placement: random, workload: {size: 300kB, collective: %s}",
            yaml, calls[trial % 4]);
        compare_solvers(scenario);
    }
}

/* Returns the share of the messages that the usual tolerance left out. */
static double compare_with_exact(const char *scenario)
{
    g_autoptr(json_t) fast = fc_test_simulate("%s", scenario);
    g_autoptr(json_t) exact = fc_test_simulate("%s, tolerance: 0", scenario);
    fc_test_near(scenario, fc_test_number(fast, "time_s"), fc_test_number(exact, "time_s"),
                 USUAL_TOLERANCE);
    fc_test_near(scenario, fc_test_number(fast, "messages"), fc_test_number(exact, "messages"), 0);
    fc_test_near(scenario, fc_test_number(fast, "network_bytes"),
                 fc_test_number(exact, "network_bytes"), 1e-4);
    fc_test_near(scenario, fc_test_number(exact, "skipped_messages"), 0, 0);
    return fc_test_number(fast, "skipped_messages") / fc_test_number(fast, "messages");
}

FC_TEST(long_pipelines_on_random_fabrics_keep_within_the_tolerance)
{
    int skipping = 0;
    for (int trial = 0; trial < FC_RANDOM_FABRIC_KINDS * 3; trial++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(3000 + trial);
        g_autofree char *yaml = fc_random_fabric(random, trial % FC_RANDOM_FABRIC_KINDS, trial % 3);
        g_autofree char *scenario =
            g_strdup_printf("platform: %s, ranks: 12, placement: random, workload: {collective: "
                            "bcast, algorithm: %s, segment: 8KiB, size: 200MB}",
                            yaml, trial % 2 ? "pipeline" : "binary-tree");
        skipping += compare_with_exact(scenario) > 0.5;
    }
    g_assert_cmpint(skipping, >, FC_RANDOM_FABRIC_KINDS);
}

#define FAT_TREE(nodes, oversubscription, routing)                                                 \
    "ranks: " #nodes ", platform: {nodes: {count: " #nodes                                         \
    "}, network: {link: {bandwidth: 400Gb/s, latency: 1us}, routing: " #routing                    \
    ", topology: {kind: fat-tree, leaf_size: 32, oversubscription: " #oversubscription "}}}"

FC_TEST(a_long_ring_is_mostly_skipped)
{
    g_assert_cmpfloat(
        compare_with_exact(FAT_TREE(
            512, 2, static) ", workload: {collective: allreduce, algorithm: ring, size: 1MiB}"),
        >, 0.8);
}

/* The first rank floods the second, and so slows the whole chain, but only until it has sent all.
 * Among so many ranks its own short period hardly moves the mean. */
FC_TEST(a_pipeline_is_not_skipped_while_an_eager_sender_runs_ahead)
{
    const char *run = "platform: {extends: torus-512, network: {flow_control: fair}}, ranks: 192, "
                      "node_count: 192, workload: {collective: reduce, algorithm: pipeline, "
                      "segment: 2KiB, size: 5300KiB}";
    fc_test_near(run, fc_test_time_us("tolerance: 2%%, %s", run),
                 fc_test_time_us("tolerance: 0, %s", run), 0.02);
}

/* For its first hundred segments this tree keeps a nearly steady pace, and then a faster one. */
FC_TEST(a_tree_is_not_skipped_while_its_ranks_drift)
{
    const char *run =
        "platform: {nodes: {count: 128, ranks_per_node: 4, nics: 2, device: cpu, internal: shm}, "
        "network: {link: {preset: hdr, gap: 2us}, routing: adaptive, topology: {kind: fat-tree, "
        "leaf_size: 8, oversubscription: 2, rails: true}}, library: mpich-4.1, "
        "faults: [{link: [leaf1, spine0], speed: 80%}]}, seed: 753, placement: random, "
        "workload: {collective: bcast, algorithm: binary-tree, segment: 32KiB, size: 32MiB}";
    fc_test_near(run, fc_test_time_us("%s", run), fc_test_time_us("tolerance: 0, %s", run), 0.005);
}

/* The leaves run ahead to the end. A tolerance that small allows only folding, which is exact. */
FC_TEST(a_deep_tree_is_skipped_at_the_pace_of_its_nics)
{
    const char *run = "platform: {extends: h100-ndr, nodes: {count: 320}}, "
                      "workload: {collective: allreduce, size: 1GiB}";
    g_autoptr(json_t) quick = fc_test_simulate("%s", run),
                      folded = fc_test_simulate("tolerance: 1e-9, %s", run);
    double messages = fc_test_number(folded, "messages");
    fc_test_near(run, fc_test_number(quick, "time_s"), fc_test_number(folded, "time_s"), 0.005);
    assert_exact(fc_test_number(quick, "messages"), messages);
    g_assert_cmpfloat(messages - fc_test_number(quick, "skipped_messages"), <,
                      0.8 * (messages - fc_test_number(folded, "skipped_messages")));
}

FC_TEST(noise_turns_the_skipping_off)
{
    g_autoptr(json_t) result = fc_test_simulate(
        FAT_TREE(512, 2, static) ", vary: {noise.latency: [5%%]}, workload: {collective: "
                                 "allgather, algorithm: ring, size: 1KiB}");
    assert_exact(fc_test_number(result, "skipped_messages"), 0);
}

FC_TEST(updates_that_are_put_off_keep_within_the_tolerance)
{
    compare_with_exact(FAT_TREE(
        128, 2,
        ecmp) ", workload: {collective: alltoallv, algorithm: linear, skew: 0.5, size: 100kB}");
}

FC_TEST(folded_channels_take_the_time_of_all)
{
    static const char *const calls[] = {"allreduce, algorithm: ring", "allreduce, algorithm: tree",
                                        "allreduce, algorithm: nvls-tree",
                                        "allgather, algorithm: ring"};
    static const char *const topologies[] = {"switch", "fat-tree, leaf_size: 2, rails: true"};
    for (size_t i = 0; i < G_N_ELEMENTS(calls) * G_N_ELEMENTS(topologies); i++) {
        g_autofree char *scenario =
            g_strdup_printf("platform: h100-ndr, ranks: 32, vary: {network.topology: [{kind: "
                            "%s}]}, workload: {total_size: 1GiB, collective: %s}",
                            topologies[i % 2], calls[i / 2]);
        g_assert_cmpfloat(compare_with_exact(scenario), >=, 7 / 8.0);
    }
}

/* LL128's channels fill NVLink together, so the least difference between them would grow. */
FC_TEST(folding_is_exact_where_the_nics_do_not_set_the_pace)
{
    static const char *const sizes[] = {"32MiB", "7777777"};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autofree char *scenario =
            g_strdup_printf("platform: a100-hdr, ranks: 32, workload: {collective: allreduce, "
                            "algorithm: ring, protocol: ll128, size: %s}",
                            sizes[i]);
        g_autoptr(json_t) folded = fc_test_simulate("%s", scenario);
        assert_exact(1e6 * fc_test_number(folded, "time_s"),
                     fc_test_time_us("tolerance: 0, %s", scenario));
        g_assert_cmpfloat(fc_test_number(folded, "skipped_messages"), >, 0);
    }
}

FC_TEST(the_second_tree_is_folded_only_where_it_mirrors_the_first)
{
    static const struct {
        int nodes;
        double left_out;
    } cases[] = {{4, 15 / 16.0}, {5, 7 / 8.0}, {6, 7 / 8.0}}; /* six fill one leaf and a half */
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *scenario = g_strdup_printf(
            "platform: h100-ndr, ranks: %d, vary: {network.topology.leaf_size: [4]}, workload: "
            "{collective: allreduce, algorithm: nvls-tree, size: 128MiB}",
            8 * cases[i].nodes);
        assert_exact(compare_with_exact(scenario), cases[i].left_out);
    }
}

/* Sixteen channels on eight NICs are eight pairs of twins. ECMP gives each its own routes. */
FC_TEST(a_fault_leaves_only_twins_to_fold_and_a_collision_nothing)
{
    static const char *const settings[] = {
        "faults: [[{link: [node1, leaf3], speed: 50%}]]",
        "network.routing: [ecmp], network.topology: [{kind: fat-tree, leaf_size: 8}]"};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autofree char *scenario =
            g_strdup_printf("platform: h100-ndr, ranks: 32, vary: {%s}, workload: {size: 1GiB, "
                            "collective: allreduce, algorithm: ring}",
                            settings[i]);
        assert_exact(compare_with_exact(scenario), i == 0 ? 0.5 : 0);
    }
}

/* At 2:1 a leaf's 32 NICs send 992 blocks each through 16 uplinks; at 1:1 each NIC's 1,023 bind. */
FC_TEST(a_million_flows_at_once_take_the_time_of_the_busiest_link)
{
    const double block_us = 1e6 / 50e9 * 1e6;
    assert_near(
        fc_test_time_us(FAT_TREE(
            1024, 2, adaptive) ", workload: {collective: alltoall, algorithm: linear, size: 1MB}"),
        2 * 992 * block_us, 1e-4);
    assert_near(
        fc_test_time_us(FAT_TREE(
            1024, 1, adaptive) ", workload: {collective: alltoall, algorithm: linear, size: 1MB}"),
        1023 * block_us, 1e-4);
}

FC_TEST(a_tree_whose_root_runs_ahead_delivers_every_segment)
{
    g_auto(fc_outcome) outcome =
        fc_test_shell("fabricast run --platform ideal --collective bcast --algorithm "
                      "knomial,binomial --ranks 8 --segment 1KiB --size 64MiB --format json");
    g_autoptr(json_t) document = json_loads(outcome.out, 0, NULL);
    g_assert_cmpstr(outcome.err, ==, "");
    assert_near(fc_test_number(document, "results.0.messages"), 7 * 65536, 0);
    assert_near(fc_test_number(document, "results.1.messages"), 7 * 65536, 0);
}

/* Of eight replicas of two stages, a slow rank sets one apart. Between the stages, 8 ranks pass
 * each of two micro-batches forward and back, so the simulated messages tell how many replicas ran.
 */
FC_TEST(one_replica_is_simulated_for_all_that_are_alike)
{
    static const char *const faults[] = {"[]", "[{rank: 20, slowdown: 1.2}]"};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autofree char *scenario =
            g_strdup_printf("platform: {extends: h100-ndr, faults: %s}, ranks: 128, workload: "
                            "{kind: training, model: "
                            "{preset: llama3-8b, layers: 4}, tensor_parallel: 8, "
                            "pipeline_parallel: 2, batch: 2, overlap: false, "
                            "sequence_parallel: true}",
                            faults[i]);
        g_autoptr(json_t) quick = fc_test_simulate("%s", scenario),
                          exact = fc_test_simulate("tolerance: 0, %s", scenario);
        assert_near(fc_test_number(quick, "time_s"), fc_test_number(exact, "time_s"), 0.005);
        assert_exact(fc_test_number(quick, "messages"), fc_test_number(exact, "messages"));
        assert_exact(fc_test_number(quick, "messages") - fc_test_number(quick, "skipped_messages"),
                     (double)(1 + i) * 8 * 2 * 2);
    }
}
