/* The keys of a scenario, and the loading of its file. */
#include "sim/study/scenario.h"

#include <string.h>

#include "base/catalogue.h"
#include "base/limits.h"
#include "base/names.h"
#include "models/workload/workload.h"

#define SCENARIO_KEYS                                                                              \
    "version name description " FC_SETTABLE_KEYS                                                   \
    " buffers library prices vary variants baseline target"

bool fc_scenario_check(fc_diagnostics *diagnostics, const fc_value *scenario)
{
    fc_read_version(diagnostics, scenario);
    if (fc_value_get(scenario, "network") && !fc_value_get(scenario, "workload"))
        fc_fail(diagnostics, scenario->at,
                "this is a platform, not a scenario; give it with --platform");
    return fc_read_keys(diagnostics, scenario, "a scenario", SCENARIO_KEYS);
}

fc_value *fc_scenario_load(fc_diagnostics *diagnostics, const fc_value *name)
{
    g_autoptr(fc_value) scenario =
        fc_catalogue_load(diagnostics, FC_SCENARIO_FOLDER, name, "scenario");
    return fc_scenario_check(diagnostics, scenario) ? g_steal_pointer(&scenario) : NULL;
}

