/* The MPI libraries that choose by nodes, and the names that stand for them. */
#include "tests/support.h"

/* One key of a call's result, on nodes of 16 ranks. */
static void expect(const char *library, int ranks, const char *collective, int bytes,
                   const char *key, const char *wanted)
{
    g_autoptr(json_t) result = fc_test_simulate(
        "platform: {extends: edr-64, nodes: {ranks_per_node: 16}}, library: %s, ranks: %d, "
        "workload: {collective: %s, size: %d}",
        library, ranks, collective, bytes);
    if (g_strcmp0(fc_json_get_text(result, key), wanted) == 0)
        return;
    g_test_message("%s, %s of %d bytes on %d ranks: the %s is %s, not %s", library, collective,
                   bytes, ranks, key, fc_json_get_text(result, key), wanted);
    g_test_fail();
}

FC_TEST(libraries_switch_at_their_thresholds_on_several_full_nodes)
{
    static const struct {
        const char *library, *collective;
        int ranks, first_above;
        const char *below, *above;
    } cases[] = {
        {"mpich", "bcast", 32, 524288, "leaders", "scatter-allgather"},
        {"mpich", "bcast", 48, 12288, "leaders", "binomial"},
        {"mpich", "bcast", 48, 12289, "binomial", "scatter-allgather-ring"},
        {"intelmpi", "allreduce", 128, 2292, "reduce-bcast", "rabenseifner"},
        {"intelmpi", "allreduce", 128, 434466, "rabenseifner", "ring"},
        {"intelmpi", "allreduce", 144, 2190, "reduce-bcast", "rabenseifner"},
        {"mvapich", "allreduce", 32, 16385, "leaders", "rabenseifner"},
        {"cray-mpich", "allreduce", 32, 262145, "leaders", "rabenseifner"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        expect(cases[i].library, cases[i].ranks, cases[i].collective, cases[i].first_above - 1,
               "algorithm", cases[i].below);
        expect(cases[i].library, cases[i].ranks, cases[i].collective, cases[i].first_above,
               "algorithm", cases[i].above);
    }
}

FC_TEST(the_phases_of_a_partly_known_library_follow_its_own_rules)
{
    expect("cray-mpich", 48, "bcast", 1 << 20, "parts",
           "knomial bcast between nodes, knomial bcast in the node");
    expect("mvapich", 64, "allreduce", 2048, "parts",
           "binomial reduce in the node, recursive-doubling allreduce between nodes, binomial "
           "bcast in the node");
}

FC_TEST(what_is_not_known_of_a_library_follows_mpich)
{
    static const char *const libraries[] = {"intelmpi", "cray-mpich", "mvapich"};
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++) {
        expect(libraries[i], 8, "allreduce", 8, "algorithm", "recursive-doubling");
        expect(libraries[i], 8, "allreduce", 64, "algorithm", "rabenseifner");
        expect(libraries[i], 32, "alltoall", 256, "algorithm", "bruck");
    }
}

FC_TEST(a_library_may_be_named_as_its_makers_and_modules_write_it)
{
    static const char *const names[][2] = {
        {"Intel MPI", "intelmpi"},    {"impi/2019.7.217", "intelmpi-2019.7"},
        {"MVAPICH2", "mvapich"},      {"mvapich2-2.3.1", "mvapich-2.3"},
        {"Cray MPICH", "cray-mpich"}, {"cray-mpich/8.1.17", "cray-mpich-8.1"},
        {"mpich", "mpich-4.1"},       {"openmpi", "openmpi-4.1"},
        {"mpi", "openmpi-4.1"}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        expect(names[i][0], 2, "bcast", 8, "library", names[i][1]);
}

FC_TEST(rules_that_include_themselves_or_an_unknown_library_are_refused)
{
#define OWN_RULES "run --platform ideal --library own.yaml --collective barrier"
    fc_test_write("own.yaml", "rules: {barrier: [{rules_of: own.yaml}]}");
    fc_test_refused(2, "leads in a circle", OWN_RULES);
    fc_test_write("own.yaml", "rules: {barrier: [{rules_of: mpish-4.1}]}");
    fc_test_refused(2, "mpish-4.1", OWN_RULES);
    fc_test_write("own.yaml", "rules: {barrier: [{if: P > 2, rules_of: mpich-4.1}]}");
    fc_test_refused(2, "stands alone", OWN_RULES);
}

FC_TEST(han_takes_seven_collectives_on_several_equal_nodes_and_two_on_unequal_ones)
{
    static const struct {
        const char *collective;
        bool on_equal_nodes, on_unequal_nodes;
    } cases[] = {{"allreduce", true, true},  {"barrier", true, true},
                 {"bcast", true, false},     {"reduce", true, false},
                 {"allgather", true, false}, {"gather", true, false},
                 {"scatter", true, false},   {"alltoall", false, false},
                 {"scan", false, false},     {"reduce-scatter", false, false}};
    static const char *const layouts[] = {"ranks: 8", "ranks: 7", "ranks: 4",
                                          "ranks: 4, ranks_per_node: 1"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(layouts); j++) {
#define ON_FOUR_A_NODE "platform: edr-64, library: %s, %s, workload: {collective: %s, size: 4KiB}"
            g_autoptr(json_t) five =
                fc_test_simulate(ON_FOUR_A_NODE, "openmpi-5", layouts[j], cases[i].collective);
            g_autoptr(json_t) four =
                fc_test_simulate(ON_FOUR_A_NODE, "openmpi-4.1", layouts[j], cases[i].collective);
            bool by_han = j == 0 ? cases[i].on_equal_nodes : j == 1 && cases[i].on_unequal_nodes;
            g_assert_cmpstr(fc_json_get_text(five, "algorithm"), ==,
                            by_han ? "han" : fc_json_get_text(four, "algorithm"));
        }
}

/* For 1 MiB on 16 ranks, tuned would scatter and gather. For 64 KiB it takes the binomial tree, and
 * on 2 ranks the binary one. */
FC_TEST(tuned_chooses_the_blocking_phases_of_han_by_their_ranks_and_one_segment)
{
    expect(
        "openmpi-5.0", 32, "bcast", 1 << 20, "parts",
        "binary-tree bcast between nodes, libnbc bcast between nodes, binomial bcast in the node");
}

FC_TEST(a_named_algorithm_and_its_phases_run_without_han)
{
#define NAMED                                                                                      \
    "platform: edr-64, library: %s, ranks: 16, workload: {collective: allreduce, size: 1MiB, "     \
    "algorithm: reduce-bcast}"
    assert_exact(fc_test_time_us(NAMED, "openmpi-5.0"), fc_test_time_us(NAMED, "openmpi-4.1"));
}

/* Nodes of two ranks, on links that take 1 ns for a byte. */
static json_t *run_han(int nodes, const char *latency, const char *call)
{
    return fc_test_simulate(
        "platform: {nodes: {count: 8, ranks_per_node: 2, internal: {bandwidth: 1GB/s, latency: "
        "0us, "
        "eager_limit: 0}}, network: {link: {bandwidth: 1GB/s, latency: %s, eager_limit: 0}}}, "
        "library: openmpi-5.0, ranks: %d, workload: {%s}",
        latency, 2 * nodes, call);
}

/* A segment takes 65.536 us on either link. Ten of them pass two phases in 11 rounds, and four in
 * 13, since the reduce and the broadcast use each link in opposite directions. In the node those
 * two block, so the 7 rounds that have both take twice as long. */
FC_TEST(the_phases_of_han_overlap_on_different_segments)
{
    g_autoptr(json_t) bcast = run_han(2, "0us", "collective: bcast, size: 640KiB");
    assert_exact(fc_test_number(bcast, "time_s"), 11 * 65.536e-6);
    assert_exact(fc_test_number(bcast, "segment_bytes"), 65536);
    g_autoptr(json_t) reduce = run_han(2, "0us", "collective: reduce, size: 80KiB, segment: 8KiB");
    assert_exact(fc_test_number(reduce, "time_s"), 11 * 8.192e-6);
    g_autoptr(json_t) allreduce =
        run_han(2, "0us", "collective: allreduce, size: 80KiB, segment: 8KiB");
    assert_exact(fc_test_number(allreduce, "time_s"), (13 + 7) * 8.192e-6);
}

/* Each call has one segment, and one message in each node for each phase there. */
FC_TEST(libnbc_chooses_by_the_number_of_nodes_and_of_elements)
{
    static const struct {
        const char *call;
        int nodes, messages;
    } cases[] = {
        {"collective: reduce, size: 65532", 2, 2 + 1},
        {"collective: reduce, size: 64KiB", 2, 2 + 8},  /* a chain, in pieces of 8 KiB */
        {"collective: reduce, size: 12", 4, 4 + 3},     /* a binomial tree */
        {"collective: reduce, size: 16", 4, 4 + 8 + 3}, /* two halvings and a gather */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result = run_han(cases[i].nodes, "0us", cases[i].call);
        assert_exact(fc_test_number(result, "messages"), cases[i].messages);
    }
    /* One element goes up a binomial tree. It comes down in one hop to 4 nodes, and in 3 to 8. */
    g_autoptr(json_t) four = run_han(4, "1ms", "collective: allreduce, size: 4");
    assert_near(fc_test_number(four, "time_s"), (2 + 1) * 1e-3, 1e-3);
    g_autoptr(json_t) eight = run_han(8, "1ms", "collective: allreduce, size: 4");
    assert_near(fc_test_number(eight, "time_s"), (3 + 3) * 1e-3, 1e-3);
}
