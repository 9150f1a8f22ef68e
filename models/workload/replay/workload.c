/* The workload that replays a GOAL schedule, or the trace of an MPI program or of a GPU job. */
#include "models/workload/application/application.h"
#include "models/workload/replay/goal.h"
#include "models/workload/replay/gpu/program.h"
#include "models/workload/replay/gpu/recording.h"
#include "models/workload/replay/trace.h"

static const fc_key rows[] = {
    FC_KIND_KEY,
    {"trace", FC_KEY_TEXT, .default_text = "required",
     .meaning = "A trace of PyTorch's profiler or of Chakra (a folder, or one rank's file), an "
                "OTF2 archive, a time-independent trace of SimGrid or a GOAL schedule, relative to "
                "the scenario"},
    {"host_speed", FC_KEY_TEXT, .default_text = "`1Gf`, with a warning",
     .meaning = "The flops a second that turn the computation of a "
                "SimGrid trace into time, such as `2Gf`"},
    {FC_INCLUDE(fc_application_keys)},
    {FC_INCLUDE(fc_gpu_trace_keys)},
    {0}};
static const fc_key_table keys = {
    "replay_workload", "a workload of kind replay", rows,
    .summary =
        "The trace of [an MPI program](traces.md) or of [a GPU job](gpu-traces.md), or a GOAL "
        "schedule. The file gives the number of ranks, and only that of a GPU job can be changed."};

typedef struct {
    char *path;
    enum { GOAL, SIMGRID, OTF2, PYTORCH, CHAKRA } format;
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
    fc_gpu_format of_gpus = path ? fc_gpu_format_of(path) : FC_NO_GPU_TRACE;
    if (of_gpus != FC_NO_GPU_TRACE)
        return (trace){g_steal_pointer(&path), of_gpus == FC_CHAKRA_TRACE ? CHAKRA : PYTORCH};
    if (path)
        fc_gpu_trace_refuse_lookalike(diagnostics, path);
    bool is_simgrid = path && fc_simgrid_trace_recognise(path);
    return (trace){g_steal_pointer(&path), is_simgrid ? SIMGRID : GOAL};
}

static bool is_of_gpus(trace found)
{
    return found.format == PYTORCH || found.format == CHAKRA;
}

/* A GPU job runs on as many ranks as it did, unless the scenario asks for ranks or for nodes. */
static void imply_gpus(fc_diagnostics *diagnostics, trace found, fc_value **scenario)
{
    fc_position at = {g_intern_string(found.path), 0, 0};
    if (fc_value_get(*scenario, "ranks") || fc_value_get(*scenario, "node_count"))
        return;
    int ranks = fc_gpu_recording_world(diagnostics, found.path,
                                       found.format == CHAKRA ? FC_CHAKRA_TRACE : FC_PYTORCH_TRACE);
    if (ranks == 0)
        fc_fail(diagnostics, at,
                "this one file does not say how many ranks its collectives have; give --ranks, or "
                "the folder with the files of all ranks");
    fc_value_set_text(scenario, "ranks", fc_format_exact(ranks).text, at);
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
    if (found.format != GOAL && fc_value_get(*scenario, "method"))
        fc_fail(diagnostics, fc_value_get(*scenario, "method")->at,
                "a benchmark's method cannot time a trace; leave it out");
    if (is_of_gpus(found)) {
        imply_gpus(diagnostics, found, scenario);
        return;
    }
    int ranks = ranks_of(diagnostics, found);
    if (!fc_is_ok(diagnostics))
        return;
    if (fc_read_int(diagnostics, *scenario, "ranks", 1, INT_MAX, ranks) != ranks)
        fc_fail(diagnostics, fc_value_get(*scenario, "ranks")->at,
                "%s is a %s for %d ranks; leave the number out", path,
                found.format == GOAL ? "schedule" : "trace", ranks);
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
    if (is_of_gpus(found))
        fc_gpu_trace_check(diagnostics, workload);
    else
        fc_keys_warn_unused(diagnostics, workload, &fc_gpu_trace_keys,
                            "unless the trace is PyTorch's or Chakra's");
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

static fc_program *build(fc_diagnostics *diagnostics, const fc_value *workload,
                         const fc_environment *environment)
{
    trace found = find_trace(diagnostics, workload);
    g_autofree char *path = found.path;
    return is_of_gpus(found) ? fc_gpu_trace_program(diagnostics, workload, path, environment)
                             : fc_source_program(diagnostics, environment,
                                                 open_source(diagnostics, workload, environment));
}

static const fc_column columns[] = {FC_TIME_COLUMNS,
                                    {"recorded_s", "recorded", FC_SHOW_TIME},
                                    {"compute_s", "compute", FC_SHOW_TIME},
                                    {"mpi_time_s", "inside MPI", FC_SHOW_TIME},
                                    {"kept_s", "as recorded", FC_SHOW_TIME},
                                    {"idle_s", "idle", FC_SHOW_TIME},
                                    {"communication_s", "exposed", FC_SHOW_TIME},
                                    {"collective_s", "collectives", FC_SHOW_TIME},
                                    {0}};

static const fc_column collective_columns[] = {{"collective", "collective", FC_SHOW_TEXT},
                                               {"group", "group", FC_SHOW_TEXT},
                                               {"ranks", "ranks", FC_SHOW_COUNT},
                                               {"calls", "calls", FC_SHOW_RATE},
                                               {"bytes", "data", FC_SHOW_SIZE},
                                               {"time_s", "time", FC_SHOW_TIME},
                                               {"recorded_least_s", "recorded least", FC_SHOW_TIME},
                                               {0}};

/* The ranks of a GPU job end together, and its messages are only those inside collectives. */
static void prepare_table(json_t *results)
{
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *row = json_array_get(results, i);
        if (json_object_get(row, "trace_format")) {
            json_object_del(row, "rank_time_s");
            json_object_del(row, "messages");
        }
    }
}

static char *note(const json_t *results)
{
    if (!fc_rows_any_have(results, "trace_format"))
        return NULL;
    const char *scope = fc_rows_largest(results, "steps") > 0
                            ? "The times are those of one step."
                            : "The trace marks no steps, so the times are those of all of it.";
    if (!fc_rows_any_have(results, "breakdown"))
        return g_strconcat(scope,
                           " 'exposed' is what a network without any cost would save, and 'idle' "
                           "is the GPU's waiting for its host or for slower ranks.",
                           NULL);
    return g_strdup_printf("%s On the critical path, the host's time counts as software overhead. "
                           "The GPU computes for %s in all.",
                           scope, fc_format_time(fc_rows_largest(results, "compute_s")).text);
}

static const fc_flag flags[] = {
    {"replay", "TRACE", "Replay a trace of PyTorch, Chakra, OTF2 or SimGrid, or a GOAL schedule",
     "workload.trace"},
    {0},
};

static const fc_subject subjects[] = {{"trace", "trace", FC_SHOW_TEXT, "replay of ", "", ""}, {0}};

const fc_workload_kind fc_workload_replay = {
    .name = "replay",
    .summary = "a trace of PyTorch's profiler, Chakra, OTF2 or SimGrid, or a GOAL schedule",
    .key_table = &keys,
    .flags = flags,
    .file_flags = "replay",
    .imply = imply,
    .describe = describe,
    .open = open_source,
    .build = build,
    .table = {.subjects = subjects,
              .columns = columns,
              .prepare = prepare_table,
              .note = note,
              .details = {"collectives", "Collectives of rank 0", collective_columns},
              .shows_messages = true},
    .file_set_key = "trace",
    .list_file_set = fc_trace_files,
    .reports_ranks = true,
    .fixes_ranks = true,
};
