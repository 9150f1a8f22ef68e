/* How the platform library learns which machine to build. */
#include "sim/simgrid/platform/handover.h"

#include "base/text.h"
#include "base/yaml.h"

static const char FILE_NAME[] = "machine.json";

bool fc_handover_write(const char *folder, const fc_case *one, GError **error)
{
    g_autoptr(json_t) packed = json_pack("{soso}", "platform", fc_value_pack(one->platform),
                                         "scenario", fc_value_pack(one->scenario));
    g_autofree char *json = json_dumps(packed, JSON_COMPACT),
                    *path = g_build_filename(folder, FILE_NAME, NULL);
    g_autoptr(GString) text = g_string_new(json);
    return fc_text_write(path, text, error);
}

static fc_case read_file(fc_diagnostics *diagnostics, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, FILE_NAME, NULL);
    json_error_t cause;
    g_autoptr(json_t) packed = json_load_file(path, 0, &cause);
    if (!packed) {
        fc_fail(diagnostics, FC_NOWHERE, "%s", cause.text);
        return (fc_case){0};
    }
    return (fc_case){.platform = fc_value_unpack(json_object_get(packed, "platform")),
                     .scenario = fc_value_unpack(json_object_get(packed, "scenario"))};
}

/* The braces around the mapping may be left out. */
static fc_value *read_settings(fc_diagnostics *diagnostics)
{
    const char *given = g_getenv("FABRICAST_SETTINGS");
    g_autofree char *text = g_strstrip(g_strdup(given ? given : ""));
    g_autofree char *mapping = *text == '{' ? g_strdup(text) : g_strconcat("{", text, "}", NULL);
    if (strchr(text, '=') && !strchr(text, ':'))
        fc_fail(diagnostics, (fc_position){"FABRICAST_SETTINGS", 0, 0},
                "write it as YAML, such as 'network.link: ndr, placement: cyclic'");
    return fc_yaml_parse(diagnostics, mapping, "FABRICAST_SETTINGS");
}

fc_case fc_handover_read(fc_diagnostics *diagnostics, int ranks)
{
    const char *folder = g_getenv(FC_RUN_FOLDER_VARIABLE), *name = g_getenv("FABRICAST_PLATFORM");
    if (folder)
        return read_file(diagnostics, folder);
    if (!name || !*name)
        fc_fail(diagnostics, FC_NOWHERE,
                "set FABRICAST_PLATFORM to a platform's name or file, such as edr-64");
    g_autoptr(fc_value) settings = read_settings(diagnostics);
    if (!fc_is_ok(diagnostics))
        return (fc_case){0};
    g_autoptr(fc_value) scenario = NULL;
    fc_value_set_text(&scenario, "platform", name, (fc_position){"FABRICAST_PLATFORM", 0, 0});
    g_autofree char *count = g_strdup_printf("%d", ranks);
    if (ranks > 0)
        fc_value_set_text(&scenario, "ranks", count, (fc_position){"-np", 0, 0});
    return fc_case_only(diagnostics, scenario, settings);
}
