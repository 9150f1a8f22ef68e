/* Tells which hosts and parts `validate` suspects, its groups of hosts, and the runs that failed.
 */
#include "cli/report/findings.h"

#include "base/hostlist.h"

enum { MOST_SUSPECTS = 6, MOST_GROUPS = 6, MOST_FAILURES = 3 };

/* The terminal shows only the `most` first items. */
static size_t shown_of(const fc_report *report, const json_t *items, size_t most)
{
    return report->is_for_page ? json_array_size(items) : MIN(json_array_size(items), most);
}

static void add_rest(fc_report *report, const json_t *items, size_t shown)
{
    if (shown < json_array_size(items))
        fc_report_add_text(report, FC_TEXT_REMARK,
                           "There are %zu more; --format json and --report give them all.",
                           json_array_size(items) - shown);
}

static void add_suspects(fc_report *report, const json_t *suspects, const char *key)
{
    size_t shown = shown_of(report, suspects, MOST_SUSPECTS);
    for (size_t i = 0; i < shown; i++)
        fc_report_add_text(report, FC_TEXT_LEAD, "Suspect %s: %s.",
                           fc_json_get_text(json_array_get(suspects, i), key),
                           fc_json_get_text(json_array_get(suspects, i), "reason"));
    add_rest(report, suspects, shown);
}

static void add_groups(fc_report *report, const json_t *groups)
{
    size_t shown = shown_of(report, groups, MOST_GROUPS);
    if (shown)
        fc_report_add_text(report, FC_TEXT_LEAD,
                           "The hosts fall into %zu groups. Pairs are fast within a group and slow "
                           "across, as with a narrow path between switches:",
                           json_array_size(groups));
    for (size_t i = 0; i < shown; i++) {
        const json_t *group = json_array_get(groups, i);
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        for (size_t j = 0; j < json_array_size(group); j++)
            g_ptr_array_add(names, (void *)json_string_value(json_array_get(group, j)));
        g_autofree char *list = fc_hostlist_compress(names);
        fc_report_add_text(report, FC_TEXT_LEAD, "Group %zu: %s", i + 1, list);
    }
    add_rest(report, groups, shown);
}

static void add_failures(fc_report *report, const json_t *document)
{
    static const fc_column columns[] = {{"log", "log", FC_SHOW_TEXT},
                                        {"reason", "what went wrong", FC_SHOW_TEXT}};
    json_t *failures = json_object_get(document, "failures");
    size_t count = json_array_size(failures);
    for (size_t i = 0; count <= MOST_FAILURES && i < count; i++)
        fc_report_add_text(report, FC_TEXT_LEAD, "%s: %s.%s",
                           fc_json_get_text(json_array_get(failures, i), "log"),
                           fc_json_get_text(json_array_get(failures, i), "reason"),
                           json_object_get(json_array_get(failures, i), "relative_time")
                               ? ""
                               : " There is no verdict on it.");
    if (count > MOST_FAILURES && report->is_for_page)
        fc_report_add_table(report, "Failed runs", failures, columns, G_N_ELEMENTS(columns));
    else if (count > MOST_FAILURES)
        fc_report_add_text(report, FC_TEXT_LEAD, "%zu runs failed. The first is %s: %s.", count,
                           fc_json_get_text(json_array_get(failures, 0), "log"),
                           fc_json_get_text(json_array_get(failures, 0), "reason"));
}

void fc_findings_report(fc_report *report, const json_t *document)
{
    add_suspects(report, json_object_get(document, "suspects"), "host");
    add_suspects(report, json_object_get(document, "suspect_parts"), "part");
    add_groups(report, json_object_get(document, "groups"));
    add_failures(report, document);
    if (fc_json_get_text(document, "assumptions"))
        fc_report_add_text(report, FC_TEXT_NOTE, "%s", fc_json_get_text(document, "assumptions"));
}
