/* Reads how a scenario is to be simulated. */
#include "sim/run/options.h"

#include "base/limits.h"
#include "base/names.h"

static const double USUAL_TOLERANCE = 0.005, MOST_TOLERANCE = 0.2;

fc_run_options fc_run_options_read(fc_diagnostics *diagnostics, const fc_value *scenario)
{
    static const fc_link_model *const models[] = {&fc_flow_model, &fc_loggp_model,
                                                  &fc_primitives_model};
    static const char *const solvers[] = {"incremental", "simgrid"};
    g_autofree char *solver_names = FC_NAMES_OF(solvers);
    fc_run_options options = {
        .link_model =
            models[fc_read_choice(diagnostics, scenario, "link_model", "flow loggp primitives", 0)],
        .solver =
            fc_read_choice(diagnostics, scenario, "solver", solver_names, FC_SOLVER_INCREMENTAL),
        .seed = fc_read_int(diagnostics, scenario, "seed", 0, INT_MAX - FC_MAX_POINTS, 1),
        .repeat = fc_read_int(diagnostics, scenario, "repeat", 1, FC_MAX_POINTS, 1),
        .timing = fc_timing_read(diagnostics, scenario),
        .watches = fc_read_int(diagnostics, scenario, FC_WATCHES_KEY, 0, INT_MAX, 0)};
    /* A measured curve already has its benchmark's bias. */
    if (options.link_model == &fc_primitives_model)
        options.timing = fc_timing_read(diagnostics, NULL);
    options.solver_name = solvers[options.solver];
    /* The reference takes no shortcut unless it is asked to. */
    options.tolerance = fc_read_quantity(diagnostics, scenario, "tolerance", fc_parse_fraction,
                                         options.solver == FC_SOLVER_SIMGRID ? 0 : USUAL_TOLERANCE);
    if (options.tolerance > MOST_TOLERANCE)
        fc_fail(diagnostics, fc_value_get(scenario, "tolerance")->at,
                "a tolerance of %g%% is above the limit of %g%%; write one such as 0.5%%",
                100 * options.tolerance, 100 * MOST_TOLERANCE);
    if (!options.link_model->shares_links)
        fc_read_unused(diagnostics, scenario, "solver", "under a link model that shares no links");
    return options;
}
