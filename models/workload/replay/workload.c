/* The workload that replays a GOAL schedule, a time-independent trace or an OTF2 archive. */
#include "models/workload/application/application.h"
#include "models/workload/replay/goal.h"
#include "models/workload/replay/trace.h"

static const fc_key rows[] = {FC_KIND_KEY,
                              {"trace", FC_KEY_TEXT, .default_text = "required",
                               .meaning = "An OTF2 archive, a time-independent trace of SimGrid or "
                                          "a GOAL schedule, relative to the scenario"},
                              {"host_speed", FC_KEY_TEXT, .default_text = "`1Gf`, with a warning",
                               .meaning = "The flops a second that turn the computation of a "
                                          "SimGrid trace into time, such as `2Gf`"},
                              {FC_INCLUDE(fc_application_keys)},
                              {0}};
static const fc_key_table keys = {
    "replay_workload", "a workload of kind replay", rows,
    .summary =
        "A [recorded trace](traces.md) or a GOAL schedule. The file gives the number of ranks."};

typedef struct {
    char *path;
    enum { GOAL, SIMGRID, OTF2 } format;
} trace;

/* The path is NULL after an error. */
static trace find_trace(fc_diagnostics *diagnostics, const fc_value *workload)
{
    const fc_value *name = fc_read_scalar(
        diagnostics, fc_read_required(diagnostics, workload, "trace", "schedule.goal"), NULL);
    g_autofree char *path = name ? fc_value_path(name) : NULL;
    char *anchor = path ? fc_otf2_anchor(path) : NULL;
    if (anchor)
        return (trace){anchor, OTF2};
    bool is_simgrid = path && fc_simgrid_trace_recognise(path);
    return (trace){g_steal_pointer(&path), is_simgrid ? SIMGRID : GOAL};
}

static int ranks_of(fc_diagnostics *diagnostics, trace found)
{
    int nodes = 0;
    if (found.format != GOAL)
        return found.format == OTF2 ? fc_otf2_ranks(diagnostics, found.path, &nodes)
                                    : fc_simgrid_trace_ranks(diagnostics, found.path);
    g_autoptr(fc_schedule) schedule =
        found.path ? fc_goal_read(diagnostics, found.path, true) : NULL;
    return schedule ? schedule->ranks : 0;
}

static void imply(fc_diagnostics *diagnostics, const fc_platform *platform G_GNUC_UNUSED,
                  fc_value **scenario)
{
    trace found = find_trace(diagnostics, fc_value_get(*scenario, "workload"));
    g_autofree char *path = found.path;
    int ranks = ranks_of(diagnostics, found);
    if (!fc_is_ok(diagnostics))
        return;
    if (fc_read_int(diagnostics, *scenario, "ranks", 1, INT_MAX, ranks) != ranks)
        fc_fail(diagnostics, fc_value_get(*scenario, "ranks")->at,
                "%s is a %s for %d ranks; leave the number out", path,
                found.format == GOAL ? "schedule" : "trace", ranks);
    if (found.format != GOAL && fc_value_get(*scenario, "method"))
        fc_fail(diagnostics, fc_value_get(*scenario, "method")->at,
                "a benchmark's method cannot time a trace; leave it out");
    fc_value_set_text(scenario, "ranks", fc_format_exact(ranks).text,
                      (fc_position){g_intern_string(path), 0, 0});
}

static void describe(fc_diagnostics *diagnostics, const fc_value *workload,
                     const fc_environment *environment G_GNUC_UNUSED, json_t *result)
{
    trace found = find_trace(diagnostics, workload);
    g_free(found.path);
    if (found.format == GOAL)
        fc_keys_warn_unused(diagnostics, workload, &fc_application_keys, "on a GOAL schedule");
    else
        fc_application_check(diagnostics, workload);
    if (found.format != SIMGRID)
        fc_read_unused(diagnostics, workload, "host_speed",
                       "unless the trace counts flops, as SimGrid's do");
    json_object_set_new(result, "trace",
                        fc_json_text(fc_read_text(diagnostics, workload, "trace", "")));
}

static fc_source *open_source(fc_diagnostics *diagnostics, const fc_value *workload,
                              const fc_environment *environment)
{
    trace found = find_trace(diagnostics, workload);
    g_autofree char *path = found.path;
    if (found.format == GOAL) {
        fc_schedule *schedule = path ? fc_goal_read(diagnostics, path, false) : NULL;
        return schedule ? fc_schedule_source(schedule, &diagnostics->error) : NULL;
    }
    int ranks = environment->placement->ranks;
    double speed = fc_read_quantity(diagnostics, workload, "host_speed", fc_parse_speed, 0);
    fc_source *source = found.format == OTF2
                            ? fc_otf2_read(diagnostics, path)
                            : fc_simgrid_trace_read(diagnostics, path, ranks, speed);
    return fc_application_source(diagnostics, workload, environment, source);
}

static const fc_flag flags[] = {
    {"replay", "TRACE",
     "Replay an OTF2 archive, a SimGrid time-independent trace or a GOAL schedule",
     "workload.trace"},
    {0},
};

static const fc_subject subjects[] = {{"trace", "trace", FC_SHOW_TEXT, "replay of ", "", ""}, {0}};

const fc_workload_kind fc_workload_replay = {
    .name = "replay",
    .summary = "a GOAL schedule, a SimGrid time-independent trace or an OTF2 archive",
    .key_table = &keys,
    .flags = flags,
    .file_flags = "replay",
    .imply = imply,
    .describe = describe,
    .open = open_source,
    .table = {.subjects = subjects, .columns = fc_application_columns, .shows_messages = true},
    .file_set_key = "trace",
    .list_file_set = fc_trace_files,
    .reports_ranks = true,
    .fixes_ranks = true,
};
