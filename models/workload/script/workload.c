/* The workload of a data-parallel program in Lua. */
#include "models/workload/application/application.h"
#include "models/workload/script/script.h"

/* Compiling it here shows a mistake of syntax before anything runs. */
static void describe(fc_diagnostics *diagnostics, const fc_value *workload,
                     const fc_environment *environment, json_t *result)
{
    fc_application_check(diagnostics, workload);
    fc_source *source =
        fc_script_open(diagnostics, workload, environment->placement->ranks, environment->seed);
    if (source)
        fc_source_free(source);
    json_object_set_new(result, "script",
                        fc_json_text(fc_read_text(diagnostics, workload, "script", "")));
}

static fc_source *open_source(fc_diagnostics *diagnostics, const fc_value *workload,
                              const fc_environment *environment)
{
    return fc_application_source(
        diagnostics, workload, environment,
        fc_script_open(diagnostics, workload, environment->placement->ranks, environment->seed));
}

static const fc_flag flags[] = {
    {"script", "FILE", "Run a data-parallel program in Lua", "workload.script"},
    {0},
};

static const fc_subject subjects[] = {{"script", "script", FC_SHOW_TEXT, "", "", ""}, {0}};

const fc_workload_kind fc_workload_script = {
    .name = "script",
    .summary = "a data-parallel program in Lua",
    .key_table = &fc_script_keys,
    .flags = flags,
    .file_flags = "script",
    .describe = describe,
    .open = open_source,
    .table = {.subjects = subjects,
              .columns = fc_application_columns,
              .shows_messages = true,
              .shown_keys = "script"},
    .preset_folders = "scenarios/programs",
    .reports_ranks = true,
    .times_itself = true,
    .uses_seed = true,
};
