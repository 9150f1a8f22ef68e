/* fabricast validate: sets predictions beside measurements. */
#include "cli/logs.h"
#include "cli/progress.h"
#include "cli/report/comparison.h"
#include "cli/report/overview.h"
#include "validate/diagnose/comparison.h"

static const fc_flag flags[] = {
    {"network", "8xndr",
     "The NICs of a node and their link, or only the link (default: the platform's)", NULL},
    {"max-error", "10%", "Exit with status 1 when the median absolute error is above this", NULL},
    {"fail-on", "slower",
     "Exit with status 1 when any log is slower than predicted, a run has failed, or there is a "
     "suspect",
     NULL},
    {"verdicts", "BOOL",
     "Whether to judge each log, which simulates the slow ones again (default true)", NULL},
    {"overview", "BOOL",
     "A line for each kind of run in place of a table for each (default: for a folder, or repeated "
     "runs)",
     NULL},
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

static void fail_check(fc_invocation *invocation, const char *subject, const char *verb,
                       const char *rest)
{
    if (subject && fc_is_ok(&invocation->diagnostics))
        invocation->diagnostics.error =
            g_error_new(FC_ERROR, FC_ERROR_CHECK, "%s%s%s", subject, verb, rest);
}

static void check_health(fc_invocation *invocation, const json_t *document)
{
    const json_t *host = json_array_get(json_object_get(document, "suspects"), 0),
                 *part = json_array_get(json_object_get(document, "suspect_parts"), 0),
                 *failure = json_array_get(json_object_get(document, "failures"), 0);
    g_autoptr(json_t) slower =
        fc_rows_where(json_object_get(document, "curves"), "verdict", "slower");
    fail_check(invocation, fc_json_get_text(host, "host"),
               " is a suspect: ", fc_json_get_text(host, "reason"));
    fail_check(invocation, fc_json_get_text(part, "part"),
               " may be at fault: ", fc_json_get_text(part, "reason"));
    fail_check(invocation, fc_json_get_text(json_array_get(slower, 0), "log"),
               " is slower than predicted", "");
    fail_check(invocation, fc_json_get_text(failure, "log"), ": ",
               fc_json_get_text(failure, "reason"));
}

/* A table for each of many like runs would hide what differs between them. */
static bool suits_overview(const fc_logs *logs, const json_t *document)
{
    enum { REPEATS = 4 };
    const json_t *kinds = json_object_get(document, "kinds");
    const fc_curve *first = logs->curves->len ? logs->curves->pdata[0] : NULL;
    bool has_several_files = logs->failures->len > 0, has_hosts = false;
    for (guint i = 0; i < logs->curves->len; i++) {
        const fc_curve *curve = logs->curves->pdata[i];
        if (curve->workload)
            return false;
        has_several_files |= curve->at.source != first->at.source;
        has_hosts |= curve->hosts != NULL;
    }
    return first && ((logs->has_folder && has_several_files) ||
                     (has_hosts && fc_rows_largest(kinds, "runs") >= REPEATS));
}

static void deliver(fc_invocation *invocation, json_t *document, bool is_overview)
{
    fc_reporter *reporter = is_overview ? fc_overview_report : fc_comparison_report;
    if (!fc_is_ok(&invocation->diagnostics))
        fc_command_end_early(invocation, 0, 0, NULL);
    g_autoptr(json_t) data = json_copy(document);
    if (fc_value_get(invocation->flags, "report"))
        json_object_update_new(data,
                               json_pack("{sosb}", "report", fc_report_pack(reporter, document),
                                         "is_overview", is_overview));
    g_autoptr(GString) page = fc_command_page(invocation, FC_PAGE_VALIDATION, data);
    fc_command_report(invocation, document, "points", reporter);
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
    /* One log without any times is bad input. Among others it is a finding. */
    if (logs.curves->len == 0 && logs.failures->len == 1 &&
        !((const fc_curve *)logs.failures->pdata[0])->ran_alone)
        fc_logs_warn_of_failures(diagnostics, &logs);
    g_auto(fc_machine) machine = fc_machine_new(diagnostics, &logs, invocation->settings,
                                                fc_value_get(invocation->flags, "network"));
    int overview = fc_value_get(invocation->flags, "overview")
                       ? fc_read_bool(diagnostics, invocation->flags, "overview", false)
                       : -1;
    if (!fc_is_ok(diagnostics))
        return;
    fc_progress progress;
    fc_progress_begin(&progress, invocation);
    g_autoptr(json_t) document =
        fc_comparison_run(diagnostics, &logs, &machine, &progress.options, judges);
    fc_progress_end(&progress);
    if (json_array_size(json_object_get(document, "points")) == 0 && invocation->stopped_by)
        return;
    if (document)
        deliver(invocation, document, overview < 0 ? suits_overview(&logs, document) : overview);
    if (invocation->partial)
        return;
    if (most >= 0 && fc_is_ok(diagnostics) && invocation->status == 0)
        check_error(invocation, json_object_get(document, "summary"), most);
    if (fails_on_slower)
        check_health(invocation, document);
}

const fc_command fc_command_validate = {
    .name = "validate",
    .operands = "LOG...",
    .summary = "Compare logs with predictions and with one another, and find faults",
    .examples = FC_LOG_HELP
    "Without --platform, one is assumed from the logs.\n\nExamples:\n"
    "  fabricast validate all_reduce_perf.txt --network 8xndr\n"
    "  fabricast validate pairs/ --report pairs.html\n"
    "  fabricast validate abci-allreduce\n"
    "  fabricast validate --platform edr-64 --nodes 4 --ranks 16 osu_allreduce.txt\n",
    .flags = (const fc_flag *const[]){fc_platform_flags, fc_log_flags, flags, fc_simulation_flags,
                                      fc_output_flags, NULL},
    .run = validate,
};
