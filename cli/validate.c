/* fabricast validate: sets predictions beside measurements. */
#include "base/names.h"
#include "cli/progress.h"
#include "cli/report/results.h"
#include "cli/report/table.h"
#include "validate/comparison.h"

static const fc_flag flags[] = {
    {"collective", "C", "What a log measured, where it does not say", NULL},
    {"nodes", "N", "The nodes that it ran on", NULL},
    {"ranks", "N", "Its ranks in all", NULL},
    {"algorithm", "A", "The algorithm that it ran (default auto)", NULL},
    {"library", "L", "The library that it ran (default: the platform's)", NULL},
    {"buffers", "B", "Where its data was: host or device", NULL},
    {"method", "M", "How it took its times: completion, osu, imb or nccl-tests", NULL},
    {"max-error", "10%", "Exit with status 1 when the median absolute error is above this", NULL},
    {0},
};

static const fc_column columns[] = {
    {"bytes", "size", FC_SHOW_SIZE},          {"algorithm", "algorithm", FC_SHOW_TEXT},
    {"measured_s", "measured", FC_SHOW_TIME}, {"predicted_s", "predicted", FC_SHOW_TIME},
    {"error", "error", FC_SHOW_ERROR},
};

static char *heading_of(const json_t *point)
{
    g_autofree char *log = fc_table_cell(json_object_get(point, "log"), FC_SHOW_TEXT);
    g_autofree char *platform = fc_table_cell(json_object_get(point, "platform"), FC_SHOW_TEXT);
    int ranks = (int)fc_json_get_number(point, "ranks"),
        nodes = (int)fc_json_get_number(point, "nodes");
    return g_strdup_printf(
        "%s: %s, %d rank%s on %d node%s of %s%s\n\n", log, fc_json_get_text(point, "collective"),
        ranks, ranks == 1 ? "" : "s", nodes, nodes == 1 ? "" : "s", platform,
        json_is_true(json_object_get(point, "fitted")) ? " (for fitting, so not in the summary)"
                                                       : "");
}

static void write_table(GString *out, const json_t *document)
{
    const json_t *points = json_object_get(document, "points"),
                 *summary = json_object_get(document, "summary");
    for (size_t i = 0; i < json_array_size(points);) {
        g_autofree char *heading = heading_of(json_array_get(points, i));
        g_autoptr(json_t) rows = json_array();
        for (; i < json_array_size(points); i++) {
            g_autofree char *own = heading_of(json_array_get(points, i));
            if (strcmp(own, heading) != 0)
                break;
            json_array_append(rows, json_array_get(points, i));
        }
        fc_table_write(g_string_append(out, heading), rows, columns, G_N_ELEMENTS(columns));
        g_string_append_c(out, '\n');
    }
    int count = (int)fc_json_get_number(summary, "points");
    if (count)
        g_string_append_printf(
            out, "Absolute error over %d point%s: median %.1f%%, mean %.1f%%, worst %.1f%%\n",
            count, count == 1 ? "" : "s", 100 * fc_json_get_number(summary, "median_abs_error"),
            100 * fc_json_get_number(summary, "mean_abs_error"),
            100 * fc_json_get_number(summary, "max_abs_error"));
    else
        g_string_append(out, "No point is left to test on, so there is no summary.\n");
    fc_results_note_congestion(out, points);
}

static void check_error(fc_invocation *invocation, const json_t *summary, double most)
{
    const json_t *median = json_object_get(summary, "median_abs_error");
    if (json_is_number(median) && json_number_value(median) <= most)
        return;
    invocation->reader.error =
        json_is_number(median)
            ? g_error_new(FC_ERROR, FC_EXIT_CHECK_FAILED,
                          "the median absolute error of %.1f%% is above the limit of %g%%",
                          100 * json_number_value(median), 100 * most)
            : g_error_new(FC_ERROR, FC_EXIT_CHECK_FAILED, "--max-error has no point to test");
}

static void validate(fc_invocation *invocation)
{
    fc_reader *reader = &invocation->reader;
    double most = fc_read_quantity(reader, invocation->flags, "max-error", fc_parse_fraction, -1);
    if (!fc_command_expect(invocation, 1, G_MAXUINT, "a log, a directory or a manifest"))
        return;
    g_autoptr(fc_value) facts = fc_value_new(FC_MAP, FC_NOWHERE);
    for (const fc_flag *flag = flags; flag->name; flag++)
        if (fc_name_index(flag->name, FC_FACT_KEYS) >= 0)
            fc_value_set(&facts, flag->name, fc_value_get(invocation->flags, flag->name));
    g_auto(fc_logs) logs = {0};
    for (guint i = 0; invocation->operands[i]; i++) {
        g_autoptr(fc_value) name = fc_command_operand(invocation, i);
        fc_logs_add(reader, &logs, name, facts);
    }
    fc_progress progress;
    fc_progress_begin(&progress, invocation);
    g_autoptr(json_t) document =
        fc_comparison_run(reader, &logs, invocation->settings, &progress.options);
    fc_progress_end(&progress);
    if (document)
        fc_command_print(invocation, document, "points", write_table);
    if (most >= 0 && fc_reader_ok(reader) && invocation->status == 0)
        check_error(invocation, json_object_get(document, "summary"), most);
}

const fc_command fc_command_validate = {
    .name = "validate",
    .operands = "LOG...",
    .summary = "Compare predictions with measured times",
    .examples =
        "A LOG is the output of a benchmark, a CSV file, a directory of them, a manifest or\n"
        "one of 'fabricast list measurements'.\n\nExamples:\n"
        "  fabricast validate abci-allreduce\n"
        "  fabricast validate --platform edr-64 --nodes 4 --ranks 16 osu_allreduce.txt\n",
    .flags = (const fc_flag *const[]){fc_platform_flags, flags, fc_simulation_flags,
                                      fc_output_flags, NULL},
    .run = validate,
};
