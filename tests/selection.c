/* What MPI libraries' rules choose, on both sides of their thresholds. */
#include "tests/choices.h"

FC_TEST(mpi_libraries_switch_at_their_size_thresholds)
{
    static const struct {
        const char *library, *collective;
        int ranks, first_above;
        const char *below, *above;
    } cases[] = {
        {"openmpi-4.1", "allreduce", 8, 8192, "recursive-doubling", "rabenseifner"},
        {"openmpi-4.1", "allreduce", 128, 131072, "reduce-bcast", "recursive-doubling"},
        {"openmpi-4.1", "bcast", 16, 4096, "knomial", "binomial"},
        {"openmpi-4.1", "bcast", 16, 1048576, "binomial", "scatter-allgather"},
        {"openmpi-4.1", "alltoall", 64, 1024, "bruck", "linear"},
        {"openmpi-4.1", "alltoall", 64, 262144, "linear", "pairwise"},
        {"openmpi-4.1", "allgather", 64, 512, "recursive-doubling", "neighbor"},
        {"openmpi-4.1", "allgather", 64, 65536, "neighbor", "ring"},
        {"openmpi-4.1", "reduce", 8, 8192, "binary", "binomial"},
        {"openmpi-4.1", "reduce-scatter", 8, 32768, "recursive-halving", "ring"},
        {"openmpi-4.1", "gather", 4, 262144, "basic-linear", "linear-sync"},
        {"openmpi-4.1", "scatter", 64, 512, "binomial", "linear"},
        {"openmpi-4.0", "allreduce", 8, 10000, "recursive-doubling", "ring"},
        {"openmpi-4.0.5", "allreduce", 8, 8388612, "ring", "segmented-ring"},
        {"openmpi-4.0", "bcast", 32, 2048, "binomial", "split-binary-tree"},
        {"openmpi-4.0", "bcast", 32, 370728, "split-binary-tree", "pipeline"},
        {"openmpi-4.0", "alltoall", 16, 200, "bruck", "linear"},
        {"openmpi-4.0", "alltoall", 16, 3000, "linear", "pairwise"},
        {"openmpi-4.0", "allgather", 10, 5000, "bruck", "neighbor"},
        {"mpich-4.1", "allreduce", 2, 12, "recursive-doubling", "rabenseifner"},
        {"mpich-4.1", "allreduce", 20, 64, "recursive-doubling", "rabenseifner"},
        {"mpich-4.1", "bcast", 8, 12292, "binomial", "scatter-allgather"},
        {"mpich-4.1", "bcast", 8, 524292, "scatter-allgather", "scatter-allgather-ring"},
        {"mpich-4.1", "reduce", 8, 2052, "binomial", "rabenseifner"},
        {"mpich-4.1", "allgather", 8, 65536, "recursive-doubling", "ring"},
        {"mpich-4.1", "allgather", 10, 8192, "bruck", "ring"},
        {"mpich-4.1", "alltoall", 8, 260, "bruck", "scattered"},
        {"mpich-4.1", "alltoall", 8, 32772, "scattered", "pairwise"},
        {"mpich-4.1", "reduce-scatter", 8, 65536, "recursive-halving", "pairwise"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        fc_test_expect_choice("ideal", cases[i].library, cases[i].collective, cases[i].ranks,
                              cases[i].first_above - 4, "algorithm", cases[i].below);
        fc_test_expect_choice("ideal", cases[i].library, cases[i].collective, cases[i].ranks,
                              cases[i].first_above, "algorithm", cases[i].above);
    }
}

FC_TEST(mpi_libraries_switch_at_their_rank_thresholds)
{
    fc_test_expect_choice("ideal", "openmpi-4.1", "barrier", 63, 0, "algorithm",
                          "recursive-doubling");
    fc_test_expect_choice("ideal", "openmpi-4.1", "barrier", 64, 0, "algorithm", "dissemination");
    fc_test_expect_choice("ideal", "openmpi-4.0", "alltoall", 12, 8, "algorithm", "linear");
    fc_test_expect_choice("ideal", "openmpi-4.0", "alltoall", 13, 8, "algorithm", "bruck");
    fc_test_expect_choice("edr-64", "mpich-4.1", "allreduce", 4, 4096, "algorithm", "rabenseifner");
    fc_test_expect_choice("edr-64", "mpich-4.1", "allreduce", 5, 4096, "algorithm", "leaders");
}

FC_TEST(fallbacks_apply_under_a_library_and_are_named)
{
    g_autoptr(json_t) chosen =
        fc_test_describe("ideal", "openmpi-4.1", 32, "collective: allreduce, size: 8");
    g_assert_cmpstr(fc_json_get_text(chosen, "algorithm"), ==, "recursive-doubling");
    assert_contains(fc_json_get_text(chosen, "fallback"), "segmented-ring falls back to ring");
    assert_contains(fc_json_get_text(chosen, "fallback"), "ring falls back to recursive-doubling");
    g_autoptr(json_t) named =
        fc_test_describe("ideal", "none", 32, "collective: allreduce, algorithm: 4, size: 8");
    g_assert_cmpstr(fc_json_get_text(named, "algorithm"), ==, "ring");
    fc_test_refused(2, "needs 'P % 2 == 0",
                    "run --platform ideal --collective allgather --algorithm neighbor --ranks 5");
}

FC_TEST(a_rules_file_overrides_the_fixed_rules_however_it_was_saved)
{
    fc_test_write(
        "rules.txt",
        "\xef\xbb\xbf# mine\r\n1\r\n2 2\r\n8 2\r\n0 0 0 0\r\n0x100 5 0 010\r\n\r\n16 1\r\n0 1 0 0");
    fc_test_expect_choice("ideal", "rules.txt", "allreduce", 4, 252, "algorithm",
                          "recursive-doubling");
    fc_test_expect_choice("ideal", "rules.txt", "allreduce", 4, 256, "algorithm", "segmented-ring");
    fc_test_expect_choice("ideal", "rules.txt", "allreduce", 15, 256, "algorithm",
                          "segmented-ring");
    fc_test_expect_choice("ideal", "rules.txt", "allreduce", 16, 256, "algorithm", "linear");
    fc_test_write("rules.txt", "1\n2 1\n8 1\n16 4 0 0\n");
    fc_test_refused(2, "rules.txt:4:1: a list's message sizes must start at 0",
                    "run --platform ideal --library rules.txt --collective barrier");
    fc_test_write("rules.txt", "1\n2 1\n8 2\n0 4 0 0\n");
    fc_test_refused(2, "the file ends where a message size should be",
                    "run --platform ideal --library rules.txt --collective barrier");
}

#define TWO_LIBRARIES                                                                              \
    "platform: {nodes: {count: 2}, network: {link: {bandwidth: 1GB/s, latency: 10us}}, library: "  \
    "nccl-2.8, libraries: {mpich-4.1: {network: {link: {latency: 30us}}}}}, workload: "            \
    "{collective: barrier}"

FC_TEST(a_library_brings_its_own_parameters_and_settings_count_over_them)
{
    assert_exact(fc_test_time_us(TWO_LIBRARIES), 10);
    assert_exact(fc_test_time_us(TWO_LIBRARIES ", library: mpi"), 30);
    assert_exact(fc_test_time_us(TWO_LIBRARIES ", buffers: host"), 30);
    assert_exact(fc_test_time_us(TWO_LIBRARIES ", library: openmpi"), 10);
    assert_exact(
        fc_test_time_us(TWO_LIBRARIES ", library: mpich, vary: {network.link.latency: [7us]}"), 7);
}

FC_TEST(a_call_of_mpi_that_runs_with_nccls_settings_draws_a_warning)
{
    static const struct {
        const char *flags;
        bool warns;
    } cases[] = {{"--collective barrier", true},
                 {"--collective allreduce --size 8 --algorithm rabenseifner", true},
                 {"--model lenet --batch 8 --set exchange=cntk", true},
                 {"--model lenet --batch 8 --set exchange=cntk --library mpi", false},
                 {"--model lenet --batch 8", false},
                 {"--collective allreduce --size 8", false}};
    fc_test_write("two.yaml", "{extends: h100-ndr, libraries: {mpi: {buffers: host}}}");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(fc_outcome) run =
            fc_test_shell("fabricast run --platform two.yaml --ranks 16 %s", cases[i].flags);
        g_assert_cmpint(run.status, ==, 0);
        g_assert_cmpint(strstr(run.err, "give --library mpi") != NULL, ==, cases[i].warns);
    }
}

FC_TEST(a_library_given_as_a_mapping_keeps_its_own_rules)
{
    static const char *const libraries[] = {
        "{preset: mpich-4.1, rules: {allreduce: [{use: linear}]}}",
        "{preset: openmpi-4.0, rules_file: linear.conf}"};
    fc_test_write("linear.conf", "1\n2\n1\n2\n1\n0 1 0 0\n");
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++) {
        g_autoptr(json_t) result = fc_test_simulate(
            PLAIN("") ", ranks: 8, library: %s, workload: {collective: allreduce, size: 1MiB}",
            libraries[i]);
        g_assert_cmpstr(fc_json_get_text(result, "algorithm"), ==, "linear");
    }
}
