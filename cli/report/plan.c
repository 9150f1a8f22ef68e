/* The results of `plan`, for people: the decision, the candidates by cost, and their bills. */
#include "cli/report/plan.h"

#include "cli/report/notes.h"
#include "cli/report/results.h"
#include "cli/report/subjects.h"

static int compare_by(const char *key, const void *left, const void *right)
{
    double a = fc_json_get_number(*(json_t *const *)left, key),
           b = fc_json_get_number(*(json_t *const *)right, key);
    return (a > b) - (a < b);
}

/* Layouts that cost the same are sorted by their time. */
static int compare_costs(const void *left, const void *right)
{
    int order = compare_by("cost", left, right);
    return order || !json_object_get(*(json_t *const *)left, "found_layout")
               ? order
               : compare_by("time_s", left, right);
}

/* "cost, USD". The caller frees it. */
static char *with_currency(const char *heading, const json_t *result)
{
    const char *currency = fc_json_get_text(result, "currency");
    return g_strconcat(heading, currency ? ", " : NULL, currency, NULL);
}

static json_t *row_of(json_t *result, const char *measure)
{
    json_t *row = json_copy(result);
    const json_t *meets = json_object_get(result, "meets_target"),
                 *leads = json_object_get(result, "on_frontier");
    /* The rate of several jobs is their sum, which does not go with the step of the slowest. */
    if ((json_object_get(row, "tokens_per_s") || json_object_get(row, "jobs")) &&
        strcmp(measure, "samples_per_s") != 0)
        json_object_del(row, "samples_per_s");
    if (meets)
        json_object_set_new(row, "target", json_string(json_is_true(meets) ? "met" : "missed"));
    if (leads)
        json_object_set_new(row, "frontier", json_string(json_is_true(leads) ? "yes" : "no"));
    if (json_is_true(json_object_get(row, "chosen")))
        json_object_set_new(row, "mark", json_string("* chosen"));
    else if (json_object_get(row, "why_missed"))
        json_object_set(row, "mark", json_object_get(row, "why_missed"));
    else if (json_object_get(row, "extrapolated"))
        json_object_set_new(row, "mark", json_string("extrapolated"));
    return row;
}

static void add_candidates(fc_report *report, const json_t *by_cost, const char *measure)
{
    g_autofree char *cost = with_currency("cost", json_array_get(by_cost, 0));
    const fc_column columns[] = {{"candidate", "candidate", FC_SHOW_TEXT},
                                 {"cost", cost, FC_SHOW_MONEY},
                                 {"time_s", "time", FC_SHOW_TIME},
                                 FC_RANGE_COLUMN,
                                 {"time_min_s", "least", FC_SHOW_TIME},
                                 {"time_max_s", "most", FC_SHOW_TIME},
                                 {"held_time_s", "algorithm held", FC_SHOW_TIME},
                                 {"samples_per_s", "samples/s", FC_SHOW_RATE},
                                 {"tokens_per_s", "tokens/s", FC_SHOW_RATE},
                                 {"steps_per_s", "steps/s", FC_SHOW_RATE},
                                 {"busbw_Bps", "busbw", FC_SHOW_BANDWIDTH},
                                 {"speedup", "speed-up", FC_SHOW_FACTOR},
                                 {"target", "target", FC_SHOW_TEXT},
                                 {"frontier", "frontier", FC_SHOW_TEXT},
                                 {"mark", "", FC_SHOW_TEXT}};
    g_autoptr(json_t) rows = json_array();
    for (size_t i = 0; i < json_array_size(by_cost); i++)
        json_array_append_new(rows, row_of(json_array_get(by_cost, i), measure));
    fc_report_add_table(report, "The candidates, cheapest first", rows, columns,
                        G_N_ELEMENTS(columns));
    fc_notes_add_algorithms(report, rows);
}

/* Has a column for each item that any of the bills lists. */
static void add_counts(fc_report *report, const json_t *by_cost)
{
    g_autoptr(json_t) rows = json_array();
    g_autoptr(json_t) items = json_object();
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(fc_column));
    g_array_append_vals(columns, &(fc_column){"candidate", "parts", FC_SHOW_TEXT}, 1);
    for (size_t i = 0; i < json_array_size(by_cost); i++) {
        const json_t *result = json_array_get(by_cost, i), *bill = json_object_get(result, "bill");
        json_t *row = json_pack("{sO}", "candidate", json_object_get(result, "candidate"));
        for (size_t j = 0; j < json_array_size(bill); j++) {
            const char *item = fc_json_get_text(json_array_get(bill, j), "item");
            json_object_set(row, item, json_object_get(json_array_get(bill, j), "count"));
            if (!json_object_get(items, item))
                g_array_append_vals(columns, &(fc_column){item, item, FC_SHOW_COUNT}, 1);
            json_object_set_new(items, item, json_true());
        }
        json_array_append_new(rows, row);
    }
    fc_report_add_table(report, "The parts of each", rows, (const fc_column *)(void *)columns->data,
                        columns->len);
}

static void add_bill(fc_report *report, const json_t *result)
{
    g_autoptr(json_t) rows = json_deep_copy(json_object_get(result, "bill"));
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!json_object_get(json_array_get(rows, i), "price"))
            json_object_set_new(json_array_get(rows, i), "price", json_string("no price"));
    json_array_append_new(
        rows, json_pack("{sssO}", "item", "total", "cost", json_object_get(result, "cost")));
    bool is_chosen = json_is_true(json_object_get(result, "chosen"));
    g_autofree char *title = g_strconcat("The bill for ", fc_json_get_text(result, "candidate"),
                                         is_chosen ? " (chosen)" : "", NULL);
    g_autofree char *price = with_currency("unit price", result),
                    *cost = with_currency("cost", result);
    const fc_column columns[] = {{"item", is_chosen ? "bill of the choice" : "bill", FC_SHOW_TEXT},
                                 {"count", "count", FC_SHOW_COUNT},
                                 {"price", price, FC_SHOW_MONEY},
                                 {"cost", cost, FC_SHOW_MONEY}};
    fc_report_add_table(report, title, rows, columns, G_N_ELEMENTS(columns));
}

/* The chosen candidate's comes first, and only a page has room for the others. */
static void add_bills(fc_report *report, const json_t *by_cost)
{
    for (int pass = 0; pass < (report->is_for_page ? 2 : 1); pass++)
        for (size_t i = 0; i < json_array_size(by_cost); i++) {
            const json_t *result = json_array_get(by_cost, i);
            report->part = (int)i;
            if (json_is_true(json_object_get(result, "chosen")) == (pass == 0))
                add_bill(report, result);
        }
    report->part = FC_WHOLE_DOCUMENT;
}

static void add_layout_keys(fc_report *report, const json_t *results)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *result = json_array_get(results, i), *value = NULL;
        const char *key = NULL;
        if (json_is_true(json_object_get(result, "chosen")))
            json_object_foreach(json_object_get(result, "layout_keys"), key, value)
                g_string_append_printf(text, "%s%s: %s", text->len ? ", " : "", key,
                                       json_string_value(value));
    }
    if (text->len)
        fc_report_add_text(report, FC_TEXT_NOTE, "The chosen layout has the keys %s.", text->str);
}

void fc_decision_report(fc_report *report, const json_t *document)
{
    const json_t *results = json_object_get(document, "results"),
                 *plan = json_object_get(document, "plan"),
                 *summary = json_object_get(plan, "summary");
    for (size_t i = 0; i < json_array_size(summary); i++)
        fc_report_add_text(report, FC_TEXT_LEAD, "%s",
                           json_string_value(json_array_get(summary, i)));
    g_autoptr(json_t) by_cost = fc_rows_sorted(results, compare_costs);
    if (json_object_get(json_array_get(results, 0), "bill")) {
        fc_subjects_add_shared(report, results);
        add_candidates(report, by_cost, fc_json_get_text(plan, "measure"));
        add_counts(report, by_cost);
        add_bills(report, by_cost);
        fc_notes_add(report, document);
    } else {
        g_autoptr(json_t) sorted = json_copy((json_t *)document);
        json_object_set(sorted, "results", by_cost);
        fc_results_report(report, sorted);
    }
    add_layout_keys(report, by_cost);
}
