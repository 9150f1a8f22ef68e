/* The results of `plan`, for people: the decision, the candidates by cost, and what was counted. */
#include "cli/report/plan.h"

#include "cli/report/results.h"
#include "cli/report/subjects.h"
#include "cli/report/training.h"

static int compare_costs(const void *left, const void *right)
{
    double a = fc_json_get_number(*(json_t *const *)left, "cost"),
           b = fc_json_get_number(*(json_t *const *)right, "cost");
    return (a > b) - (a < b);
}

static json_t *row_of(json_t *result)
{
    json_t *row = json_copy(result);
    const json_t *bill = json_object_get(result, "bill"),
                 *meets = json_object_get(result, "meets_target");
    for (size_t i = 0; i < json_array_size(bill); i++)
        json_object_set(row, fc_json_get_text(json_array_get(bill, i), "item"),
                        json_object_get(json_array_get(bill, i), "count"));
    if (json_object_get(row, "tokens_per_s"))
        json_object_del(row, "samples_per_s");
    json_object_update_new(
        row, json_pack("{ss*ssss}", "target",
                       !meets                ? NULL
                       : json_is_true(meets) ? "met"
                                             : "missed",
                       "frontier", json_is_true(json_object_get(row, "on_frontier")) ? "yes" : "no",
                       "mark",
                       json_is_true(json_object_get(row, "chosen"))         ? "* chosen"
                       : json_is_false(json_object_get(row, "fits_memory")) ? "does not fit"
                                                                            : ""));
    return row;
}

void fc_plan_write(GString *out, const json_t *document)
{
    static const fc_column times[] = {{"candidate", "candidate", FC_SHOW_TEXT},
                                      {"cost", "cost", FC_SHOW_MONEY},
                                      {"time_s", "time", FC_SHOW_TIME},
                                      {"time_min_s", "least", FC_SHOW_TIME},
                                      {"time_max_s", "most", FC_SHOW_TIME},
                                      {"samples_per_s", "samples/s", FC_SHOW_RATE},
                                      {"tokens_per_s", "tokens/s", FC_SHOW_RATE},
                                      {"steps_per_s", "steps/s", FC_SHOW_RATE},
                                      {"busbw_Bps", "busbw", FC_SHOW_BANDWIDTH},
                                      {"speedup", "speed-up", FC_SHOW_FACTOR},
                                      {"target", "target", FC_SHOW_TEXT},
                                      {"frontier", "frontier", FC_SHOW_TEXT},
                                      {"mark", "", FC_SHOW_TEXT}};
    static const fc_column counts[] = {
        {"candidate", "parts", FC_SHOW_TEXT},
        {"nodes", "nodes", FC_SHOW_COUNT},
        {"NICs", "NICs", FC_SHOW_COUNT},
        {"switches", "switches", FC_SHOW_COUNT},
        {"cables to NICs", "cables to NICs", FC_SHOW_COUNT},
        {"cables between switches", "cables between switches", FC_SHOW_COUNT}};
    const json_t *results = json_object_get(document, "results"),
                 *summary = json_object_get(json_object_get(document, "plan"), "summary");
    for (size_t i = 0; i < json_array_size(summary); i++)
        fc_append_paragraph(out, json_string_value(json_array_get(summary, i)));
    g_autoptr(json_t) by_cost = fc_rows_sorted(results, compare_costs), rows = json_array();
    for (size_t i = 0; i < json_array_size(by_cost); i++)
        json_array_append_new(rows, row_of(json_array_get(by_cost, i)));
    g_autoptr(GArray) differing = g_array_new(FALSE, FALSE, sizeof(fc_column));
    fc_subjects_write(g_string_append_c(out, '\n'), results, differing);
    fc_table_write(out, rows, times, G_N_ELEMENTS(times));
    fc_table_write(g_string_append_c(out, '\n'), rows, counts, G_N_ELEMENTS(counts));
    fc_results_note_prices(out, results);
    fc_training_note_estimates(out, results);
}
