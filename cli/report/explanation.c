/* The results of `explain`, for people. Of many points, the slowest is given in full. */
#include "cli/report/explanation.h"

#include "cli/report/notes.h"
#include "cli/report/results.h"
#include "cli/report/subjects.h"
#include "sim/analysis/explain/explain.h"
#include "sim/analysis/plan/plan.h"

enum { MOST_IN_FULL = 4 };

static void add_causes(fc_report *report, const json_t *result)
{
    static const fc_column columns[] = {{"cause", "critical path", FC_SHOW_TEXT},
                                        {"time_s", "time", FC_SHOW_TIME},
                                        {"share", "share", FC_SHOW_SHARE}};
    double time_s = fc_json_get_number(result, "time_s");
    g_autoptr(json_t) rows = json_array();
    const char *cause = NULL;
    json_t *seconds = NULL;
    json_object_foreach(json_object_get(result, "breakdown"), cause, seconds)
    {
        json_array_append_new(
            rows, json_pack("{sssOsf}", "cause", fc_cause_words(cause), "time_s", seconds, "share",
                            time_s > 0 ? json_number_value(seconds) / time_s : 0));
    }
    json_array_append_new(rows, json_pack("{sssf}", "cause", "total", "time_s", time_s));
    fc_report_add_table(report, NULL, rows, columns, G_N_ELEMENTS(columns));
}

static void add_loads(fc_report *report, const json_t *result)
{
    static const fc_column tiers[] = {{"tier", "tier", FC_SHOW_TEXT},
                                      {"links", "links used", FC_SHOW_COUNT},
                                      {"mean_load", "mean load", FC_SHOW_SHARE},
                                      {"most_load", "busiest", FC_SHOW_SHARE}};
    static const fc_column links[] = {{"link", "busiest links", FC_SHOW_TEXT},
                                      {"bandwidth_Bps", "rate", FC_SHOW_LINK_RATE},
                                      {"load", "load", FC_SHOW_SHARE},
                                      {"speed", "of its tier's speed", FC_SHOW_SHARE}};
    fc_report_add_table(report, NULL, json_object_get(result, "tiers"), tiers, G_N_ELEMENTS(tiers));
    g_autoptr(json_t) listed = json_copy(json_object_get(result, "busiest_links"));
    if (fc_rows_largest(listed, "speed") == 0)
        json_array_append(listed, json_object_get(result, "slow_link"));
    fc_report_add_table(report, NULL, listed, links, G_N_ELEMENTS(links));
}

static void add_trees(fc_report *report, const json_t *result)
{
    bool is_second = json_object_get(result, "lossless_time_s");
    const fc_column roots[] = {
        {"root", is_second ? "root of congestion, if lossless" : "root of congestion",
         FC_SHOW_TEXT},
        {"paused_links", "links paused", FC_SHOW_COUNT},
        {"victim_messages", "victims", FC_SHOW_COUNT}};
    const fc_column victims[] = {
        {"from_node", "victim from", FC_SHOW_TEXT},
        {"from_rank", "rank", FC_SHOW_COUNT},
        {"to_node", "to", FC_SHOW_TEXT},
        {"to_rank", "rank", FC_SHOW_COUNT},
        {"slowdown", is_second ? "slowdown, if lossless" : "slowdown", FC_SHOW_FACTOR}};
    json_t *trees = json_object_get(result, "congestion_trees");
    fc_report_add_table(report, NULL, trees, roots, G_N_ELEMENTS(roots));
    fc_report_add_table(report, NULL, json_object_get(json_array_get(trees, 0), "victims"), victims,
                        G_N_ELEMENTS(victims));
}

static void add_budget(fc_report *report, const json_t *budget)
{
    static const char *const kinds[][2] = {
        {"added_latency_s", "latency on each message between nodes"},
        {"added_slack_s", "slack on each call to a GPU"}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const json_t *added = json_object_get(budget, kinds[i][0]);
        double percent = 100 * fc_json_get_number(budget, "share");
        if (json_is_number(added))
            fc_report_add_text(report, FC_TEXT_REMARK, "A further %s of %s costs %g%% more time.",
                               fc_format_time(json_number_value(added)).text, kinds[i][1], percent);
        else if (added)
            fc_report_add_text(report, FC_TEXT_REMARK, "No further %s costs %g%% more time.",
                               kinds[i][1], percent);
    }
}

static void add_remarks(fc_report *report, const json_t *result)
{
    const json_t *late = json_object_get(result, "late_rank");
    g_autoptr(GString) text = g_string_new(NULL);
    if (late)
        g_string_append_printf(text, "The latest rank is rank %.0f on %s, by %s. ",
                               fc_json_get_number(late, "rank"), fc_json_get_text(late, "node"),
                               fc_format_time(fc_json_get_number(late, "late_s")).text);
    if (json_object_get(result, "lower_bound_s"))
        g_string_append_printf(text,
                               "The lower bound, set by %s, is %s; this takes %.2f times that. ",
                               fc_json_get_text(result, "lower_bound_from"),
                               fc_format_time(fc_json_get_number(result, "lower_bound_s")).text,
                               fc_json_get_number(result, "over_lower_bound"));
    if (json_object_get(result, "circumstances"))
        g_string_append_printf(text, "Four real runs in five should take %s. ",
                               fc_format_time_range(fc_json_get_number(result, "range_low_s"),
                                                    fc_json_get_number(result, "range_high_s"))
                                   .text);
    if (json_object_get(result, "time_min_s"))
        g_string_append_printf(text, "Over the seeds it takes from %s to %s.",
                               fc_format_time(fc_json_get_number(result, "time_min_s")).text,
                               fc_format_time(fc_json_get_number(result, "time_max_s")).text);
    if (text->len)
        fc_report_add_text(report, FC_TEXT_REMARK, "%s", g_strchomp(text->str));
    add_budget(report, json_object_get(result, "latency_budget"));
}

/* The time of several jobs is that of the slowest. NULL for a single job. */
static const char *slowest_job(const json_t *result)
{
    const json_t *jobs = json_object_get(result, "jobs");
    return fc_json_get_text(json_array_get(jobs, fc_explanation_subject(jobs)), "name");
}

static void add_circumstances(fc_report *report, const json_t *result)
{
    const json_t *faults = json_object_get(result, "faults");
    g_autoptr(json_t) rows = json_pack("[O]", result);
    if (slowest_job(result))
        fc_report_add_text(report, FC_TEXT_REMARK,
                           "The slowest of the jobs is explained, which is %s.",
                           slowest_job(result));
    if (fc_result_misfit(result))
        fc_report_add_text(report, FC_TEXT_REMARK, "This does not fit the memory of its devices.");
    fc_notes_add_algorithms(report, rows);
    for (size_t i = 0; i < json_array_size(faults); i++)
        fc_report_add_text(report, FC_TEXT_REMARK, "Fault: %s.",
                           json_string_value(json_array_get(faults, i)));
}

void fc_explanation_report_one(fc_report *report, const json_t *document)
{
    static const fc_column gains[] = {{"change", "what if", FC_SHOW_TEXT},
                                      {"time_s", "time", FC_SHOW_TIME},
                                      {"gain", "saves", FC_SHOW_SHARE},
                                      {"held_time_s", "algorithm held", FC_SHOW_TIME},
                                      {"held_gain", "saves", FC_SHOW_SHARE}};
    const json_t *result = document;
    if (json_object_get(result, "summary"))
        fc_report_add_text(report, FC_TEXT_LEAD, "%s", fc_json_get_text(result, "summary"));
    fc_subjects_add_one(report, result);
    add_circumstances(report, result);
    add_causes(report, result);
    add_loads(report, result);
    add_trees(report, result);
    fc_report_add_table(report, NULL, json_object_get(result, "what_if"), gains,
                        G_N_ELEMENTS(gains));
    add_remarks(report, result);
}

static void add_all(fc_report *report, const json_t *document)
{
    static const fc_column own[] = {{"bytes", "size", FC_SHOW_SIZE},
                                    {"label", "algorithm", FC_SHOW_TEXT},
                                    {"protocol", "protocol", FC_SHOW_TEXT},
                                    {"slowest_job", "slowest job", FC_SHOW_TEXT},
                                    {"time_s", "time", FC_SHOW_TIME},
                                    {"lossless_time_s", "if lossless", FC_SHOW_TIME},
                                    FC_RANGE_COLUMN,
                                    {"held_time_s", "algorithm held", FC_SHOW_TIME},
                                    {"speedup", "speed-up", FC_SHOW_FACTOR},
                                    {"compute", "compute", FC_SHOW_SHARE},
                                    {"overhead", "overhead", FC_SHOW_SHARE},
                                    {"latency", "latency", FC_SHOW_SHARE},
                                    {"serialisation", "serialisation", FC_SHOW_SHARE},
                                    {"congestion", "congestion", FC_SHOW_SHARE},
                                    {"waiting", "waiting", FC_SHOW_SHARE},
                                    {"input", "input", FC_SHOW_SHARE},
                                    {"gpu_access", "GPU access", FC_SHOW_SHARE},
                                    {"over_lower_bound", "of the bound", FC_SHOW_FACTOR},
                                    {"added_latency_s", "latency budget", FC_SHOW_TIME},
                                    {"added_slack_s", "slack budget", FC_SHOW_TIME},
                                    {"mark", "", FC_SHOW_TEXT}};
    const json_t *results = json_object_get(document, "results");
    g_autoptr(json_t) rows = json_array();
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *row = json_copy(json_array_get(results, i)), *seconds = NULL;
        double time_s = fc_json_get_number(row, "time_s");
        const char *cause = NULL;
        json_object_foreach(json_object_get(row, "breakdown"), cause, seconds)
        {
            json_object_set_new(row, cause,
                                json_real(time_s > 0 ? json_number_value(seconds) / time_s : 0));
        }
        json_object_update(row, json_object_get(row, "latency_budget"));
        json_object_set_new(row, "slowest_job", json_string(slowest_job(row)));
        if (fc_result_misfit(row))
            json_object_set_new(row, "mark", json_string("does not fit"));
        json_array_append_new(rows, row);
    }
    fc_results_mark(rows, document);
    g_autoptr(GArray) columns = fc_subjects_add(report, rows);
    g_array_append_vals(columns, own, G_N_ELEMENTS(own));
    fc_report_add_table(report, "All the points", rows, (const fc_column *)(void *)columns->data,
                        columns->len);
    fc_notes_add_algorithms(report, rows);
}

size_t fc_explanation_subject(const json_t *results)
{
    size_t slowest = 0;
    for (size_t i = 1; i < json_array_size(results); i++)
        if (fc_json_get_number(json_array_get(results, i), "time_s") >
            fc_json_get_number(json_array_get(results, slowest), "time_s"))
            slowest = i;
    return slowest;
}

void fc_explanation_report(fc_report *report, const json_t *document)
{
    const json_t *results = json_object_get(document, "results");
    size_t count = json_array_size(results), slowest = fc_explanation_subject(results);
    for (size_t i = 0; i < count; i++) {
        report->part = (int)i;
        if (count <= MOST_IN_FULL || i == slowest)
            fc_explanation_report_one(report, json_array_get(results, i));
    }
    report->part = FC_WHOLE_DOCUMENT;
    if (count > MOST_IN_FULL && !report->is_for_page)
        fc_report_add_text(report, FC_TEXT_NOTE,
                           "That is the slowest of these; --format json has each in full.");
    if (count > 1)
        add_all(report, document);
    fc_notes_add(report, document);
}
