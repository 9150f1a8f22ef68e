/* The results of `explain`, for people. Of many points, the slowest is given in full. */
#include "cli/report/explanation.h"

#include "cli/report/subjects.h"
#include "sim/explain/explain.h"

enum { MOST_IN_FULL = 4 };

static void write_section(GString *out, const json_t *rows, const fc_column *columns, size_t count)
{
    if (json_array_size(rows))
        fc_table_write(g_string_append_c(out, '\n'), rows, columns, count);
}

static void write_causes(GString *out, const json_t *result)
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
    fc_table_write(out, rows, columns, G_N_ELEMENTS(columns));
}

static void write_loads(GString *out, const json_t *result)
{
    static const fc_column tiers[] = {{"tier", "tier", FC_SHOW_TEXT},
                                      {"links", "links used", FC_SHOW_COUNT},
                                      {"mean_load", "mean load", FC_SHOW_SHARE},
                                      {"most_load", "busiest", FC_SHOW_SHARE}};
    static const fc_column links[] = {{"link", "busiest links", FC_SHOW_TEXT},
                                      {"bandwidth_Bps", "rate", FC_SHOW_LINK_RATE},
                                      {"load", "load", FC_SHOW_SHARE},
                                      {"speed", "of its tier's speed", FC_SHOW_SHARE}};
    write_section(out, json_object_get(result, "tiers"), tiers, G_N_ELEMENTS(tiers));
    g_autoptr(json_t) listed = json_copy(json_object_get(result, "busiest_links"));
    if (fc_rows_largest(listed, "speed") == 0)
        json_array_append(listed, json_object_get(result, "slow_link"));
    write_section(out, listed, links, G_N_ELEMENTS(links));
}

static void write_budget(GString *out, const json_t *budget)
{
    static const char *const kinds[][2] = {
        {"added_latency_s", "latency on each message between nodes"},
        {"added_slack_s", "slack on each call to a GPU"}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const json_t *added = json_object_get(budget, kinds[i][0]);
        double percent = 100 * fc_json_get_number(budget, "share");
        if (json_is_number(added))
            g_string_append_printf(out, "A further %s of %s costs %g%% more time.\n",
                                   fc_format_time(json_number_value(added)).text, kinds[i][1],
                                   percent);
        else if (added)
            g_string_append_printf(out, "No further %s costs %g%% more time.\n", kinds[i][1],
                                   percent);
    }
}

static void write_remarks(GString *out, const json_t *result)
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
    if (json_object_get(result, "time_min_s"))
        g_string_append_printf(text, "Over the seeds it takes from %s to %s.",
                               fc_format_time(fc_json_get_number(result, "time_min_s")).text,
                               fc_format_time(fc_json_get_number(result, "time_max_s")).text);
    if (text->len || json_object_get(result, "latency_budget"))
        fc_append_paragraph(g_string_append_c(out, '\n'), text->str);
    write_budget(out, json_object_get(result, "latency_budget"));
}

static void write_one(GString *out, json_t *result)
{
    static const fc_column gains[] = {{"change", "what if", FC_SHOW_TEXT},
                                      {"time_s", "time", FC_SHOW_TIME},
                                      {"gain", "saves", FC_SHOW_SHARE}};
    fc_append_paragraph(out, fc_json_get_text(result, "summary"));
    fc_subjects_write_one(g_string_append_c(out, '\n'), result);
    write_causes(out, result);
    write_loads(out, result);
    write_section(out, json_object_get(result, "what_if"), gains, G_N_ELEMENTS(gains));
    write_remarks(out, result);
}

static void write_all(GString *out, const json_t *results)
{
    static const fc_column own[] = {{"bytes", "size", FC_SHOW_SIZE},
                                    {"algorithm", "algorithm", FC_SHOW_TEXT},
                                    {"time_s", "time", FC_SHOW_TIME},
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
                                    {"added_slack_s", "slack budget", FC_SHOW_TIME}};
    g_autoptr(json_t) rows = json_array();
    g_autoptr(json_t) varied = json_object();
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
        json_array_append_new(rows, row);
    }
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(fc_column));
    fc_subjects_write(out, rows, columns);
    fc_subjects_add_varied(rows, varied, columns);
    g_array_append_vals(columns, own, G_N_ELEMENTS(own));
    fc_table_write(out, rows, (const fc_column *)(void *)columns->data, columns->len);
}

void fc_explanation_write(GString *out, const json_t *document)
{
    const json_t *results = json_object_get(document, "results");
    size_t count = json_array_size(results);
    double longest_s = fc_rows_largest(results, "time_s");
    for (size_t i = 0; i < count; i++) {
        json_t *result = json_array_get(results, i);
        if (count <= MOST_IN_FULL ||
            (out->len == 0 && fc_json_get_number(result, "time_s") == longest_s))
            write_one(g_string_append(out, out->len ? "\n\n" : ""), result);
    }
    if (count > MOST_IN_FULL)
        write_all(g_string_append(
                      out, "\nThat is the slowest of these; --format json has each in full.\n\n"),
                  results);
}
