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
