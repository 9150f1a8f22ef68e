/* The latency budget: how much latency can be added to the network, or slack to the GPU calls,
 * before a point's time grows by a given share. This finds a root, and each trial is a simulation.
 */
#include "base/roots.h"
#include "sim/analysis/explain/explain.h"

static const double PRECISION = 0.002, GROWTH = 8;

typedef struct {
    fc_diagnostics *diagnostics;
    const fc_point *point;
    const fc_sweep_options *options;
    bool is_slack;
    double wanted_s;
    double tried_s, excess; /* of the last trial */
    bool has_failed;
} search;

static void add_time(fc_value **tree, const char *parent, const char *key, double added_s)
{
    g_auto(fc_diagnostics) quiet = {0};
    double own_s = fc_read_quantity(&quiet, fc_value_get(*tree, parent), key, fc_parse_time, 0);
    g_autofree char *path = g_strconcat(parent, ".", key, NULL);
    g_autofree char *text = g_strconcat(fc_format_exact(own_s + added_s).text, "s", NULL);
    fc_value_set_text(tree, path, text, FC_NOWHERE);
}

/* Simulates with `added_s`, and returns the time divided by the wanted time, less 1. */
static double excess_with(double added_s, void *context)
{
    search *self = context;
    if (added_s == 0)
        return fc_json_get_number(self->point->result, "time_s") / self->wanted_s - 1;
    if (added_s == self->tried_s || self->has_failed)
        return self->has_failed ? 0 : self->excess;
    g_autoptr(fc_value) platform = fc_value_ref(self->point->platform);
    g_autoptr(fc_value) scenario = fc_value_ref(self->point->scenario);
    if (self->is_slack)
        add_time(&scenario, "workload", "slack", added_s);
    else
        add_time(&platform, "adjust", "added_latency", added_s);
    g_autoptr(fc_study) study = fc_study_new();
    fc_point trial = fc_point_vary(self->point, platform, scenario);
    fc_sweep_run(self->diagnostics, g_array_append_val(study, trial), self->options);
    self->has_failed = !fc_point_is_finished(&trial);
    self->tried_s = added_s;
    self->excess =
        self->has_failed ? 0 : fc_json_get_number(trial.result, "time_s") / self->wanted_s - 1;
    /* Near enough counts as a hit, which ends the search. */
    double budget = 1 - fc_json_get_number(self->point->result, "time_s") / self->wanted_s;
    self->excess = fabs(self->excess) <= PRECISION * budget ? 0 : self->excess;
    return self->excess;
}

/* If the critical path meets the delay at least once, the root is at most the time that may be
 * added, so the search starts there. It returns 0 if even a delay of 64 times the whole run costs
 * too little. */
static double find_root(search *self, double time_s)
{
    double high_s = 1.01 * (self->wanted_s - time_s);
    while (excess_with(high_s, self) < 0) {
        if (high_s > GROWTH * GROWTH * self->wanted_s)
            return 0;
        high_s *= GROWTH;
    }
    return fc_find_root((gsl_function){excess_with, self}, 0, high_s, 1 / FC_TICKS_PER_S,
                        PRECISION);
}

void fc_explain_budget(fc_diagnostics *diagnostics, const fc_point *point,
                       const fc_sweep_options *options, double budget)
{
    json_t *result = point->result;
    double time_s = fc_json_get_number(result, "time_s");
    if (budget < fc_json_get_number(result, "tolerance") &&
        fc_json_get_number(result, "skipped_messages") > 0)
        fc_warn(diagnostics, FC_NOWHERE,
                "the latency budget is below the error that shortcuts may add; lower --tolerance");
    g_autoptr(json_t) found = json_pack("{sf}", "share", budget);
    for (int is_slack = 0; is_slack <= (fc_json_get_number(result, "gpu_calls") > 0); is_slack++) {
        search self = {diagnostics, point, options, is_slack, time_s * (1 + budget), 0, 0, false};
        double added_s = time_s > 0 ? find_root(&self, time_s) : 0;
        if (self.has_failed)
            return;
        json_object_set_new(found, is_slack ? "added_slack_s" : "added_latency_s",
                            added_s > 0 ? json_real(added_s) : json_null());
    }
    json_object_set(result, "latency_budget", found);
}
