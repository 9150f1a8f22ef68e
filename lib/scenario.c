/* The public functions that make and run a scenario. */
#include "lib/entry.h"

#include "base/names.h"
#include "base/yaml.h"
#include "models/collective/collective.h"
#include "sim/analysis/explain/explain.h"
#include "sim/study/baseline.h"
#include "sim/study/scenario.h"
#include "sim/study/sweep.h"

struct fc_scenario {
    fc_value *tree, *settings;
    int jobs;
};

static fc_scenario *wrap_tree(fc_value *tree)
{
    return tree ? g_memdup2(&(fc_scenario){tree, NULL, 0}, sizeof(fc_scenario)) : NULL;
}

fc_scenario *fc_scenario_open(const char *name, fc_error **error)
{
    g_auto(fc_api_entry) entry = fc_api_entry_begin(error);
    if (!fc_api_entry_requires(&entry, name, "name"))
        return NULL;
    g_autoptr(fc_value) given = fc_value_scalar(name, FC_NOWHERE);
    return wrap_tree(fc_scenario_load(&entry.diagnostics, given));
}

fc_scenario *fc_scenario_parse(const char *yaml, fc_error **error)
{
    g_auto(fc_api_entry) entry = fc_api_entry_begin(error);
    if (!fc_api_entry_requires(&entry, yaml, "yaml"))
        return NULL;
    g_autoptr(fc_value) tree = fc_yaml_parse_as_file(&entry.diagnostics, yaml, "scenario");
    return fc_scenario_check(&entry.diagnostics, tree) ? wrap_tree(g_steal_pointer(&tree)) : NULL;
}

bool fc_scenario_set(fc_scenario *scenario, const char *key, const char *value, fc_error **error)
{
    g_auto(fc_api_entry) entry = fc_api_entry_begin(error);
    if (!fc_api_entry_requires(&entry, scenario, "scenario") ||
        !fc_api_entry_requires(&entry, key, "key") ||
        !fc_api_entry_requires(&entry, value, "value"))
        return false;
    g_autoptr(fc_value) name = fc_value_scalar(key, FC_NOWHERE),
                        item = fc_yaml_parse(&entry.diagnostics, value, key);
    g_autofree char *full = fc_settings_full_key(&entry.diagnostics, name);
    if (fc_is_ok(&entry.diagnostics))
        fc_settings_put(&scenario->settings, full, item);
    return fc_is_ok(&entry.diagnostics);
}

void fc_scenario_set_jobs(fc_scenario *scenario, int jobs)
{
    scenario->jobs = CLAMP(jobs, 0, FC_MOST_JOBS);
}

void fc_scenario_free(fc_scenario *scenario)
{
    if (!scenario)
        return;
    fc_value_unref(scenario->tree);
    fc_value_unref(scenario->settings);
    g_free(scenario);
}

static fc_results *run(fc_diagnostics *diagnostics, const fc_scenario *scenario,
                       const fc_platform *platform)
{
    g_autoptr(fc_value) settings = fc_value_ref(scenario->settings);
    if (platform)
        fc_settings_put(&settings, "platform", platform->origin);
    g_autoptr(fc_study) study = fc_study_new();
    fc_study_add(diagnostics, study, scenario->tree, settings, NULL);
    for (guint i = 0; platform && i < study->len; i++) {
        fc_value_unref(fc_study_point(study, i)->overrides);
        fc_study_point(study, i)->overrides = fc_value_ref(platform->overrides);
    }
    g_autofree int *baselines =
        fc_baselines_find(diagnostics, study, fc_value_get(scenario->tree, "baseline"));
    fc_sweep_options options = {.jobs = scenario->jobs ? scenario->jobs : fc_sweep_usual_jobs()};
    if (fc_is_ok(diagnostics))
        fc_sweep_run(diagnostics, study, &options);
    fc_study_explain_losses(diagnostics, study, &options);
    if (!fc_is_ok(diagnostics))
        return NULL;
    fc_baselines_apply(study, baselines);
    g_autoptr(json_t) rows = fc_study_results(study);
    return fc_results_new(diagnostics, rows);
}

fc_results *fc_run_scenario(const fc_scenario *scenario, const fc_platform *platform,
                            fc_error **error)
{
    g_auto(fc_api_entry) entry = fc_api_entry_begin(error);
    return fc_api_entry_requires(&entry, scenario, "scenario")
               ? run(&entry.diagnostics, scenario, platform)
               : NULL;
}

fc_results *fc_run_collective(const fc_platform *platform, const char *collective,
                              const char *algorithm, int ranks, uint64_t bytes, fc_error **error)
{
    g_auto(fc_api_entry) entry = fc_api_entry_begin(error);
    if (!fc_api_entry_requires(&entry, platform, "platform") ||
        !fc_api_entry_requires(&entry, collective, "collective"))
        return NULL;
    g_autoptr(fc_value) tree = NULL;
    fc_value_set_text(&tree, "workload.collective", collective, FC_NOWHERE);
    if (algorithm)
        fc_value_set_text(&tree, "workload.algorithm", algorithm, FC_NOWHERE);
    if (ranks)
        fc_value_set_text(&tree, "ranks", fc_format_exact(ranks).text, FC_NOWHERE);
    if (bytes || fc_collective_find(collective) != &fc_collectives[FC_BARRIER])
        fc_value_set_text(&tree, "workload.size", fc_format_exact((double)bytes).text, FC_NOWHERE);
    return run(&entry.diagnostics, &(fc_scenario){tree, NULL, 0}, platform);
}
