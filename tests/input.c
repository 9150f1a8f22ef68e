/* Units, YAML as people write it, and the errors and limits of platforms and scenarios. */
#include "base/text.h"
#include "base/yaml.h"
#include "base/yaml_write.h"
#include "tests/support.h"

static double parsed(fc_parser *parse, const char *text)
{
    double value = 0;
    return parse(text, &value, NULL) ? value : NAN;
}

FC_TEST(units_mean_what_the_manual_says)
{
    assert_exact(parsed(fc_parse_size, "1KB"), 1000);
    assert_exact(parsed(fc_parse_size, "1.5 KiB"), 1536);
    assert_exact(parsed(fc_parse_size, "8G"), 0x1p33);
    assert_exact(parsed(fc_parse_size, "1e3"), 1000);
    assert_exact(parsed(fc_parse_size, "2TB"), 2e12);
    assert_exact(parsed(fc_parse_bandwidth, "400Gb/s"), 50e9);
    assert_exact(parsed(fc_parse_bandwidth, "400 Gbps"), 50e9);
    assert_exact(parsed(fc_parse_bandwidth, "400Gbit/s"), 50e9);
    assert_exact(parsed(fc_parse_bandwidth, "50GBps"), 50e9);
    assert_exact(parsed(fc_parse_bandwidth, "1GiB/s"), 0x1p30);
    assert_exact(parsed(fc_parse_time, "1.5µs"), 1.5e-6);
    assert_exact(parsed(fc_parse_time, "2e3 ns"), 2e-6);
}

FC_TEST(doubtful_quantities_are_refused)
{
    static const char *const bandwidths[] = {"100",    "100gb/s", "0Gb/s",
                                             "-1GB/s", "nanGB/s", "fast"};
    for (size_t i = 0; i < G_N_ELEMENTS(bandwidths); i++)
        g_assert_true(isnan(parsed(fc_parse_bandwidth, bandwidths[i])));
    g_assert_true(isnan(parsed(fc_parse_time, "5")));
    g_assert_true(isnan(parsed(fc_parse_size, "1.5")));
    g_assert_true(isnan(parsed(fc_parse_size, "2000TiB")));
}

FC_TEST(a_platform_saved_on_windows_loads_the_same)
{
    fc_test_write("windows.yaml",
                  "\xef\xbb\xbfVersion: 1\r\n\r\nNodes:\r\n  Count: 2\r\nnetwork:\r\n  link:\r\n   "
                  " bandwidth: 1 GB/s\r\n    latency: 10 us\r\n");
    assert_exact(fc_test_time_us("platform: windows.yaml, workload: {collective: Broadcast, "
                                 "algorithm: BINOMIAL, size: 1MB}"),
                 1010);
}

static void check_platform(const char *text, const char *message)
{
    fc_test_write("p.yaml", text);
    fc_test_refused(2, message, "run --platform p.yaml --collective barrier");
}

FC_TEST(an_error_gives_its_place_and_what_would_be_right)
{
    check_platform("nodes: {count: 2}\nnetwork:\n  lnik: edr\n",
                   "p.yaml:3:3: unknown key 'lnik' in network; did you mean 'link'?");
    check_platform("nodes: {count: 2}\nnodes: {count: 3}\n", "p.yaml:2:1:");
    check_platform("nodes: {count: 2}\nnetwork: {link: {bandwidth: 100, latency: 1us}}\n",
                   "p.yaml:2:29:");
    check_platform("nodes: {count: 2}\nnetwork: {link: {bandwidth: 1GB/s}}\n",
                   "'latency' is missing");
    check_platform("version: 2\n", "needs a later Fabricast");
    check_platform("extends: p.yaml\n", "extends itself");
    check_platform("nodes: [\n", "not valid YAML");
    fc_test_refused(2, "1025 ranks do not fit",
                    "run --platform ideal --collective barrier --ranks 1025");
    fc_test_refused(2, "did you mean '--ranks'", "run --rnaks 4");
}

FC_TEST(a_setting_without_effect_draws_a_warning)
{
    g_auto(fc_outcome) outcome = fc_test_shell("fabricast run --platform ideal --ranks 2 "
                                               "--collective barrier --set network.connections=4");
    g_assert_cmpint(outcome.status, ==, 0);
    assert_contains(outcome.err, "'connections' has no effect unless the routing is ecmp");
}

FC_TEST(a_scenario_takes_the_product_of_its_lists_and_flags_override_it)
{
    fc_test_write("s.yaml", "platform: ideal\nranks: [2, 4]\nworkload: {collective: allgather, "
                            "algorithm: ring, size: 1MB..4MB}\n"
                            "vary: {network.link.latency: [1us, 2us]}\n");
    g_autoptr(json_t) all = fc_test_json("run s.yaml");
    g_assert_cmpuint(json_array_size(fc_test_at(all, "results")), ==, 12);
    assert_exact(fc_test_number(all, "results.11.time_s"), 3 * (2e-6 + 80e-6));
    g_autoptr(json_t) one =
        fc_test_json("run s.yaml --ranks 3 --size 1MB --set network.link.latency=5us");
    g_assert_cmpuint(json_array_size(fc_test_at(one, "results")), ==, 1);
    assert_exact(fc_test_number(one, "results.0.time_s"), 2 * (5e-6 + 20e-6));
}

FC_TEST(text_that_was_copied_from_a_page_reads_the_same)
{
    fc_test_write("pasted.yaml",
                  "```yaml\r\nplatform:\xc2\xa0ideal\r\nworkload:\r\n\xc2\xa0\xc2\xa0kind: "
                  "replay\r\n\xc2\xa0\xc2\xa0trace: pasted.goal\r\n```\r\n");
    fc_test_write("pasted.goal", "```\nnum_ranks\xc2\xa0"
                                 "1\nrank 0 {\ncalc\xc2\xa0"
                                 "5000\n}\n```");
    g_autoptr(json_t) document = fc_test_json("run pasted.yaml");
    assert_exact(fc_test_number(document, "results.0.time_s"), 5e-6);
}

#define NBSP FC_NO_BREAK_SPACE

FC_TEST(cleaning_pasted_text_leaves_quoted_strings_as_they_are)
{
    static const char pasted[] =
        "```yaml\r\n"
        "plain:" NBSP "é" NBSP "it's # \"" NBSP "\r\n"
        "quoted:\r\n" NBSP NBSP "double:" NBSP "\"“x" NBSP "\\\"y”" NBSP "\"\r\n" NBSP NBSP
        "single: ['it''s" NBSP "so'," NBSP "p" NBSP "q]\r\n"
        "fenced: \"x\r\n```\r\ny\"\r\n"
        "```\r\n";
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autoptr(fc_value) tree = fc_yaml_parse(&diagnostics, pasted, "test");
    g_assert_no_error(diagnostics.error);
    g_autofree char *text = fc_value_text(tree);
    g_assert_cmpstr(text, ==,
                    "{plain: é it's, quoted: {double: “x" NBSP "\"y”" NBSP ", single: [it's" NBSP
                    "so, p q]}, fenced: x ``` y}");

    g_autoptr(GString) written = fc_yaml_write(tree);
    g_string_prepend(written, FC_BYTE_ORDER_MARK);
    g_autoptr(fc_value) reread = fc_yaml_parse(&diagnostics, written->str, "test");
    g_autofree char *reread_text = fc_value_text(reread);
    g_assert_cmpstr(reread_text, ==, text);
}

FC_TEST(a_quoted_quantity_may_have_a_no_break_space_before_its_unit)
{
    g_autoptr(fc_platform) platform = fc_test_platform(
        "{nodes: {count: 2}, network: {link: {bandwidth: '8" NBSP "Gb/s', latency: 1us}}}");
    assert_exact(platform->link->bandwidth_Bps, 1e9);
}

FC_TEST(a_file_that_has_lost_something_is_refused)
{
    fc_test_write("empty.lua", "");
    fc_test_refused(2, "empty.lua: the file is empty", "run --platform ideal --script empty.lua");
    fc_test_write("gaps.csv", "0,,8\n1,8,\n");
    fc_test_refused(2, "gaps.csv:1:1: a cell of this line is empty",
                    "run --platform ideal --ranks 2 --collective alltoallv --sizes gaps.csv");
    fc_test_write("old.txt", "0 init\r1 init\r");
    fc_test_refused(2, "the lines end in CR alone", "run --platform ideal --replay old.txt");
    fc_test_write("rate.txt",
                  "# OSU MPI Multiple Bandwidth / Message Rate Test v7.4\n1000 500.00 500000.00\n");
    fc_test_refused(2, "gives the pairs", "validate --platform ideal rate.txt");
}

FC_TEST(a_setting_survives_a_later_one_of_its_parent)
{
    g_autoptr(json_t) document = fc_test_json(
        "run --platform ideal --collective pingpong --size 0 --vary network.link.latency=1us,9us "
        "--vary 'network.link={bandwidth: 1GB/s, latency: 5us}'");
    assert_exact(fc_test_number(document, "results.1.time_s"), 9e-6);
}

FC_TEST(a_setting_replaces_the_files_other_way_to_say_it_and_warns_of_a_variants)
{
    fc_test_write("s.yaml", "platform: ideal\nranks: 4\nworkload: {collective: allgather, size: "
                            "8}\nvariants: [{name: a, seed: 2}]\n");
    g_auto(fc_outcome) outcome =
        fc_test_shell("fabricast run s.yaml --set total_size=4MB --seed 3");
    assert_contains(outcome.out, "1 MB");
    assert_contains(outcome.err, "s.yaml:4:22: this key of the variant has no effect");
}

FC_TEST(settings_cannot_change_what_a_log_ran)
{
    fc_test_refused(2, "would change what the log ran",
                    "validate abci-allreduce --set collective=bcast");
}
