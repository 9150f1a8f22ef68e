/* The data of the page of run, explain and plan: the report, and the results with readable names.
 */
#include "cli/report/study_page.h"

#include "base/names.h"
#include "base/rows.h"
#include "cli/report/explanation.h"
#include "cli/report/results.h"

/* The details of further points would make the page too large to open. */
enum { MOST_DETAILS = 2000 };

/* That is the candidate that a plan chose or, failing that, the one nearest to the target, which is
 * the last on the frontier. Without a plan it is the slowest result. */
size_t fc_study_page_opening(const json_t *document)
{
    const json_t *results = json_object_get(document, "results"),
                 *plan = json_object_get(document, "plan"),
                 *frontier = json_object_get(plan, "frontier");
    const json_t *name = fc_json_get_text(plan, "chosen")
                             ? json_object_get(plan, "chosen")
                             : json_array_get(frontier, json_array_size(frontier) - 1);
    for (size_t i = 0; name && i < json_array_size(results); i++)
        if (json_equal(json_object_get(json_array_get(results, i), "candidate"), name))
            return i;
    return fc_explanation_subject(results);
}

/* One of a point's choices as a chart names it: "8 ranks", "1 MiB", "ring", "routing static". */
static json_t *label_choice(const json_t *result, const char *key, const char *value)
{
    const char *last = fc_name_last_word(key);
    double ranks = fc_json_get_number(result, "ranks"), bytes = 0;
    if (strcmp(key, "ranks") == 0)
        return json_sprintf("%s rank%s", fc_format_count((uint64_t)ranks).text,
                            ranks == 1 ? "" : "s");
    if (fc_name_index(last, "size total_size") >= 0 && fc_parse_size(value, &bytes, NULL))
        return json_sprintf("%s%s", fc_format_size((uint64_t)bytes).text,
                            strcmp(last, "size") ? " in all" : "");
    if (strcmp(last, "algorithm") == 0 && json_object_get(result, "requested"))
        return json_sprintf("%s (fallback from %s)", fc_json_get_text(result, "algorithm"),
                            fc_json_get_text(result, "requested"));
    if (fc_name_index(last, "variant platform algorithm collective model") >= 0)
        return json_string(value);
    return json_sprintf("%s %s", key, value);
}

static json_t *label_choices(const fc_point *point)
{
    json_t *labels = json_object(), *value = NULL;
    const char *key = NULL;
    json_object_foreach(point->choices, key, value)
    {
        json_object_set_new(labels, key,
                            label_choice(point->result, key, json_string_value(value)));
    }
    return labels;
}

json_t *fc_study_page_data(const fc_study *study, const fc_value *scenario, const json_t *document,
                           fc_reporter *reporter)
{
    size_t opening = fc_study_page_opening(document);
    json_t *results = json_array();
    for (guint i = 0; i < study->len; i++) {
        const fc_point *point = fc_study_point(study, i);
        size_t index = json_array_size(results);
        if (!fc_point_is_finished(point))
            continue;
        json_t *result = json_copy(point->result);
        json_object_set_new(result, "labels", label_choices(point));
        if (json_object_get(result, "breakdown") && (index < MOST_DETAILS || index == opening))
            json_object_set_new(result, "details",
                                fc_report_pack(fc_explanation_report_one, point->result));
        json_array_append_new(results, result);
    }
    fc_results_mark(results, document);
    fc_rows_drop(
        results,
        "rank_time_s lossless_rank_time_s rank_mpi_time_s rank_collective_s tiers busiest_links "
        "link_bytes what_if bill");
    const fc_value *description = fc_value_get(scenario, "description");
    description = description ? description : fc_value_get(scenario, "name");
    return json_pack("{so*sosO*sIso}", "description",
                     description && description->text ? fc_json_text(description->text) : NULL,
                     "results", results, "plan", json_object_get(document, "plan"), "opening",
                     (json_int_t)opening, "report", fc_report_pack(reporter, document));
}
