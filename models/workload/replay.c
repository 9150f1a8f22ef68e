/* The workload that replays a GOAL schedule, a time-independent trace or an OTF2 archive. */
#include "models/trace/trace.h"
#include "models/workload/goal.h"
#include "models/workload/workload.h"

typedef struct {
    char *path;
    enum { GOAL, SIMGRID, OTF2 } format;
} trace;

/* The path is NULL after an error. */
static trace find_trace(fc_reader *reader, const fc_value *workload)
{
    const fc_value *name =
        fc_read_scalar(reader, fc_read_required(reader, workload, "trace", "schedule.goal"), NULL);
    g_autofree char *path = name ? fc_value_path(name) : NULL;
    char *anchor = path ? fc_otf2_anchor(path) : NULL;
    if (anchor)
        return (trace){anchor, OTF2};
    bool is_simgrids = path && fc_simgrid_trace_recognise(path);
    return (trace){g_steal_pointer(&path), is_simgrids ? SIMGRID : GOAL};
}

static int ranks_of(fc_reader *reader, trace own)
{
    int nodes = 0;
    if (own.format != GOAL)
        return own.format == OTF2 ? fc_otf2_ranks(reader, own.path, &nodes)
                                  : fc_simgrid_trace_ranks(reader, own.path);
    g_autoptr(fc_schedule) schedule = own.path ? fc_goal_read(reader, own.path, true) : NULL;
    return schedule ? schedule->ranks : 0;
}

static void imply(fc_reader *reader, const fc_platform *platform G_GNUC_UNUSED, fc_value **scenario)
{
    trace own = find_trace(reader, fc_value_get(*scenario, "workload"));
    g_autofree char *path = own.path;
    int ranks = ranks_of(reader, own);
    if (!fc_reader_ok(reader))
        return;
    if (fc_read_int(reader, *scenario, "ranks", 1, INT_MAX, ranks) != ranks)
        fc_reader_fail(reader, fc_value_get(*scenario, "ranks")->at,
                       "%s is a %s for %d ranks; leave the number out", path,
                       own.format == GOAL ? "schedule" : "trace", ranks);
    if (own.format != GOAL && fc_value_get(*scenario, "method"))
        fc_reader_fail(reader, fc_value_get(*scenario, "method")->at,
                       "a benchmark's method cannot time a trace; leave it out");
    fc_value_set_text(scenario, "ranks", fc_format_exact(ranks).text,
                      (fc_position){g_intern_string(path), 0, 0});
}

static void describe(fc_reader *reader, const fc_value *workload,
                     const fc_setting *setting G_GNUC_UNUSED, json_t *result)
{
    trace own = find_trace(reader, workload);
    g_free(own.path);
    if (own.format == GOAL)
        fc_read_unused(reader, workload, FC_APPLICATION_KEYS, "on a GOAL schedule");
    else
        fc_application_check(reader, workload);
    if (own.format != SIMGRID)
        fc_read_unused(reader, workload, "host_speed",
                       "unless the trace counts flops, as SimGrid's do");
    json_object_set_new(result, "trace", fc_json_text(fc_read_text(reader, workload, "trace", "")));
}

static fc_program *build(fc_reader *reader, const fc_value *workload, const fc_setting *setting)
{
    trace own = find_trace(reader, workload);
    g_autofree char *path = own.path;
    if (own.format == GOAL) {
        fc_schedule *schedule = path ? fc_goal_read(reader, path, false) : NULL;
        return schedule ? fc_schedule_program(schedule, &reader->error) : NULL;
    }
    int ranks = setting->placement->ranks;
    double speed = fc_read_quantity(reader, workload, "host_speed", fc_parse_speed, 0);
    fc_source *source = own.format == OTF2 ? fc_otf2_read(reader, path)
                                           : fc_simgrid_trace_read(reader, path, ranks, speed);
    if (source && ((fc_communicator *)source->communicators->pdata[0])->size != ranks)
        fc_reader_fail(reader, workload->at, "the workload's file changed during the run");
    return fc_application_program(reader, workload, setting, source);
}

const fc_workload_kind fc_workload_replay = {
    .name = "replay",
    .summary = "a GOAL schedule, a SimGrid time-independent trace or an OTF2 archive",
    .keys = "kind trace host_speed " FC_APPLICATION_KEYS,
    .imply = imply,
    .describe = describe,
    .build = build,
    .reports_ranks = true,
};
