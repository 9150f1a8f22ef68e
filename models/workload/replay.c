/* The workload that replays a GOAL schedule. */
#include "models/workload/goal.h"
#include "models/workload/workload.h"

static fc_schedule *read_schedule(fc_reader *reader, const fc_value *workload, bool header_only)
{
    const fc_value *trace =
        fc_read_scalar(reader, fc_read_required(reader, workload, "trace", "schedule.goal"), NULL);
    g_autofree char *path = trace ? fc_value_path(trace) : NULL;
    return path ? fc_goal_read(reader, path, header_only) : NULL;
}

static void imply(fc_reader *reader, const fc_platform *platform G_GNUC_UNUSED, fc_value **scenario)
{
    g_autoptr(fc_schedule) schedule =
        read_schedule(reader, fc_value_get(*scenario, "workload"), true);
    if (!schedule)
        return;
    if (fc_read_int(reader, *scenario, "ranks", 1, INT_MAX, schedule->ranks) != schedule->ranks)
        fc_reader_fail(reader, fc_value_get(*scenario, "ranks")->at,
                       "%s is a schedule for %d ranks; leave the number out", schedule->source,
                       schedule->ranks);
    fc_value_set_text(scenario, "ranks", fc_format_exact(schedule->ranks).text,
                      (fc_position){schedule->source, 0, 0});
}

static void describe(fc_reader *reader, const fc_value *workload,
                     const fc_setting *setting G_GNUC_UNUSED, json_t *result)
{
    json_object_set_new(result, "trace", fc_json_text(fc_read_text(reader, workload, "trace", "")));
}

static fc_program *build(fc_reader *reader, const fc_value *workload,
                         const fc_setting *setting G_GNUC_UNUSED)
{
    fc_schedule *schedule = read_schedule(reader, workload, false);
    return schedule ? fc_schedule_program(schedule, &reader->error) : NULL;
}

const fc_workload_kind fc_workload_replay = {
    .name = "replay",
    .summary = "a GOAL schedule",
    .keys = "kind trace",
    .imply = imply,
    .describe = describe,
    .build = build,
    .reports_ranks = true,
};
