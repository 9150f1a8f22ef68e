/* One simulation: a scenario without lists, on a platform. */
#include "sim/run/run.h"

#include <math.h>

#include "sim/engine/simulation.h"
#include "sim/run/build.h"
#include "sim/run/facts.h"
#include "sim/run/refusal.h"

/* When a program has an audit, skipping and the solver get a quarter of the tolerance, and use up
 * at most half of that. The remaining seven eighths are what the audit may find. */
static const double SKIPPING_SHARE = 0.25, AUDITED_SHARE = 1 - 0.25 / 2;

typedef struct {
    fc_diagnostics *diagnostics;
    const fc_kernel *kernel;
    const fc_platform *platform;
    const fc_value *scenario;
    fc_run_options options;
    fc_early_end *early_end;
} point_run;

static bool asks_for_simgrid(const fc_run_options *options)
{
    return options->solver == FC_SOLVER_SIMGRID && options->link_model->has_solver;
}

/* Builds and simulates the program once. Sets `uncertainty` to the share by which its audit says
 * that the time may be off. NULL after an error, or if it would simulate more than `most_messages`.
 */
static json_t *run_attempt(const point_run *self, fc_attempt *attempt, double most_messages,
                           double *uncertainty)
{
    fc_diagnostics *diagnostics = self->diagnostics;
    const fc_run_options *options = &self->options;
    g_autoptr(fc_placement) placement = NULL;
    g_autoptr(fc_program) program =
        fc_run_build(diagnostics, self->platform, self->scenario, attempt, &placement);
    if (!program)
        return NULL;
    fc_estimate estimate = fc_estimate_program(program, self->platform, placement, options);
    if (fc_estimate_simulated(&estimate) > most_messages ||
        !fc_refuse_unless_feasible(diagnostics, self->platform, self->scenario, &estimate,
                                   attempt->number))
        return NULL;
    fc_simulation_setup setup = {self->kernel,
                                 options->link_model,
                                 asks_for_simgrid(options) && !attempt->is_for_fit,
                                 options->tolerance * (program->audit ? SKIPPING_SHARE : 1),
                                 options->watches,
                                 .early_end = self->early_end};
    g_autoptr(fc_simulation) done =
        fc_simulate(diagnostics, setup, self->platform, placement, options->seed, program);
    if (!fc_is_ok(diagnostics))
        return NULL;
    *uncertainty = program->audit ? program->audit(program) : 0;
    const fc_value *workload = fc_value_get(self->scenario, "workload");
    const fc_workload_kind *kind = fc_workload_read_kind(diagnostics, workload);
    g_autoptr(json_t) result = fc_simulation_result(done, kind->reports_ranks);
    double network_bytes = fc_json_get_number(result, "network_bytes");
    if (program->report)
        program->report(program, result);
    if (program->extrapolated)
        json_object_set_new(result, "extrapolated", json_true());
    json_object_set_new(result, FC_FACTS_KEY, fc_facts_of_run(done->executor, kind, workload));
    FC_OBSERVE(done->executor, fc_observer_report, network_bytes, result);
    return fc_is_ok(diagnostics) ? g_steal_pointer(&result) : NULL;
}

/* An audit's bound is often several times too high, and to do better can take the simulation of
 * nearly every message. So a run keeps a moderate bound rather than go on for minutes, unless the
 * user has set the tolerance. */
static double most_messages_to_narrow(const fc_attempt *attempt, double uncertainty)
{
    static const double WIDEST_BOUND = 0.1, MANY_MESSAGES = 3e7;
    return attempt->is_tolerance_given || uncertainty > WIDEST_BOUND ? INFINITY : MANY_MESSAGES;
}

static void warn_of_bound(const point_run *self, double uncertainty)
{
    fc_warn(self->diagnostics, FC_NOWHERE,
            "the shortcuts may have moved the time by up to %.0f%%; --tolerance 0.5%% holds them "
            "to that, which takes from minutes to hours",
            ceil(100 * uncertainty));
}

/* A run that only ranks candidates keeps whatever bound its first attempt has. */
static json_t *meet_tolerance(const point_run *self, bool is_for_fit)
{
    g_auto(fc_attempt) attempt = {.is_for_fit = is_for_fit,
                                  .is_observed = self->options.watches,
                                  .is_tolerance_given = fc_value_get(self->scenario, "tolerance")};
    double uncertainty = 0;
    json_t *result = run_attempt(self, &attempt, INFINITY, &uncertainty);
    while (result && uncertainty > AUDITED_SHARE * self->options.tolerance) {
        attempt.number++;
        json_t *better =
            attempt.is_for_ranking && !attempt.is_tolerance_given
                ? NULL
                : run_attempt(self, &attempt, most_messages_to_narrow(&attempt, uncertainty),
                              &uncertainty);
        if (!better && fc_is_ok(self->diagnostics)) {
            json_object_set_new(result, "shortcut_bound", json_real(uncertainty));
            if (!attempt.is_for_ranking)
                warn_of_bound(self, uncertainty);
            break;
        }
        json_decref(result);
        result = better;
    }
    return result;
}

/* The run gets a copy of the platform, in which it notes what it uses. */
static json_t *run_attempts(fc_diagnostics *diagnostics, const fc_kernel *kernel,
                            const fc_platform *platform, const fc_value *scenario, bool is_for_fit,
                            fc_early_end *early_end)
{
    g_autoptr(GPtrArray) nccl_costs = g_ptr_array_new();
    fc_usage usage = {.nccl_costs = nccl_costs};
    fc_platform own = *platform;
    g_autofree bool *is_curve_used = g_new0(bool, platform->primitives.curves->len);
    own.usage = &usage;
    own.primitives.is_curve_used = is_curve_used;

    point_run self = {
        diagnostics, kernel, &own, scenario, fc_run_options_read(diagnostics, scenario), early_end};
    const fc_link_model *model = fc_link_model_on(self.options.link_model, platform);
    self.options.link_model = model;
    if (model->has_buffers)
        fc_read_unused(diagnostics, scenario, "solver", "on a lossless fabric");
    if (model->has_buffers && platform->states_flow_control && platform->flow_control == FC_FAIR)
        fc_warn(diagnostics, FC_NOWHERE,
                "the link model %s has no congestion control, so 'flow_control: fair' has no "
                "effect; use flow",
                model->name);
    if (asks_for_simgrid(&self.options) && !is_for_fit && !kernel->new_simgrid_solver) {
        fc_fail(diagnostics, FC_NOWHERE, "the solver simgrid runs only in SimGrid's kernel");
        return NULL;
    }
    if (model->while_unqueued) {
        self.options.link_model = model->while_unqueued;
        json_t *result = meet_tolerance(&self, is_for_fit);
        if (!early_end->needs_unfolding)
            return result;
        g_clear_error(&diagnostics->error);
        self.options.link_model = model;
    }
    return meet_tolerance(&self, is_for_fit);
}

json_t *fc_run_point(fc_diagnostics *diagnostics, const fc_kernel *kernel,
                     const fc_platform *platform, const fc_value *scenario)
{
    return run_attempts(diagnostics, kernel, platform, scenario, false,
                        &(fc_early_end){INFINITY, false});
}

json_t *fc_run_within(fc_diagnostics *diagnostics, const fc_kernel *kernel,
                      const fc_platform *platform, const fc_value *scenario,
                      fc_early_end *early_end)
{
    return run_attempts(diagnostics, kernel, platform, scenario, false, early_end);
}

json_t *fc_run_for_fit(fc_diagnostics *diagnostics, const fc_platform *platform,
                       const fc_value *scenario)
{
    return run_attempts(diagnostics, &fc_plain_kernel, platform, scenario, true,
                        &(fc_early_end){INFINITY, false});
}

void fc_run_warn_of_fit_solver(fc_diagnostics *diagnostics, const fc_value *scenario)
{
    fc_run_options options = fc_run_options_read(diagnostics, scenario);
    if (asks_for_simgrid(&options))
        fc_warn(diagnostics, FC_NOWHERE,
                "the fit searches for its parameters with the solver incremental, since SimGrid "
                "cannot run in its threads; the predictions that it reports use simgrid");
}
