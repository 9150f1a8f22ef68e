/* Reads how a scenario is to be simulated. */
#include "sim/run/options.h"

#include "base/limits.h"

static const double USUAL_TOLERANCE = 0.005, MOST_TOLERANCE = 0.2;

static const fc_key rows[] = {
    {"link_model", FC_KEY_CHOICE, "flow", .list_choices = fc_link_model_names,
     .meaning = "The [link model](link-models.md), which decides how long a message takes"},
    {"solver", FC_KEY_CHOICE, "incremental", FC_FIELD(fc_run_options, solver),
     .choices = "incremental simgrid",
     .meaning = "What divides the links among the flows. `simgrid` is the slower reference"},
    {"tolerance", FC_KEY_FRACTION, FC_FIELD(fc_run_options, tolerance),
     .default_text = "0.5%, or 0 with `solver: simgrid`",
     .meaning =
         "The error that [shortcuts](shortcuts.md) may add to a time, up to 20%. 0 turns them off"},
    {"seed", FC_KEY_INT, "1", FC_FIELD(fc_run_options, seed), .most = INT_MAX - FC_MAX_POINTS,
     .meaning = "The first seed, for hashed routes, random placement, skewed blocks and noise"},
    {"repeat", FC_KEY_INT, "1", FC_FIELD(fc_run_options, repeat), .least = 1, .most = FC_MAX_POINTS,
     .meaning = "How many seeds to run. The result has their median time and their range"},
    {"max_messages", FC_KEY_NUMBER, "2e10", FC_FIELD(fc_run_options, most_messages),
     .meaning = "A run is [refused](large-runs.md) if it would have to simulate more messages and "
                "packets than this"},
    {"max_memory", FC_KEY_SIZE, FC_FIELD(fc_run_options, most_bytes),
     .default_text = "what the machine allows",
     .meaning = "The memory for a run, and for all the runs that a sweep does at a time"},
    {FC_INCLUDE(fc_timing_keys)},
    {0}};
const fc_key_table fc_run_option_keys = {"run_options", "a scenario", rows,
                                         .summary = "How a scenario is simulated."};

fc_run_options fc_run_options_read(fc_diagnostics *diagnostics, const fc_value *scenario)
{
    g_autofree char *models = fc_link_model_names();
    fc_run_options options = {
        .link_model =
            fc_link_model_at(fc_read_choice(diagnostics, scenario, "link_model", models, 0)),
        .watches = fc_read_int(diagnostics, scenario, FC_WATCHES_KEY, 0, INT_MAX, 0)};
    fc_keys_fill(diagnostics, scenario, &fc_run_option_keys, &options);
    options.solver_name = options.solver == FC_SOLVER_SIMGRID ? "simgrid" : "incremental";
    options.timing = fc_timing_read(diagnostics, scenario);
    /* A measured curve already includes the bias of its benchmark's method. */
    if (options.link_model->uses_primitives)
        options.timing = fc_timing_read(diagnostics, NULL);
    /* SimGrid's solver is the reference, and takes no shortcut unless it is asked to. */
    if (!fc_value_get(scenario, "tolerance") && options.solver != FC_SOLVER_SIMGRID)
        options.tolerance = USUAL_TOLERANCE;
    if (options.tolerance > MOST_TOLERANCE)
        fc_fail(diagnostics, fc_value_get(scenario, "tolerance")->at,
                "a tolerance of %g%% is above the limit of %g%%; write one such as 0.5%%",
                100 * options.tolerance, 100 * MOST_TOLERANCE);
    if (!options.link_model->shares_links)
        fc_read_unused(diagnostics, scenario, "solver", "under a link model that shares no links");
    return options;
}
