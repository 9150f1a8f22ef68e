/* fabricast run: simulates a scenario, or what the flags describe. */
#include "base/names.h"
#include "cli/report/results.h"
#include "cli/study.h"
#include "sim/study/goal_export.h"
#include "sim/study/rules_export.h"
#include "sim/study/tuner_export.h"

static const fc_flag flags[] = {
    {"export-goal", "FILE", "Also write the run as a GOAL schedule", NULL},
    {"export-rules", "FILE",
     "Also write the fastest choices as Open MPI's rules, or with --library nccl for NCCL's tuner",
     NULL},
    {0},
};

/* The schedule is made first, so that what GOAL cannot express is refused at once. */
static GString *make_schedule(fc_invocation *invocation, const fc_study *study)
{
    const fc_value *file =
        fc_read_scalar(&invocation->diagnostics, invocation->flags, "export-goal");
    if (file && study->len > 1)
        fc_fail(
            &invocation->diagnostics, file->at,
            "a schedule holds one run, and these are %u; give one size, algorithm and rank count",
            study->len);
    return file && fc_is_ok(&invocation->diagnostics)
               ? fc_goal_export(&invocation->diagnostics, fc_study_point(study, 0))
               : NULL;
}

static bool names_nccl(const fc_invocation *invocation, const fc_value *scenario)
{
    const fc_value *given = fc_value_get(invocation->settings, "library");
    return fc_library_applies("nccl", given ? given : fc_value_get(scenario, "library"));
}

static void compare_all(fc_value **scenario, const char *key)
{
    const fc_value *given = fc_value_at(*scenario, key);
    if (!given || (given->text && fc_name_equal(given->text, "auto")))
        fc_value_set_text(scenario, key, "all", FC_NOWHERE);
}

/* --export-rules compares all the algorithms under Open MPI, unless the scenario says otherwise. */
static void set_defaults_for_rules(fc_diagnostics *diagnostics, bool for_nccl, fc_value **scenario)
{
    compare_all(scenario, "workload.algorithm");
    if (for_nccl)
        compare_all(scenario, "workload.protocol");
    else if (!fc_read_scalar(diagnostics, *scenario, "library"))
        fc_value_set_text(scenario, "library", "openmpi-4.1", FC_NOWHERE);
}

static void run(fc_invocation *invocation)
{
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    bool wants_rules = fc_value_get(invocation->flags, "export-rules");
    g_auto(fc_study_command) command = {0};
    if (!fc_study_command_load(&command, invocation))
        return;
    bool for_nccl = names_nccl(invocation, command.scenario);
    if (wants_rules)
        set_defaults_for_rules(diagnostics, for_nccl, &command.scenario);
    if (!fc_study_command_expand(&command))
        return;
    if (wants_rules)
        (for_nccl ? fc_tuner_check : fc_rules_check)(diagnostics, command.study);
    g_autoptr(GString) schedule = make_schedule(invocation, command.study);
    if (fc_study_command_begin(&command))
        fc_sweep_run(diagnostics, command.study, &command.progress.options);
    g_autoptr(json_t) document = fc_study_command_end(&command);
    if (document)
        fc_study_command_print(&command, document, false, fc_results_report);
    /* A rules file cannot be marked as partial, and rules from only some points would be wrong. */
    g_autoptr(GString) rules = wants_rules && document && !invocation->partial
                                   ? (for_nccl ? fc_tuner_export : fc_rules_export)(command.study)
                                   : NULL;
    fc_command_save(invocation, "export-rules", rules);
    fc_command_save(invocation, "export-goal", schedule);
}

const fc_command fc_command_run = {
    .name = "run",
    .operands = "[SCENARIO]",
    .summary = "Predict the time of a collective or another workload",
    .examples =
        "Examples:\n"
        "  fabricast run --platform edr-64 --collective allreduce --algorithm all --size 8..64MiB\n"
        "  fabricast run allreduce-algorithms --vary network.link=edr,ndr\n"
        "  fabricast run --platform a100-hdr --model resnet50 --batch 128 --ranks 8..512\n"
        "  fabricast run --platform loggops --link-model loggp --replay schedule.goal\n",
    .flags = (const fc_flag *const[]){fc_platform_flags, fc_workload_flags, fc_study_flags, flags,
                                      fc_simulation_flags, fc_output_flags, NULL},
    .run = run,
};
