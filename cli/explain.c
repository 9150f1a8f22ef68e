/* fabricast explain: where a run's time goes, and what would shorten it. */
#include "sim/analysis/explain/explain.h"

#include "cli/report/explanation.h"
#include "cli/study.h"

static const fc_flag flags[] = {
    {"latency-budget", "1%", "Also find the added latency, and GPU slack, that cost this much time",
     NULL},
    {0},
};

static void explain(fc_invocation *invocation)
{
    static const double LARGEST_BUDGET = 100;
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    const fc_value *given = fc_value_get(invocation->flags, "latency-budget");
    double budget = fc_read_quantity(diagnostics, given, NULL, fc_parse_fraction, 0);
    if (given && (budget == 0 || budget > LARGEST_BUDGET))
        fc_fail(diagnostics, given->at,
                "a budget is above 0 and up to 10000%%; write one such as 1%%");
    g_auto(fc_study_command) command = {0};
    if (!fc_study_command_load(&command, invocation) || !fc_study_command_expand(&command))
        return;
    if (fc_study_command_begin(&command))
        fc_explain(diagnostics, command.study, &command.progress.options, budget);
    g_autoptr(json_t) document = fc_study_command_end(&command);
    if (document)
        fc_study_command_print(&command, document, true, fc_explanation_report);
}

const fc_command fc_command_explain = {
    .name = "explain",
    .operands = "[SCENARIO]",
    .summary = "Say where the time goes, and what would shorten it",
    .examples =
        "Examples:\n"
        "  fabricast explain --platform hdr-256 --collective alltoall --ranks 256 --size 64KiB\n"
        "  fabricast explain --platform a100-hdr --model resnet50 --batch 128 --ranks 64 "
        "--latency-budget 1%\n",
    .flags = (const fc_flag *const[]){fc_platform_flags, fc_workload_flags, fc_study_flags, flags,
                                      fc_simulation_flags, fc_output_flags, NULL},
    .run = explain,
};
