/* Writes results as one HTML page that needs nothing else. */
#include "cli/report/page.h"

#include <string.h>

#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n.globl " #name "\n" #name ": .incbin \"" path                   \
            "\"\n.byte 0\n.popsection");                                                           \
    extern const char name[] // NOLINT(bugprone-macro-parentheses): it is a declaration

EMBED(fc_page_frame, FC_PAGE_DIR "/page.html");
EMBED(fc_page_style, FC_PAGE_DIR "/page.css");
EMBED(fc_page_common, FC_PAGE_DIR "/common.js");
EMBED(fc_page_notices, FC_PAGE_DIR "/notices.js");
EMBED(fc_page_chart, FC_CHART_JS);
EMBED(fc_page_charts, FC_PAGE_DIR "/charts.js");
EMBED(fc_page_heat_map, FC_PAGE_DIR "/heatmap.js");
EMBED(fc_page_validation, FC_PAGE_DIR "/validation.js");
EMBED(fc_page_topology, FC_PAGE_DIR "/topology.js");
EMBED(fc_page_tree, FC_PAGE_DIR "/tree.js");
EMBED(fc_page_report, FC_PAGE_DIR "/report.js");
EMBED(fc_page_lines, FC_PAGE_DIR "/lines.js");
EMBED(fc_page_frontier, FC_PAGE_DIR "/frontier.js");
EMBED(fc_page_details, FC_PAGE_DIR "/details.js");
EMBED(fc_page_study, FC_PAGE_DIR "/study.js");
EMBED(fc_page_stage, FC_PAGE_DIR "/stage.js");
EMBED(fc_page_spacetime, FC_PAGE_DIR "/spacetime.js");
EMBED(fc_page_curves, FC_PAGE_DIR "/curves.js");
EMBED(fc_page_clock, FC_PAGE_DIR "/clock.js");
EMBED(fc_page_lesson, FC_PAGE_DIR "/lesson.js");

GString *fc_page_write(fc_page page_kind, const json_t *data)
{
    const char *const scripts[][12] = {
        [FC_PAGE_VALIDATION] = {fc_page_charts, fc_page_report, fc_page_heat_map,
                                fc_page_validation},
        [FC_PAGE_STUDY] = {fc_page_charts, fc_page_report, fc_page_topology, fc_page_tree,
                           fc_page_lines, fc_page_frontier, fc_page_details, fc_page_study},
        [FC_PAGE_LESSON] = {fc_page_charts, fc_page_stage, fc_page_spacetime, fc_page_curves,
                            fc_page_clock, fc_page_lesson}};
    g_autofree char *script = g_strjoinv("</script>\n<script>", (char **)scripts[page_kind]);
    g_autofree char *json = json_dumps(data, JSON_COMPACT | JSON_REAL_PRECISION(8));
    /* Users' text in the data must not end its element. */
    g_auto(GStrv) pieces = g_strsplit(json, "<", -1);
    g_autofree char *safe = g_strjoinv("\\u003c", pieces);
    const struct {
        const char *mark, *text;
    } parts[] = {{"@STYLE@", fc_page_style}, {"@DATA@", safe},
                 {"@CHART@", fc_page_chart}, {"@COMMON@", fc_page_common},
                 {"@SCRIPT@", script},       {"@NOTICES@", fc_page_notices}};
    GString *page = g_string_new(NULL);
    const char *rest = fc_page_frame;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const char *mark = strstr(rest, parts[i].mark);
        g_string_append(g_string_append_len(page, rest, mark - rest), parts[i].text);
        rest = mark + strlen(parts[i].mark);
    }
    return g_string_append(page, rest);
}
