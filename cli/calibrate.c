/* fabricast calibrate: fits a platform to measurements. */
#include <stdio.h>
#include <unistd.h>

#include "base/yaml_write.h"
#include "cli/logs.h"
#include "cli/report/calibration.h"
#include "validate/calibrate/calibration.h"

static const fc_flag flags[] = {
    FC_JOBS_FLAG,
    {"output", "FILE", "Write the platform to a file, and the report to standard output", NULL},
    {"format", "F", "Of the report: table (the default), csv or json", NULL},
    {0},
};

/* The calibrated platform takes the name of its file. */
static void name_after_file(const char *path, fc_value **platform)
{
    g_autofree char *name = g_path_get_basename(path);
    name[strcspn(name, ".")] = '\0';
    if (*name)
        fc_value_set_text(platform, "name", name, FC_NOWHERE);
}

/* The platform goes to standard output, and the report to standard error. With -o or --format, the
 * report goes to standard output instead. */
static void deliver(fc_invocation *invocation, fc_value **platform, const json_t *report)
{
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    g_autofree char *path = g_strdup(fc_read_text(diagnostics, invocation->flags, "output", "-"));
    bool has_file = strcmp(path, "-") != 0;
    if (has_file)
        name_after_file(path, platform);
    g_autoptr(GString) yaml = fc_yaml_write(*platform);
    fc_value_set(&invocation->flags, "output", NULL);
    if (has_file)
        fc_command_write(invocation, path, yaml);
    if (!fc_is_ok(diagnostics))
        return;
    if (has_file || fc_value_get(invocation->flags, "format")) {
        fc_command_print(invocation, report, "parameters", fc_calibration_write);
        return;
    }
    g_autoptr(GString) table = g_string_new(NULL);
    fc_calibration_write(table, report);
    fc_command_emit(invocation, yaml);
    (void)fputs(table->str, stderr);
}

static void show_stage(const char *stage)
{
    (void)fprintf(stderr, "%s...\n", stage);
}

static void calibrate(fc_invocation *invocation)
{
    int jobs = fc_command_jobs(invocation);
    g_auto(fc_logs) logs = {0};
    if (!fc_command_read_logs(invocation, &logs))
        return;
    fc_logs_warn_of_failures(&invocation->diagnostics, &logs);
    if (!fc_is_ok(&invocation->diagnostics))
        return;
    g_autoptr(fc_value) platform = NULL;
    g_autoptr(json_t) report =
        fc_calibrate(&invocation->diagnostics, &logs, invocation->settings, jobs,
                     isatty(STDERR_FILENO) ? show_stage : NULL, &platform);
    if (report)
        deliver(invocation, &platform, report);
}

const fc_command fc_command_calibrate = {
    .name = "calibrate",
    .operands = "LOG...",
    .summary = "Fit a platform to measurements of one or two nodes",
    .examples = FC_LOG_HELP
    "Without --platform, one is drafted from the logs.\n\nExamples:\n"
    "  fabricast calibrate osu_latency.txt osu_bw.txt -o my-cluster.yaml\n"
    "  fabricast calibrate --platform h100-ndr one-node.txt two-nodes.txt -o my-cluster.yaml\n",
    .flags = (const fc_flag *const[]){fc_platform_flags, fc_log_flags, flags, NULL},
    .updates_platform = true,
    .run = calibrate,
};
