/* The workload of a data-parallel program in Lua. */
#include "models/application/script.h"
#include "models/workload/workload.h"

/* Compiling it here shows a mistake of syntax before anything runs. */
static void describe(fc_reader *reader, const fc_value *workload, const fc_setting *setting,
                     json_t *result)
{
    fc_application_check(reader, workload);
    fc_source *source = fc_script_open(reader, workload, setting->placement->ranks, setting->seed);
    if (source)
        source->free(source);
    json_object_set_new(result, "script",
                        fc_json_text(fc_read_text(reader, workload, "script", "")));
}

static fc_program *build(fc_reader *reader, const fc_value *workload, const fc_setting *setting)
{
    return fc_application_program(
        reader, workload, setting,
        fc_script_open(reader, workload, setting->placement->ranks, setting->seed));
}

const fc_workload_kind fc_workload_script = {
    .name = "script",
    .summary = "a data-parallel program in Lua",
    .keys = "kind " FC_SCRIPT_KEYS " " FC_APPLICATION_KEYS,
    .describe = describe,
    .build = build,
    .reports_ranks = true,
    .times_itself = true,
};
