/* Loads the file of a scenario. */
#include "sim/study/scenario.h"

#include "base/catalogue.h"

bool fc_scenario_check(fc_diagnostics *diagnostics, const fc_value *scenario)
{
    fc_read_version(diagnostics, scenario);
    if (fc_value_get(scenario, "network") && !fc_value_get(scenario, "workload"))
        fc_fail(diagnostics, scenario->at,
                "this is a platform, not a scenario; give it with --platform");
    return fc_keys_check(diagnostics, scenario, &fc_scenario_keys);
}

fc_value *fc_scenario_load(fc_diagnostics *diagnostics, const fc_value *name)
{
    g_autoptr(fc_value) scenario =
        fc_catalogue_load(diagnostics, FC_SCENARIO_FOLDER, name, "scenario");
    return fc_scenario_check(diagnostics, scenario) ? g_steal_pointer(&scenario) : NULL;
}
