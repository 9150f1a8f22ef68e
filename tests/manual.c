/* Follows the pages of the manual as a reader would, each in an empty folder.
 *
 * An indented line that starts with `fabricast` is run, and must succeed unless its comment says
 * "exits with N". A fenced block whose first line is a comment with a file's name is saved. One
 * marked `text` must be in what the section's commands print, and so must each `figure` of its
 * answers.
 *
 * The reference pages also show commands that need a cluster or take minutes, so only their
 * sections that quote output are followed. */
#include "base/text.h"
#include "tests/support.h"

static GStrv find_all(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *group = g_match_info_fetch(match, 1);
        g_strv_builder_add(found, group);
    }
    return g_strv_builder_end(found);
}

static void save_files(const char *folder, const char *section)
{
    g_auto(GStrv) blocks = find_all("^```\\w+\\n((?:--|#) [\\w-]+\\.\\w+\\n(?s).*?)^```", section);
    for (char **block = blocks; *block; block++) {
        g_auto(GStrv) words = g_strsplit_set(*block, " \n", 3);
        g_autofree char *path = g_build_filename(folder, words[1], NULL);
        fc_test_write(path, *block);
    }
}

static guint follow_section(const char *folder, const char *section)
{
    g_autoptr(GString) printed = g_string_new(NULL);
    g_auto(GStrv) commands =
        find_all("^    (?:fabricast|\\./quickstart\\.sh) (?!check *(?:#|$))(.*)$", section);
    save_files(folder, section);
    for (char **command = commands; *command; command++) {
        const char *status = strstr(*command, "# exits with ");
        g_auto(fc_outcome) outcome = fc_test_shell("cd %s && fabricast %s", folder, *command);
        if (outcome.status != (status ? status[strlen("# exits with ")] - '0' : 0) ||
            (!status && *outcome.err && !strstr(*command, "# warns")))
            g_test_fail_printf("'%s' ends with %d: %s", *command, outcome.status, outcome.err);
        g_string_append_printf(printed, "%s%s", outcome.out, outcome.err);
    }
    const char *answers = strstr(section, "**Answers.**");
    g_auto(GStrv) outputs = find_all("^```text\\n((?s).*?)^```", section),
                  figures = find_all("`(\\d[^`]*)`", answers ? answers : "");
    for (char **output = outputs; *output; output++)
        assert_contains(printed->str, *output);
    for (char **figure = figures; *figure; figure++)
        assert_contains(printed->str, *figure);
    return g_strv_length(commands);
}

typedef enum { EVERY_SECTION, SECTIONS_WITH_OUTPUT } coverage;

static void follow(const char *page, coverage covered)
{
    g_autoptr(GString) text = fc_text_bytes(fc_test_source(page), 1 << 20, NULL);
    g_autofree char *folder = g_mkdtemp(g_strdup("reader-XXXXXX"));
    g_auto(GStrv) sections = g_strsplit(text->str, "\n## ", -1);
    g_auto(fc_outcome) linked = fc_test_shell("ln -s '%s' %s/docs", fc_test_source("docs"), folder);
    guint commands = 0;
    for (char **section = sections; *section; section++)
        if (covered == EVERY_SECTION || strstr(*section, "```text\n"))
            commands += follow_section(folder, *section);
    g_assert_cmpuint(commands, >, 0);
}

FC_TEST(the_readme_and_the_guides_run_and_print_what_they_quote)
{
    static const char *const pages[] = {"README.md", "docs/choosing-a-fabric.md",
                                        "docs/checking-a-machine.md", "docs/installing.md",
                                        "docs/profiled-job.md"};
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i += FC_SWEEP_STRIDE)
        follow(pages[i], EVERY_SECTION);
}

FC_TEST(the_lessons_run_and_give_their_answers)
{
    follow("docs/teaching.md", EVERY_SECTION);
}

FC_TEST(the_examples_of_the_reference_pages_print_what_they_quote)
{
    g_auto(GStrv) names = fc_text_words(
        "accuracy calibration collectives commands congestion diagnosis dlobd explain large-runs "
        "lessons "
        "libraries link-models measuring molecular-dynamics planning platforms programs ranges "
        "scenarios shortcuts studies traces training transformers validation",
        " ");
    for (guint i = 0; i < g_strv_length(names); i += FC_SWEEP_STRIDE) {
        g_autofree char *page = g_strdup_printf("docs/%s.md", names[i]);
        follow(page, SECTIONS_WITH_OUTPUT);
    }
}
