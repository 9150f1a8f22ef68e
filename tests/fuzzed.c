/* Replays the fuzzer's seeds and findings. */
#include "base/catalogue.h"
#include "base/text.h"
#include "tests/fuzz/parsers.h"
#include "tests/support.h"

/* Returns how many files there are. */
static guint replay(const char *kind, const fc_fuzzed *parser,
                    void (*judge)(const char *path, const fc_diagnostics *diagnostics))
{
    g_autofree char *folder =
        g_build_filename(fc_test_source("tests/fuzz"), kind, parser->name, NULL);
    g_auto(GStrv) paths = fc_folder_files(folder);
    for (char **path = paths; *path; path++) {
        g_auto(fc_diagnostics) diagnostics = {0};
        g_autoptr(GString) bytes = fc_text_bytes(*path, 1 << 20, NULL);
        fc_fuzzed_feed(&diagnostics, parser, bytes->str, bytes->len);
        judge(*path, &diagnostics);
    }
    return g_strv_length(paths);
}

static void expect_success(const char *path, const fc_diagnostics *diagnostics)
{
    if (diagnostics->error)
        g_test_fail_printf("%s: %s", path, diagnostics->error->message);
}

FC_TEST(every_parser_has_a_seed_that_it_reads)
{
    for (const fc_fuzzed *parser = fc_fuzzed_parsers; parser->name; parser++)
        g_assert_cmpuint(replay("seeds", parser, expect_success), >, 0);
}

/* A finding's name starts with what is to become of it. */
static void expect_as_named(const char *path, const fc_diagnostics *diagnostics)
{
    if (!strstr(path, "/refused-"))
        expect_success(path, diagnostics);
    else if (!g_error_matches(diagnostics->error, FC_ERROR, FC_ERROR_INPUT))
        g_test_fail_printf("%s is not refused", path);
}

FC_TEST(what_the_fuzzer_found_is_read_or_refused)
{
    guint findings = 0;
    for (const fc_fuzzed *parser = fc_fuzzed_parsers; parser->name; parser++)
        findings += replay("findings", parser, expect_as_named);
    g_assert_cmpuint(findings, >, 0);
}
