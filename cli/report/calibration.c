/* The report of `calibrate`, for people. */
#include "cli/report/calibration.h"

#include "cli/report/table.h"

static const fc_column log_columns[] = {
    {"log", "fitted on", FC_SHOW_TEXT},  {"collective", "collective", FC_SHOW_TEXT},
    {"nodes", "nodes", FC_SHOW_COUNT},   {"ranks", "ranks", FC_SHOW_COUNT},
    {"points", "points", FC_SHOW_COUNT}, {"median_abs_error", "median error", FC_SHOW_SHARE},
};

static const fc_column parameter_columns[] = {
    {"key", "parameter", FC_SHOW_TEXT},
    {"from_bytes", "from", FC_SHOW_SIZE},
    {"text", "value", FC_SHOW_TEXT},
    {"interval", "95% interval", FC_SHOW_TEXT},
};

static void write_list(GString *out, const char *heading, const json_t *items)
{
    for (size_t i = 0; i < json_array_size(items); i++) {
        g_string_append_printf(out, "%s- ", i ? "" : heading);
        fc_append_printable(out, json_string_value(json_array_get(items, i)));
        g_string_append_c(out, '\n');
    }
}

void fc_calibration_write(GString *out, const json_t *report)
{
    fc_table_write(out, json_object_get(report, "logs"), log_columns, G_N_ELEMENTS(log_columns));
    fc_table_write(g_string_append_c(out, '\n'), json_object_get(report, "parameters"),
                   parameter_columns, G_N_ELEMENTS(parameter_columns));
    write_list(out, "\nTo determine the rest, measure:\n", json_object_get(report, "measure_next"));
    write_list(
        out, "\nThis machine is slower than its hardware should be, and the platform now is too:\n",
        json_object_get(report, "shortfalls"));
}
