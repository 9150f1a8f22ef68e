/* The public functions of a platform. */
#include "lib/entry.h"

#include "base/yaml.h"
#include "models/platform/platform.h"
#include "sim/study/scenario.h"

/* The platform is checked as a run would read it, with its library's settings applied. The tree
 * that is kept for runs is from before that, since their scenarios may name another library. */
static fc_platform *load(fc_diagnostics *diagnostics, const fc_value *given)
{
    g_autoptr(fc_value) overrides = fc_value_new(FC_MAP, FC_NOWHERE);
    g_autoptr(fc_value) resolved =
        given ? fc_platform_resolve_noting(diagnostics, given, overrides) : NULL;
    if (!resolved)
        return NULL;
    g_autoptr(fc_value) scenario = NULL;
    fc_value_set(&scenario, "platform", resolved);
    g_auto(fc_case) one = fc_case_only(diagnostics, scenario, NULL);
    fc_platform *platform = one.platform ? fc_platform_read(diagnostics, one.platform) : NULL;
    if (!platform)
        return NULL;
    platform->origin = fc_platform_detach(resolved);
    platform->overrides = g_steal_pointer(&overrides);
    return platform;
}

fc_platform *fc_platform_open(const char *name, fc_error **error)
{
    g_auto(fc_api_entry) entry = fc_api_entry_begin(error);
    g_autoptr(fc_value) given =
        fc_api_entry_requires(&entry, name, "name") ? fc_value_scalar(name, FC_NOWHERE) : NULL;
    return load(&entry.diagnostics, given);
}

fc_platform *fc_platform_parse(const char *yaml, fc_error **error)
{
    g_auto(fc_api_entry) entry = fc_api_entry_begin(error);
    g_autoptr(fc_value) given = fc_api_entry_requires(&entry, yaml, "yaml")
                                    ? fc_yaml_parse_as_file(&entry.diagnostics, yaml, "platform")
                                    : NULL;
    return load(&entry.diagnostics, given);
}

const char *fc_platform_name(const fc_platform *platform)
{
    return platform->name;
}

int fc_platform_node_count(const fc_platform *platform)
{
    return platform->nodes;
}

int fc_platform_rank_count(const fc_platform *platform)
{
    return fc_platform_ranks(platform);
}
