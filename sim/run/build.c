/* Builds the program of a scenario without lists. */
#include "sim/run/build.h"

#include "base/limits.h"

fc_program *fc_run_build(fc_diagnostics *diagnostics, const fc_platform *platform,
                         const fc_value *scenario, fc_attempt *attempt, fc_placement **placement)
{
    const fc_value *workload = fc_value_get(scenario, "workload");
    const fc_workload_kind *kind = fc_workload_read_kind(diagnostics, workload);
    fc_run_options options = fc_run_options_read(diagnostics, scenario);
    int ranks = fc_read_int(diagnostics, scenario, "ranks", 1, FC_MAX_RANKS, 1);
    *placement = fc_placement_read(diagnostics, scenario, platform, ranks, options.seed);
    if (!*placement)
        return NULL;
    fc_environment environment = {platform, *placement, options.seed,
                                  attempt ? options.tolerance : 0, .attempt = attempt};
    g_autoptr(fc_program) program =
        attempt ? fc_timing_build(diagnostics, options.timing, kind, workload, &environment)
                : fc_workload_build(diagnostics, kind, workload, &environment);

    return fc_is_ok(diagnostics) ? g_steal_pointer(&program) : NULL;
}
