/* The two ways to lead a search to the best fit. docs/calibration.md gives the reasoning. */
#include "validate/calibrate/search.h"

enum { ROUNDS = 3 };

fc_label fc_parameter_text(fc_unit unit, double value)
{
    static const struct {
        double factor;
        const char *name;
    } units[] = {{1e6, "us"}, {1e9, "ns"}, {1e-9, "GB/s"}, {100, "%"}, {1, ""}};
    if (unit == FC_IN_BYTES)
        return fc_format_exact(value);
    bool is_long = unit == FC_IN_SECONDS && value >= 1e-3;
    fc_label label;
    g_ascii_formatd(label.text, sizeof label.text, is_long ? "%.5g" : "%.4g",
                    value * (is_long ? 1e3 : units[unit].factor));
    g_strlcat(label.text, is_long ? "ms" : units[unit].name, sizeof label.text);
    return label;
}

/* A time is set by the worst of several bottlenecks, so the loss can have several minima. Two
 * searches run: one descends from the start, and the other looks around first. */
double fc_fit(fc_diagnostics *diagnostics, const fc_trials *trials, GArray *parameters)
{
    if (parameters->len == 0 || trials->trials->len == 0 || !fc_is_ok(diagnostics))
        return INFINITY;
    g_autoptr(fc_objective) objective = fc_objective_new(diagnostics, trials, parameters);
    fc_search searches[2];
    for (int i = 0; i < 2; i++) {
        fc_search_begin(&searches[i], objective, parameters, trials->trials->len);
        for (int round = 0; round < ROUNDS; round++) {
            if (i == 1 && round < ROUNDS - 1)
                fc_search_look_around(&searches[i]);
            fc_search_descend(&searches[i]);
            if (round < ROUNDS - 1)
                fc_search_estimate_noise(&searches[i]);
        }
    }
    double noise = MIN(searches[0].noise, searches[1].noise);
    int best =
        fc_search_total_loss(&searches[1], noise) < fc_search_total_loss(&searches[0], noise);
    fc_search_set_uncertainty(&searches[best], &searches[1 - best]);
    double misfit = fc_search_misfit(&searches[best]);
    fc_search_end(&searches[0]);
    fc_search_end(&searches[1]);
    return misfit;
}

/* Moves to the best point of the linear model within `reach`. Returns false, and stays, if the
 * simulator finds that point no better. */
static bool try_model(fc_search *self, const fc_linear_model *model, double reach)
{
    g_autofree double *centre = g_memdup2(self->at, self->count * sizeof *centre);
    g_autofree double *errors = g_memdup2(self->errors, self->points * sizeof *errors);
    double loss = fc_search_total_loss(self, self->noise);
    self->model = model;
    self->centre = centre;
    self->reach = reach;
    for (int round = 0; round < ROUNDS; round++)
        fc_search_descend(self);
    self->model = NULL;
    self->centre = NULL;
    fc_search_simulate(self);
    if (fc_search_total_loss(self, self->noise) < loss)
        return true;
    memcpy(self->at, centre, self->count * sizeof *centre);
    memcpy(self->errors, errors, self->points * sizeof *errors);
    return false;
}

/* Each round finds the slopes over a shorter step than the one before, and moves less far. The
 * errors of a bad start must not pass for noise, or the prior would hold the search there. */
double fc_fit_sparingly(fc_diagnostics *diagnostics, const fc_trials *trials, GArray *parameters)
{
    static const struct {
        double step, reach, most_noise;
    } rounds[] = {{2, 2, 0.2}, {1.5, 1.4, 0.15}, {1.2, 0.7, 0.1}, {1.1, 0.5, 0.1}};
    if (parameters->len == 0 || trials->trials->len == 0 || !fc_is_ok(diagnostics))
        return INFINITY;
    g_autoptr(fc_objective) objective = fc_objective_new(diagnostics, trials, parameters);
    g_autoptr(fc_linear_model) model = fc_linear_model_new(objective, trials, parameters);
    fc_search self;
    fc_search_begin(&self, objective, parameters, trials->trials->len);
    self.least_width = log(2); /* the model often misses a range of sizes by that much */
    for (size_t i = 0; i < G_N_ELEMENTS(rounds); i++) {
        fc_search_estimate_noise(&self);
        self.noise = MIN(self.noise, rounds[i].most_noise);
        fc_linear_model_centre(model, self.at, self.errors, rounds[i].step);
        if (!try_model(&self, model, rounds[i].reach))
            try_model(&self, model, rounds[i].reach / 4);
    }
    fc_search_estimate_noise(&self);
    g_autofree double *best = g_memdup2(self.at, self.count * sizeof *best);
    self.model = model;
    self.centre = best;
    self.reach = 0;
    fc_search_descend(&self);
    fc_search_set_uncertainty(&self, &self);
    double misfit = fc_search_total_loss(&self, FC_FIRST_NOISE);
    fc_search_end(&self);
    return misfit;
}
