/* What the libraries' rules choose, on both sides of their thresholds. */
#include "base/yaml.h"
#include "sim/study/study.h"
#include "tests/support.h"

/* The description of a scenario's first point, which is not simulated. */
static json_t *describe(const char *platform, const char *library, int ranks, const char *workload)
{
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autofree char *text =
        g_strdup_printf("{platform: %s, library: %s, ranks: %d, workload: {%s}}", platform, library,
                        ranks, workload);
    g_autoptr(fc_value) tree = fc_yaml_parse(&diagnostics, text, "test");
    g_autoptr(fc_study) study = fc_study_new();
    fc_study_add(&diagnostics, study, tree, NULL, NULL);
    g_assert_no_error(diagnostics.error);
    return json_incref(fc_study_point(study, 0)->result);
}

static void expect(const char *platform, const char *library, const char *collective, int ranks,
                   double bytes, const char *key, const char *wanted)
{
    g_autofree char *workload = g_strdup_printf("collective: %s, size: %.0f", collective, bytes);
    g_autoptr(json_t) result = describe(platform, library, ranks, workload);
    if (g_strcmp0(fc_json_get_text(result, key), wanted) == 0)
        return;
    g_test_message("%s, %s on %d ranks: the %s is %s, not %s", library, workload, ranks, key,
                   fc_json_get_text(result, key), wanted);
    g_test_fail();
}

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
        expect("ideal", cases[i].library, cases[i].collective, cases[i].ranks,
               cases[i].first_above - 4, "algorithm", cases[i].below);
        expect("ideal", cases[i].library, cases[i].collective, cases[i].ranks, cases[i].first_above,
               "algorithm", cases[i].above);
    }
}

FC_TEST(mpi_libraries_switch_at_their_rank_thresholds)
{
    expect("ideal", "openmpi-4.1", "barrier", 63, 0, "algorithm", "recursive-doubling");
    expect("ideal", "openmpi-4.1", "barrier", 64, 0, "algorithm", "dissemination");
    expect("ideal", "openmpi-4.0", "alltoall", 12, 8, "algorithm", "linear");
    expect("ideal", "openmpi-4.0", "alltoall", 13, 8, "algorithm", "bruck");
    expect("edr-64", "mpich-4.1", "allreduce", 4, 4096, "algorithm", "rabenseifner");
    expect("edr-64", "mpich-4.1", "allreduce", 5, 4096, "algorithm", "leaders");
}

FC_TEST(fallbacks_apply_under_a_library_and_are_named)
{
    g_autoptr(json_t) chosen =
        describe("ideal", "openmpi-4.1", 32, "collective: allreduce, size: 8");
    g_assert_cmpstr(fc_json_get_text(chosen, "algorithm"), ==, "recursive-doubling");
    assert_contains(fc_json_get_text(chosen, "fallback"), "segmented-ring falls back to ring");
    assert_contains(fc_json_get_text(chosen, "fallback"), "ring falls back to recursive-doubling");
    g_autoptr(json_t) named =
        describe("ideal", "none", 32, "collective: allreduce, algorithm: 4, size: 8");
    g_assert_cmpstr(fc_json_get_text(named, "algorithm"), ==, "ring");
    fc_test_refused(2, "needs 'P % 2 == 0",
                    "run --platform ideal --collective allgather --algorithm neighbor --ranks 5");
}

FC_TEST(a_rules_file_overrides_the_fixed_rules_however_it_was_saved)
{
    fc_test_write(
        "rules.txt",
        "\xef\xbb\xbf# mine\r\n1\r\n2 2\r\n8 2\r\n0 0 0 0\r\n0x100 5 0 010\r\n\r\n16 1\r\n0 1 0 0");
    expect("ideal", "rules.txt", "allreduce", 4, 252, "algorithm", "recursive-doubling");
    expect("ideal", "rules.txt", "allreduce", 4, 256, "algorithm", "segmented-ring");
    expect("ideal", "rules.txt", "allreduce", 15, 256, "algorithm", "segmented-ring");
    expect("ideal", "rules.txt", "allreduce", 16, 256, "algorithm", "linear");
    fc_test_write("rules.txt", "1\n2 1\n8 1\n16 4 0 0\n");
    fc_test_refused(2, "rules.txt:4:1: a list's message sizes must start at 0",
                    "run --platform ideal --library rules.txt --collective barrier");
    fc_test_write("rules.txt", "1\n2 1\n8 2\n0 4 0 0\n");
    fc_test_refused(2, "the file ends where a message size should be",
                    "run --platform ideal --library rules.txt --collective barrier");
}

/* On 8 A100s the ring's estimates are, in us: LL 6.6 + 14 * 0.6 + n / (87.7 GB/s * 8/14), and LL128
 * 14 + 14 * 1.9 + n / (0.92 * 240 GB/s * 8/14). They cross at 2.128 MB. */
FC_TEST(nccl_switches_protocol_where_its_estimates_cross)
{
    expect("a100-hdr", "nccl-2.23", "allreduce", 8, 2120000, "protocol", "LL");
    expect("a100-hdr", "nccl-2.23", "allreduce", 8, 2136000, "protocol", "LL128");
    expect("a100-hdr", "nccl-2.23", "allreduce", 8, 1e9, "protocol", "Simple");
    expect("a100-hdr", "nccl-2.23", "allreduce", 256, 8, "algorithm", "nccl-tree");
    expect("a100-hdr", "nccl-2.23", "allreduce", 256, 16e9, "algorithm", "nccl-ring");
}

/* With 16 channels, 2.4 takes its ring to move 80 GB/s and its tree 60. On 8 nodes the tree saves
 * 6 * 63 - 15 * 3 - 4 * 7 = 305 us, which is gone at 73.2 MB. */
FC_TEST(nccl_2_4_switches_at_its_tree_threshold)
{
    expect("a100-hdr", "nccl-2.4", "allreduce", 64, 73100000, "algorithm", "nccl-tree");
    expect("a100-hdr", "nccl-2.4", "allreduce", 64, 73300000, "algorithm", "nccl-ring");
    expect("a100-hdr", "nccl-2.4", "allreduce", 64, 131072, "protocol", "LL");
    expect("a100-hdr", "nccl-2.4", "allreduce", 64, 131076, "protocol", "Simple");
}

FC_TEST(each_release_of_nccl_lacks_what_came_later)
{
    expect("h100-ndr", "nccl-2.16", "allreduce", 8, 1e9, "algorithm", "nccl-ring");
    expect("h100-ndr", "nccl-2.17", "allreduce", 8, 1e9, "algorithm", "nccl-nvls");
    expect("h100-ndr", "nccl-2.17", "allreduce", 16, 1e9, "algorithm", "nccl-ring");
    expect("h100-ndr", "nccl-2.19", "allreduce", 16, 1e9, "algorithm", "nccl-nvls-tree");
    expect("ideal", "nccl-2.22", "allgather", 64, 8, "algorithm", "nccl-ring");
    expect("ideal", "nccl-2.23", "allgather", 64, 8, "algorithm", "nccl-pat");
    fc_test_refused(2, "nccl-2.16 does not have nccl-nvls yet",
                    "run --platform h100-ndr --library nccl-2.16 --ranks 8 --collective allreduce "
                    "--algorithm nvls");
    fc_test_refused(2, "older than any release",
                    "run --platform h100-ndr --library nccl-2.3 --collective allreduce");
    g_auto(fc_outcome) later =
        fc_test_shell("fabricast run --platform h100-ndr --library nccl-2.27.3 --ranks 8 "
                      "--collective allreduce --size 8");
    assert_contains(later.err, "those of nccl-2.23 are used");
    for (int minor = 4; minor <= 23; minor++) {
        g_autofree char *library = g_strdup_printf("nccl-2.%d", minor);
        expect("h100-ndr", library, "bcast", 64, 1e9, "library", library);
        expect("h100-ndr", library, "allreduce", 64, 8, "protocol", "LL");
    }
}

FC_TEST(the_channels_follow_from_the_links_and_the_nics)
{
    static const struct {
        const char *platform;
        int ranks, channels;
    } cases[] = {
        {"a100-hdr", 8, 24}, {"a100-hdr", 16, 16}, {"gh200-slingshot", 16, 8}, {"k80-fdr", 8, 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result = describe(cases[i].platform, "nccl", cases[i].ranks,
                                            "collective: allreduce, algorithm: ring, size: 1GiB");
        assert_exact(fc_test_number(result, "channels"), cases[i].channels);
    }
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

FC_TEST(only_a_comparison_can_pin_the_choice_of_nccl)
{
    fc_test_write("pinned.yaml", "{extends: h100-ndr, nccl: {held_choice: {nic_Bps: 1}}}");
    fc_test_refused(2, "unknown key 'held_choice' in nccl",
                    "run --platform pinned.yaml --collective allreduce --size 8");
}
