/* The report of `calibrate`, for people. */
#include "cli/report/calibration.h"

#include <gsl/gsl_statistics_double.h>
#include <stdbool.h>

#include "cli/report/table.h"

static const fc_column log_columns[] = {
    {"log", "fitted on", FC_SHOW_TEXT},
    {"collective", "collective", FC_SHOW_TEXT},
    {"nodes", "nodes", FC_SHOW_COUNT},
    {"ranks", "ranks", FC_SHOW_COUNT},
    {"points", "points", FC_SHOW_COUNT},
    {"median_abs_error", "median error", FC_SHOW_SHARE},
    {"uncorrected_median_abs_error", "without correction", FC_SHOW_SHARE},
    {"max_abs_error", "worst error", FC_SHOW_SHARE},
};

static const fc_column parameter_columns[] = {
    {"key", "parameter", FC_SHOW_TEXT}, {"from_bytes", "from", FC_SHOW_SIZE},
    {"text", "value", FC_SHOW_TEXT},    {"interval", "95% interval", FC_SHOW_TEXT},
    {"mark", "", FC_SHOW_TEXT},
};

static void write_list(GString *out, const char *heading, const json_t *items)
{
    for (size_t i = 0; i < json_array_size(items); i++) {
        g_string_append_printf(out, "%s- ", i ? "" : heading);
        fc_append_printable(out, json_string_value(json_array_get(items, i)));
        g_string_append_c(out, '\n');
    }
}

/* `runs` holds a row of the table, followed by the error of each run that the row sums up. */
static void sum_up_runs(const json_t *runs)
{
    size_t count = json_array_size(runs) - 1;
    g_autofree double *errors = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        errors[i] = json_number_value(json_array_get(runs, i + 1));
    double most = gsl_stats_max(errors, 1, count);
    json_object_update_new(json_array_get(runs, 0),
                           json_pack("{sfsnsIsf}", "max_abs_error", most, "ranks", "points",
                                     (json_int_t)count, "median_abs_error",
                                     gsl_stats_median(errors, 1, count)));
}

/* Training runs from the same file and on the same number of nodes share a row. */
static json_t *gather_runs(const json_t *logs)
{
    json_t *rows = json_array();
    g_autoptr(json_t) gathered = json_object();
    for (size_t i = 0; i < json_array_size(logs); i++) {
        g_autoptr(json_t) log = json_copy(json_array_get(logs, i));
        g_autofree char *name = g_strdup_printf("%g %s", fc_json_get_number(log, "nodes"),
                                                fc_json_get_text(log, "log"));
        bool is_run = !g_strcmp0(fc_json_get_text(log, "collective"), "training");
        if (!is_run || !json_object_get(gathered, name))
            json_array_append(rows, log);
        if (!is_run)
            continue;
        if (!json_object_get(gathered, name))
            json_object_set_new(gathered, name, json_pack("[O]", log));
        json_array_append(json_object_get(gathered, name),
                          json_object_get(log, "median_abs_error"));
    }
    for (void *entry = json_object_iter(gathered); entry;
         entry = json_object_iter_next(gathered, entry))
        sum_up_runs(json_object_iter_value(entry));
    return rows;
}

static void write_parameters(GString *out, const json_t *parameters)
{
    g_autoptr(json_t) rows = json_deep_copy(parameters);
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (json_object_get(json_array_get(rows, i), "from_other_machines"))
            json_object_set_new(json_array_get(rows, i), "mark", json_string("*"));
    fc_table_write(out, rows, parameter_columns, G_N_ELEMENTS(parameter_columns));
    if (fc_rows_any_have(rows, "mark"))
        g_string_append(out, "\n* Other values fit the logs as well, so the fit prefers what other "
                             "machines showed.\n");
}

void fc_calibration_write(GString *out, const json_t *report)
{
    g_autoptr(json_t) logs = gather_runs(json_object_get(report, "logs"));
    fc_table_write(out, logs, log_columns, G_N_ELEMENTS(log_columns));
    write_parameters(g_string_append_c(out, '\n'), json_object_get(report, "parameters"));
    write_list(out, "\nTo be surer, measure:\n", json_object_get(report, "measure_next"));
    write_list(
        out, "\nThis machine is slower than its hardware should be, and the platform now is too:\n",
        json_object_get(report, "shortfalls"));
}
