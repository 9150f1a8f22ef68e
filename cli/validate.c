/* fabricast validate: sets predictions beside measurements. */
#include "cli/logs.h"
#include "cli/progress.h"
#include "cli/report/comparison.h"
#include "validate/diagnose/comparison.h"

static const fc_flag flags[] = {
    {"max-error", "10%", "Exit with status 1 when the median absolute error is above this", NULL},
    {"fail-on", "slower", "Exit with status 1 when any log is slower than predicted", NULL},
    {"verdicts", "BOOL",
     "Whether to judge each log, which simulates the slow ones again (default true)", NULL},
    {"report", "FILE.html", "Also write a page with the measured and predicted curves", NULL},
    {0},
};

static void check_error(fc_invocation *invocation, const json_t *summary, double most)
{
    const json_t *median = json_object_get(summary, "median_abs_error");
    if (json_is_number(median) && json_number_value(median) <= most)
        return;
    invocation->diagnostics.error =
        json_is_number(median)
            ? g_error_new(FC_ERROR, FC_ERROR_CHECK,
                          "the median absolute error of %.1f%% is above the limit of %g%%",
                          100 * json_number_value(median), 100 * most)
            : g_error_new(FC_ERROR, FC_ERROR_CHECK, "--max-error has no point to test");
}

static void check_verdicts(fc_invocation *invocation, const json_t *curves)
{
    for (size_t i = 0; i < json_array_size(curves) && fc_is_ok(&invocation->diagnostics); i++)
        if (g_strcmp0(fc_json_get_text(json_array_get(curves, i), "verdict"), "slower") == 0)
            invocation->diagnostics.error =
                g_error_new(FC_ERROR, FC_ERROR_CHECK, "%s is slower than predicted",
                            fc_json_get_text(json_array_get(curves, i), "log"));
}

static void deliver(fc_invocation *invocation, json_t *document)
{
    if (!fc_is_ok(&invocation->diagnostics))
        fc_command_end_early(invocation, 0, 0, NULL);
    g_autoptr(json_t) data = json_copy(document);
    if (fc_value_get(invocation->flags, "report"))
        json_object_set_new(data, "report", fc_report_pack(fc_comparison_report, document));
    g_autoptr(GString) page = fc_command_page(invocation, FC_PAGE_VALIDATION, data);
    fc_command_report(invocation, document, "points", fc_comparison_report);
    fc_command_save(invocation, "report", page);
}

static void validate(fc_invocation *invocation)
{
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    double most =
        fc_read_quantity(diagnostics, invocation->flags, "max-error", fc_parse_fraction, -1);
    bool judges = fc_read_bool(diagnostics, invocation->flags, "verdicts", true);
    bool fails_on_slower =
        fc_read_choice(diagnostics, invocation->flags, "fail-on", "slower", -1) == 0;
    if (fails_on_slower && !judges)
        fc_fail(diagnostics, FC_NOWHERE,
                "--fail-on needs the verdicts; leave out --verdicts false");
    g_auto(fc_logs) logs = {0};
    if (!fc_command_read_logs(invocation, &logs))
        return;
    fc_progress progress;
    fc_progress_begin(&progress, invocation);
    g_autoptr(json_t) document =
        fc_comparison_run(diagnostics, &logs, invocation->settings, &progress.options, judges);
    fc_progress_end(&progress);
    if (json_array_size(json_object_get(document, "points")) == 0 && invocation->stopped_by)
        return;
    if (document)
        deliver(invocation, document);
    if (invocation->partial)
        return;
    if (most >= 0 && fc_is_ok(diagnostics) && invocation->status == 0)
        check_error(invocation, json_object_get(document, "summary"), most);
    if (fails_on_slower)
        check_verdicts(invocation, json_object_get(document, "curves"));
}

const fc_command fc_command_validate = {
    .name = "validate",
    .operands = "LOG...",
    .summary = "Compare predictions with measured times",
    .examples = FC_LOG_HELP
    "Examples:\n"
    "  fabricast validate abci-allreduce\n"
    "  fabricast validate --platform edr-64 --nodes 4 --ranks 16 osu_allreduce.txt\n",
    .flags = (const fc_flag *const[]){fc_platform_flags, fc_log_flags, flags, fc_simulation_flags,
                                      fc_output_flags, NULL},
    .run = validate,
};
