/* The results of `run`, as a table for people. What all rows share goes into a heading. */
#include "cli/report/results.h"

#include <stdbool.h>
#include <string.h>

#include "cli/report/matrix.h"
#include "cli/report/notes.h"
#include "cli/report/subjects.h"
#include "models/workload/workload.h"
#include "sim/network/link_models.h"
#include "sim/run/second_answer.h"

/* A terminal shows no more than these in full. */
enum { MOST_RANK_TIMES = 32, MOST_ROWS = 40 };

/* These follow the workload's own columns. */
static const fc_column last_columns[] = {
    {"messages", "messages", FC_SHOW_COUNT},
    {"congestion", "congestion", FC_SHOW_FACTOR},
    {"mark", "", FC_SHOW_TEXT},
    {"caveat", "", FC_SHOW_TEXT},
};

/* Results compete for the mark "fastest" when they differ only in algorithm and protocol. This
 * returns a text that is equal for such results. The caller frees it. */
static char *contest_of(const json_t *row)
{
    static const char *const keys[] = {"platform", "collective", "ranks",  "nodes",
                                       "bytes",    "link_model", "method", "name"};
    g_autoptr(json_t) identity = json_copy(json_object_get(row, "parameters"));
    json_object_del(identity, "algorithm");
    json_object_del(identity, "workload.algorithm");
    json_object_del(identity, "protocol");
    json_object_del(identity, "workload.protocol");
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_object_set(identity, keys[i], json_object_get(row, keys[i]));
    return json_dumps(identity, JSON_COMPACT);
}

static void mark_fastest(json_t *rows)
{
    g_autoptr(json_t) contests = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        g_autofree char *contest = contest_of(json_array_get(rows, i));
        if (!json_object_get(contests, contest))
            json_object_set_new(contests, contest, json_array());
        json_array_append(json_object_get(contests, contest), json_array_get(rows, i));
    }
    const char *contest = NULL;
    json_t *rivals = NULL;
    json_object_foreach(contests, contest, rivals)
    {
        double best_s = fc_rows_largest(rivals, "time_s");
        for (size_t i = 0; i < json_array_size(rivals); i++)
            best_s = MIN(best_s, fc_json_get_number(json_array_get(rivals, i), "time_s"));
        bool contested = fc_rows_differ(rivals, "algorithm") || fc_rows_differ(rivals, "protocol");
        for (size_t i = 0; i < json_array_size(rivals) && contested; i++)
            if (fc_json_get_number(json_array_get(rivals, i), "time_s") <= best_s * (1 + 1e-9))
                json_object_set_new(json_array_get(rivals, i), "mark", json_string("* fastest"));
    }
}

/* Partial results get no mark, since an algorithm that did not finish may be the fastest. */
void fc_results_mark(json_t *rows, const json_t *document)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_object_set_new(json_array_get(rows, i), "label",
                            fc_subjects_algorithm(json_array_get(rows, i)));
    if (!json_object_get(document, "partial"))
        mark_fastest(rows);
}

static void add_rank_times(fc_report *report, const json_t *result)
{
    static const fc_column columns[] = {{"rank", "rank", FC_SHOW_COUNT},
                                        {"time_s", "finishes", FC_SHOW_TIME},
                                        {"lossless_time_s", "if lossless", FC_SHOW_TIME}};
    const json_t *times = json_object_get(result, "rank_time_s"),
                 *lossless = json_object_get(result, "lossless_rank_time_s");
    if (json_array_size(times) > MOST_RANK_TIMES && !report->is_for_page) {
        fc_report_add_text(report, FC_TEXT_REMARK, "--format json gives each rank's time.");
        return;
    }
    g_autoptr(json_t) rows = json_array();
    for (size_t rank = 0; rank < json_array_size(times); rank++)
        json_array_append_new(rows, json_pack("{sisOsO*}", "rank", (int)rank, "time_s",
                                              json_array_get(times, rank), "lossless_time_s",
                                              json_array_get(lossless, rank)));
    fc_report_add_table(report, "The ranks", rows, columns, G_N_ELEMENTS(columns));
}

static size_t count_columns(const fc_column *columns)
{
    size_t count = 0;
    while (columns[count].key)
        count++;
    return count;
}

static void add_details(fc_report *report, const json_t *rows, const fc_result_table *table)
{
    if (!table->details.key || fc_rows_differ(rows, table->details.key))
        return;
    json_t *details = json_object_get(json_array_get(rows, 0), table->details.key);
    fc_report_add_table(report, table->details.title, details, table->details.columns,
                        count_columns(table->details.columns));
    fc_notes_add_algorithms(report, details);
}

static json_t *make_rows(const json_t *results, const fc_workload_kind *const *kinds)
{
    json_t *rows = fc_rows_of_jobs(results);
    if (fc_rows_largest(results, "congestion") < FC_NOTABLE_CONGESTION)
        fc_rows_drop(rows, "congestion");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        if (json_object_get(row, "extrapolated"))
            json_object_set_new(row, "caveat", json_string("extrapolated"));
        /* Measured curves say nothing of the messages inside a call. */
        if (fc_link_model_named(fc_json_get_text(row, "link_model"))->uses_primitives)
            json_object_del(row, "messages");
    }
    for (; *kinds; kinds++) {
        g_autoptr(json_t) own = fc_rows_where(rows, "workload", (*kinds)->name);
        if (!(*kinds)->table.shows_messages)
            fc_rows_drop(own, "messages");
        if ((*kinds)->table.prepare)
            (*kinds)->table.prepare(own);
    }
    return rows;
}

/* Adds a kind's columns to those from `first` on, which other kinds have put there. A key keeps one
 * column, and a new column goes right after the one that it follows in its own kind. */
static void merge_columns(GArray *columns, guint first, const fc_column *own)
{
    guint place = first;
    for (size_t i = 0; own[i].key; i++, place++) {
        guint found = first;
        while (found < columns->len &&
               strcmp(g_array_index(columns, fc_column, found).key, own[i].key) != 0)
            found++;
        if (found < columns->len)
            place = found;
        else
            g_array_insert_val(columns, place, own[i]);
    }
}

static void add_tables(fc_report *report, const json_t *document)
{
    const json_t *results = json_object_get(document, "results");
    g_autofree const fc_workload_kind **kinds = fc_workload_kinds_of(results);
    g_assert(kinds[0]);
    const fc_result_table *table = &kinds[0]->table;
    g_autoptr(json_t) rows = make_rows(results, kinds);
    fc_results_mark(rows, document);
    g_autoptr(GArray) columns = fc_subjects_add(report, rows);
    if (!kinds[1] && table->matrix_caption && json_array_size(rows) > MOST_ROWS &&
        !report->is_for_page && fc_matrix_add(report, rows, columns, kinds[0]->throughput_key)) {
        fc_report_add_text(report, FC_TEXT_REMARK, "%s", table->matrix_caption);
        return;
    }
    guint subject_count = columns->len;
    for (const fc_workload_kind **kind = kinds; *kind; kind++)
        merge_columns(columns, subject_count, (*kind)->table.columns);
    g_array_append_vals(columns, last_columns, G_N_ELEMENTS(last_columns));
    fc_report_add_table(report, "Results", rows, (const fc_column *)(void *)columns->data,
                        columns->len);
    fc_notes_add_algorithms(report, rows);
    if (json_array_size(rows) == 1 && json_object_get(json_array_get(rows, 0), "rank_time_s"))
        add_rank_times(report, json_array_get(rows, 0));
    add_details(report, rows, table);
}

void fc_results_report(fc_report *report, const json_t *document)
{
    add_tables(report, document);
    fc_notes_add(report, document);
}
