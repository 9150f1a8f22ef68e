/* What NCCL chooses: its algorithm, protocol and channels. */
#include "base/yaml.h"
#include "models/platform/nccl_constants.h"
#include "sim/study/study.h"
#include "tests/choices.h"

/* On 8 A100s the ring's estimates are, in us: LL 6.6 + 14 * 0.6 + n / (87.7 GB/s * 8/14), and LL128
 * 14 + 14 * 1.9 + n / (0.92 * 240 GB/s * 8/14). They cross at 2.128 MB. */
FC_TEST(nccl_switches_protocol_where_its_estimates_cross)
{
    fc_test_expect_choice("a100-hdr", "nccl-2.23", "allreduce", 8, 2120000, "protocol", "LL");
    fc_test_expect_choice("a100-hdr", "nccl-2.23", "allreduce", 8, 2136000, "protocol", "LL128");
    fc_test_expect_choice("a100-hdr", "nccl-2.23", "allreduce", 8, 1e9, "protocol", "Simple");
    fc_test_expect_choice("a100-hdr", "nccl-2.23", "allreduce", 256, 8, "algorithm", "nccl-tree");
    fc_test_expect_choice("a100-hdr", "nccl-2.23", "allreduce", 256, 16e9, "algorithm",
                          "nccl-ring");
}

/* With 16 channels, 2.4 takes its ring to move 80 GB/s and its tree 60. On 8 nodes the tree saves
 * 6 * 63 - 15 * 3 - 4 * 7 = 305 us, which is gone at 73.2 MB. */
FC_TEST(nccl_2_4_switches_at_its_tree_threshold)
{
    fc_test_expect_choice("a100-hdr", "nccl-2.4", "allreduce", 64, 73100000, "algorithm",
                          "nccl-tree");
    fc_test_expect_choice("a100-hdr", "nccl-2.4", "allreduce", 64, 73300000, "algorithm",
                          "nccl-ring");
    fc_test_expect_choice("a100-hdr", "nccl-2.4", "allreduce", 64, 131072, "protocol", "LL");
    fc_test_expect_choice("a100-hdr", "nccl-2.4", "allreduce", 64, 131076, "protocol", "Simple");
}

FC_TEST(each_release_of_nccl_lacks_what_came_later)
{
    fc_test_expect_choice("h100-ndr", "nccl-2.16", "allreduce", 8, 1e9, "algorithm", "nccl-ring");
    fc_test_expect_choice("h100-ndr", "nccl-2.17", "allreduce", 8, 1e9, "algorithm", "nccl-nvls");
    fc_test_expect_choice("h100-ndr", "nccl-2.17", "allreduce", 16, 1e9, "algorithm", "nccl-ring");
    fc_test_expect_choice("h100-ndr", "nccl-2.19", "allreduce", 16, 1e9, "algorithm",
                          "nccl-nvls-tree");
    fc_test_expect_choice("ideal", "nccl-2.22", "allgather", 64, 8, "algorithm", "nccl-ring");
    fc_test_expect_choice("ideal", "nccl-2.23", "allgather", 64, 8, "algorithm", "nccl-pat");
    fc_test_refused(2, "nccl-2.16 does not have nccl-nvls yet",
                    "run --platform h100-ndr --library nccl-2.16 --ranks 8 --collective allreduce "
                    "--algorithm nvls");
    fc_test_refused(2, "older than any release",
                    "run --platform h100-ndr --library nccl-2.3 --collective allreduce");
    g_auto(fc_outcome) later =
        fc_test_shell("fabricast run --platform h100-ndr --library nccl-2.35.3 --ranks 8 "
                      "--collective allreduce --size 8");
    assert_contains(later.err, "those of nccl-2.30 are used");
    for (int minor = 4; minor <= 30; minor++) {
        g_autofree char *library = g_strdup_printf("nccl-2.%d", minor);
        fc_test_expect_choice("h100-ndr", library, "bcast", 64, 1e9, "library", library);
        fc_test_expect_choice("h100-ndr", library, "allreduce", 64, 8, "protocol", "LL");
    }
}

FC_TEST(the_channels_follow_from_the_links_and_the_nics)
{
    static const struct {
        const char *platform;
        int ranks, channels;
    } cases[] = {
        {"a100-hdr", 8, 24}, {"a100-hdr", 16, 16}, {"gh200-slingshot", 16, 24}, {"k80-fdr", 8, 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result =
            fc_test_describe(cases[i].platform, "nccl", cases[i].ranks,
                             "collective: allreduce, algorithm: ring, size: 1GiB");
        assert_exact(fc_test_number(result, "channels"), cases[i].channels);
    }
}

FC_TEST(only_a_comparison_can_pin_the_choice_of_nccl)
{
    fc_test_write("pinned.yaml", "{extends: h100-ndr, nccl: {held_choice: {nic_Bps: 1}}}");
    fc_test_refused(2, "unknown key 'held_choice' in nccl",
                    "run --platform pinned.yaml --collective allreduce --size 8");
}

#define LONE_H100 "{extends: h100-ndr, nodes: {ranks_per_node: 1, nics: 1}}"
#define ALPS "{extends: gh200-slingshot, nodes: {count: 64}, network: {topology: switch}}"

/* "tree/LL 256K tree/LL128": the choice at 1 KiB, and each power of two at which it changes. */
static char *list_switches(const char *platform, const char *library, int ranks,
                           const char *collective)
{
    GString *text = g_string_new(NULL);
    g_autofree char *last = NULL;
    for (int power = 10; power <= 33; power++) {
        g_autofree char *workload =
            g_strdup_printf("collective: %s, size: %.0f", collective, ldexp(1, power));
        g_autoptr(json_t) result = fc_test_describe(platform, library, ranks, workload);
        char *choice =
            g_strdup_printf("%s/%s", fc_json_get_text(result, "algorithm") + strlen("nccl-"),
                            fc_json_get_text(result, "protocol"));
        if (last && !g_str_equal(last, choice))
            g_string_append_printf(text, " %d%c ", 1 << power % 10, " KMG"[power / 10]);
        if (g_strcmp0(last, choice) != 0)
            g_string_append(text, choice);
        g_free(last);
        last = choice;
    }
    return g_string_free(text, FALSE);
}

/* The expected switches were computed by NCCL's own search and cost model, without GPUs. */
FC_TEST(nccl_switches_where_its_own_source_does)
{
    static const struct {
        const char *platform, *library;
        int ranks;
        const char *collective, *switches;
    } cases[] = {
        {"h100-ndr", "nccl-2.23", 16, "allreduce", "tree/LL 256K tree/LL128 512K nvls-tree/Simple"},
        {"h100-ndr", "nccl-2.23", 128, "allreduce",
         "tree/LL 256K tree/LL128 8M nvls-tree/Simple 2G ring/Simple"},
        {"h100-ndr", "nccl-2.23", 1024, "allreduce",
         "tree/LL 256K tree/LL128 16M nvls-tree/Simple"},
        {LONE_H100, "nccl-2.23", 16, "allreduce",
         "tree/LL 128K tree/LL128 16M ring/LL128 128M ring/Simple"},
        {LONE_H100, "nccl-2.23", 4, "bcast", "ring/LL 512K ring/LL128 4M ring/Simple"},
        {LONE_H100, "nccl-2.23", 128, "bcast", "ring/LL 512K ring/LL128 4M ring/Simple"},
        {"h100-ndr", "nccl-2.30", 16, "allreduce", " 2M nvls-tree/Simple"},
        {"h100-ndr", "nccl-2.30", 128, "allreduce", " 16M nvls-tree/Simple"},
        {"h100-ndr", "nccl-2.30", 1024, "allreduce", " 32M nvls-tree/Simple"},
        {ALPS, "nccl-2.23", 8, "allreduce", "tree/LL 64K ring/LL 2M tree/Simple"},
        {ALPS, "nccl-2.23", 16, "allreduce", "tree/LL 128K ring/LL 2M tree/Simple 16M ring/Simple"},
        {ALPS, "nccl-2.23", 32, "allreduce", "tree/LL 256K ring/LL 1M tree/Simple 16M ring/Simple"},
        {ALPS, "nccl-2.23", 64, "allreduce", "tree/LL 512K tree/Simple 64M ring/Simple"},
        {ALPS, "nccl-2.23", 128, "allreduce", "tree/LL 512K tree/Simple 256M ring/Simple"},
        {ALPS, "nccl-2.23", 256, "allreduce", "tree/LL 512K tree/Simple 512M ring/Simple"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *found =
            list_switches(cases[i].platform, cases[i].library, cases[i].ranks, cases[i].collective);
        if (*cases[i].switches == ' ') /* only that one switch is known */
            assert_contains(found, cases[i].switches);
        else
            g_assert_cmpstr(found, ==, cases[i].switches);
    }
}

static double channels_of(const char *platform, const char *library, int ranks, const char *size)
{
    g_autofree char *workload =
        g_strconcat("collective: allreduce, algorithm: ring, size: ", size, NULL);
    g_autoptr(json_t) result = fc_test_describe(platform, library, ranks, workload);
    return fc_test_number(result, "channels");
}

FC_TEST(the_search_finds_the_channels_that_nccls_own_does)
{
    assert_exact(channels_of("h100-ndr", "nccl-2.23", 8, "1GiB"), 24);
    assert_exact(channels_of("h100-ndr", "nccl-2.23", 16, "1GiB"), 16);
    assert_exact(channels_of(LONE_H100, "nccl-2.23", 16, "1GiB"), 4);
    assert_exact(channels_of("abci-calibrated", "nccl-2.23", 16, "1GiB"), 4);
    assert_exact(channels_of(ALPS, "nccl-2.30", 16, "1GiB"), 8);
    assert_exact(channels_of("b200-ndr", "nccl-2.30", 8, "1GiB"), 32);
    assert_exact(channels_of("b200-ndr", "nccl-2.30", 16, "1GiB"), 16);
}

/* From 2.23 a channel has at least 16 KiB of traffic, and an allreduce moves each byte twice. */
FC_TEST(a_small_call_has_no_more_channels_than_its_traffic_fills)
{
    static const char tree[] = "collective: allreduce, algorithm: tree, protocol: ll, size: 32KiB";
    g_autoptr(json_t) before = fc_test_describe("h100-ndr", "nccl-2.22", 16, tree);
    g_autoptr(json_t) after = fc_test_describe("h100-ndr", "nccl-2.23", 16, tree);
    assert_exact(fc_test_number(before, "channels"), 8);
    assert_exact(fc_test_number(after, "channels"), 4);
}

FC_TEST(switches_that_reduce_are_used_only_with_collnet)
{
    fc_test_expect_choice("{extends: a100-hdr, network: {sharp: true}}", "nccl-2.23", "allreduce",
                          256, 1e9, "algorithm", "nccl-ring");
    fc_test_expect_choice("{extends: a100-hdr, network: {sharp: true}, nccl: {collnet: true}}",
                          "nccl-2.23", "allreduce", 256, 1e9, "algorithm", "nccl-collnet");
}

/* AMD's CPUs double the estimate for posting a message, which counts against the ring's many hops.
 */
FC_TEST(the_hosts_processor_moves_a_switch)
{
    g_autofree char *intel = list_switches("a100-hdr", "nccl-2.23", 32, "allreduce"),
                    *amd = list_switches("{extends: a100-hdr, nodes: {host: amd}}", "nccl-2.23", 32,
                                         "allreduce"),
                    *by_device = list_switches(
                        "{extends: a100-hdr, nodes: {device: {preset: a100, host: amd}}}",
                        "nccl-2.23", 32, "allreduce");
    g_assert_cmpstr(intel, !=, amd);
    g_assert_cmpstr(amd, ==, by_device);
}

FC_TEST(a_logged_search_and_listed_choices_take_the_place_of_nccls_rules)
{
    static const char platform[] = "{extends: h100-ndr, nccl: {graphs: [{ranks_per_node: 8, ring: "
                                   "{channels: 3, inside: 20, between: 20}, channels: 6}], "
                                   "choices: [{collective: allreduce, nodes: 4, ranks: 32, to: "
                                   "1KiB, algorithm: ring, protocol: simple}]}}";
    assert_exact(channels_of(platform, "nccl-2.23", 16, "1GiB"), 6);
    assert_exact(channels_of(platform, "nccl-2.23", 8, "1GiB"), 24);
    fc_test_expect_choice(platform, "nccl-2.23", "allreduce", 32, 1024, "protocol", "Simple");
    fc_test_expect_choice(platform, "nccl-2.23", "allreduce", 32, 1028, "protocol", "LL");
    fc_test_expect_choice(platform, "nccl-2.23", "allreduce", 16, 1024, "protocol", "LL");
}

FC_TEST(a_gpu_gets_a_library_that_runs_on_it)
{
    fc_test_expect_choice("b200-ndr", "nccl-2.23", "allreduce", 16, 8, "library", "nccl-2.25");
    fc_test_expect_choice("mi300x-roce", "nccl-2.23", "allreduce", 16, 8, "library", "rccl");
    fc_test_expect_choice("{extends: h100-ndr, nodes: {device: mi300x}}", "nccl", "allreduce", 16,
                          8, "library", "rccl");
}

/* A constant that is read refuses a value of the wrong kind. */
FC_TEST(every_constant_of_a_release_is_read_by_some_call)
{
    static const char *const runs[] = {
        "platform: gh200-slingshot, ranks: 2, workload: {collective: allreduce, size: 1GiB}",
        "platform: " LONE_H100 ", ranks: 8, workload: {collective: allreduce, size: 1GiB}",
        "platform: {extends: h100-ndr, nodes: {nics: 6}}, ranks: 16, workload: {collective: "
        "allreduce, size: 1GiB}",
        "platform: h100-ndr, ranks: 32, workload: {collective: allreduce, size: 1GiB}",
        "platform: h100-ndr, ranks: 32, workload: {collective: allreduce, algorithm: tree, "
        "protocol: simple, size: 1MiB}",
        "platform: h100-ndr, ranks: 32, workload: {collective: alltoall, size: 1MiB}",
        "platform: " LONE_H100
        ", ranks: 8, workload: {collective: allgather, algorithm: pat, size: 8}"};
    for (const fc_key *key = fc_nccl_constant_keys.rows; key->name; key++) {
        bool is_read = false;
        for (size_t i = 0; i < 2 * G_N_ELEMENTS(runs) && !is_read; i++) {
            g_autofree char *text =
                g_strdup_printf("{%s, library: {preset: nccl-2.%d, constants: {%s: x}}}",
                                runs[i / 2], i % 2 ? 23 : 30, key->name);
            g_auto(fc_diagnostics) diagnostics = {0};
            g_autoptr(fc_value) tree = fc_yaml_parse(&diagnostics, text, "test");
            g_autoptr(fc_study) study = fc_study_new();
            fc_study_add(&diagnostics, study, tree, NULL, NULL);
            is_read = diagnostics.error && strstr(diagnostics.error->message, "'x'");
        }
        if (!is_read)
            g_test_message("no call reads the constant %s", key->name);
        g_assert_true(is_read);
    }
}

FC_TEST(terms_of_nccl_are_refused_with_the_upgrade_step_unless_a_calibration_stored_them)
{
    fc_test_write("terms.yaml", "{extends: h100-ndr, library: {preset: nccl-2.23, terms: {a: 1}}}");
    fc_test_refused(2, "give the figures under 'constants'",
                    "run --platform terms.yaml --collective allreduce --size 8");
    fc_test_write("stored.yaml", "{extends: terms.yaml, calibration: {}}");
    g_auto(fc_outcome) stored = fc_test_shell(
        "fabricast run --platform stored.yaml --ranks 8 --collective allreduce --size 8");
    g_assert_cmpint(stored.status, ==, 0);
    assert_contains(stored.err, "NCCL's 'terms' have no effect");
}
