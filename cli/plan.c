/* fabricast plan: the cheapest of a study's platforms that meets a target. */
#include "sim/analysis/plan/plan.h"

#include "cli/report/plan.h"
#include "cli/study.h"
#include "models/workload/training/layout_search.h"
#include "sim/analysis/explain/explain.h"
#include "sim/study/scenario.h"

enum { USUAL_SEEDS = 5, USUAL_LAYOUTS = 8 };

static const fc_flag flags[] = {
    {"target-time", "T", "The longest that the workload, or a step of training, may take", NULL},
    {"target-throughput", "N", "Or the fewest samples a second; steps, for molecular dynamics",
     NULL},
    {0},
};

static fc_value *find_target(const fc_study_command *command)
{
    fc_value *target = NULL;
    for (const fc_flag *flag = flags; flag->name; flag++) {
        const fc_value *given = fc_value_get(command->invocation->flags, flag->name);
        if (given)
            fc_value_set(&target, flag->name + strlen("target-"), given);
    }
    return target ? target : fc_value_ref(fc_value_get(command->scenario, "target"));
}

/* A plan must know whether two candidates differ by more than noise, so random points get several
 * seeds. It also says why one is slower, so each records the causes of its time. A layout's own
 * result says that, and one seed is enough to rank it. */
static void prepare_points(fc_study *study)
{
    for (guint i = 0; i < study->len; i++) {
        fc_point *point = fc_study_point(study, i);
        if (json_object_get(point->result, "found_layout"))
            continue;
        if (json_object_get(point->result, "depends_on_seed") &&
            !fc_value_get(point->scenario, "repeat") && !(point->watches & FC_WATCH_TIMELINE))
            point->repeat = USUAL_SEEDS;
        if (fc_point_can_be_explained(NULL, point))
            point->watches |= FC_WATCH_CAUSES;
    }
}

/* Without prices there is nothing to choose but a layout. So a transformer's is searched if it is
 * left open. A mistake in the scenario is reported when it is expanded. */
static void search_open_layout(fc_study_command *command)
{
    g_auto(fc_diagnostics) quiet = {0};
    const fc_invocation *invocation = command->invocation;
    g_autoptr(fc_cases) cases =
        fc_cases_new(&quiet, command->scenario, invocation->settings, invocation->varied);
    g_auto(fc_case) first = cases ? fc_cases_get(&quiet, cases, 0) : (fc_case){0};
    g_autoptr(fc_platform) platform =
        first.platform ? fc_platform_read(&quiet, first.platform) : NULL;
    if (platform && !json_object_get(platform->cost, "bill") &&
        fc_layout_is_open(fc_value_get(first.scenario, "workload")))
        fc_value_set_text(&command->scenario, "workload.layouts",
                          fc_format_exact(USUAL_LAYOUTS).text, FC_NOWHERE);
}

static void plan(fc_invocation *invocation)
{
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    g_auto(fc_study_command) command = {0};
    if (!fc_study_command_load(&command, invocation))
        return;
    search_open_layout(&command);
    if (!fc_study_command_expand(&command))
        return;
    g_autoptr(fc_value) given = find_target(&command);
    fc_target target = fc_decision_prepare(diagnostics, command.study, given);
    prepare_points(command.study);
    if (fc_study_command_begin(&command))
        fc_sweep_run(diagnostics, command.study, &command.progress.options);
    g_autoptr(json_t) document = fc_study_command_end(&command);
    if (!document)
        return;
    json_t *decision = invocation->partial ? fc_decision_withhold(command.study, target)
                                           : fc_decision_make(command.study, target);
    json_object_set_new(document, "plan", decision);
    fc_study_command_print(&command, document, true, fc_decision_report);
    if (!fc_json_get_text(decision, "chosen"))
        invocation->status = FC_ERROR_CHECK;
}

const fc_command fc_command_plan = {
    .name = "plan",
    .operands = "[SCENARIO]",
    .summary = "Find the cheapest platform that meets a target, or a transformer's fastest layout",
    .examples =
        "Examples:\n"
        "  fabricast plan plan-1024-gpus\n"
        "  fabricast plan --platform h100-ndr --model llama3-8b --ranks 32 --set global_batch=64\n"
        "  fabricast plan --platform h100-ndr --collective alltoall --ranks 512 --size "
        "1MiB --target-time 20ms \\\n"
        "      --set prices=example-ndr --vary network.topology.oversubscription=1,2,4\n",
    .flags = (const fc_flag *const[]){flags, fc_platform_flags, fc_workload_flags, fc_study_flags,
                                      fc_simulation_flags, fc_output_flags, NULL},
    .run = plan,
};
