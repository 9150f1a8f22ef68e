/* Fits parameters by GSL's Levenberg-Marquardt method. docs/calibration.md gives the reasoning.
 *
 * The unknowns are the parameters' logarithms, so that no value can turn negative. The errors are
 * logarithms too, so that every size counts alike. Cauchy weights discount outliers, and are
 * renewed in each of a few rounds. A weak prior holds each unknown near its start where the data
 * say nothing. */
#include <gsl/gsl_blas.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_multifit_nlinear.h>
#include <gsl/gsl_statistics_double.h>

#include "validate/calibrate/linear_model.h"

enum { ROUNDS = 3, MOST_STEPS = 12 };
static const double STEP = 0.02;        /* for derivatives; wide enough to span small kinks */
static const double PRIOR_SPREAD = 1.2; /* in the logarithm: a factor of ten either way */
static const double FARTHEST = 12;      /* how far a logarithm may move from its start */
static const double FIRST_NOISE = 0.1, LEAST_NOISE = 0.01;
static const double CAUCHY_WIDTH = 2.385; /* deviations: 95% efficient on normal noise */
static const double MAD_TO_DEVIATION = 1.4826;
static const double WIDEST_DETERMINED =
    3; /* the most that an interval's ends may differ, as a factor */

typedef struct {
    fc_objective *objective;
    /* If not NULL, the search runs on this model, and stays within `reach` of its `centre`. */
    const fc_linear_model *model;
    const double *centre;
    double reach;
    double least_width; /* an error below this is no outlier, however small the noise */
    fc_parameter *parameters;
    size_t count, points;
    double *start, *at;   /* the first and the current logarithms of the parameters */
    double *errors;       /* of the points, at the current logarithms */
    double *weight_roots; /* the square roots of the points' weights */
    double noise;         /* the estimated standard deviation of the errors */
    gsl_multifit_nlinear_fdf problem;
    gsl_multifit_nlinear_workspace *workspace;
} search;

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

static double upper_bound(const search *self, size_t index)
{
    double most = self->parameters[index].most;
    return most > 0 ? log(most) : self->start[index] + FARTHEST;
}

static double bounded(const search *self, size_t index, double wanted)
{
    if (self->model)
        wanted =
            CLAMP(wanted, self->centre[index] - self->reach, self->centre[index] + self->reach);
    return CLAMP(wanted, self->start[index] - FARTHEST, upper_bound(self, index));
}

static void find_errors(const search *self, const double *at, const fc_parameter *changed,
                        double *errors)
{
    if (self->model)
        fc_linear_model_errors(self->model, at, errors);
    else
        fc_objective_errors(self->objective, at, changed, errors);
}

static void move_to(search *self, const gsl_vector *position)
{
    bool has_moved = false;
    for (size_t j = 0; j < self->count; j++) {
        double wanted = bounded(self, j, gsl_vector_get(position, j));
        has_moved |= wanted != self->at[j];
        self->at[j] = wanted;
    }
    if (has_moved)
        find_errors(self, self->at, NULL, self->errors);
}

/* The errors with one unknown moved. The caller frees them. */
static double *errors_with_shift(const search *self, size_t index, double shift)
{
    g_autofree double *moved = g_memdup2(self->at, self->count * sizeof *moved);
    double *errors = g_memdup2(self->errors, self->points * sizeof *errors);
    moved[index] += shift;
    find_errors(self, moved, &self->parameters[index], errors);
    return errors;
}

static int residuals(const gsl_vector *position, void *context, gsl_vector *out)
{
    search *self = context;
    move_to(self, position);
    for (size_t i = 0; i < self->points; i++)
        gsl_vector_set(out, i, self->weight_roots[i] * self->errors[i] / self->noise);
    for (size_t j = 0; j < self->count; j++)
        gsl_vector_set(out, self->points + j,
                       (gsl_vector_get(position, j) - self->start[j]) / PRIOR_SPREAD);
    return GSL_SUCCESS;
}

static int jacobian(const gsl_vector *position, void *context, gsl_matrix *out)
{
    search *self = context;
    move_to(self, position);
    gsl_matrix_set_zero(out);
    for (size_t j = 0; j < self->count; j++) {
        double step = self->at[j] + STEP > upper_bound(self, j) ? -STEP : STEP;
        g_autofree double *shifted = errors_with_shift(self, j, step);
        for (size_t i = 0; i < self->points; i++)
            gsl_matrix_set(out, i, j,
                           self->weight_roots[i] * (shifted[i] - self->errors[i]) / step /
                               self->noise);
        gsl_matrix_set(out, self->points + j, j, 1 / PRIOR_SPREAD);
    }
    return GSL_SUCCESS;
}

/* In standard deviations. */
static double cauchy_width(const search *self, double noise)
{
    return MAX(CAUCHY_WIDTH, self->least_width / noise);
}

static double loss_of(const search *self, const double *errors, double noise)
{
    double sum = 0, width = cauchy_width(self, noise);
    for (size_t i = 0; i < self->points; i++)
        sum += width * width * log1p(pow(errors[i] / noise / width, 2));
    return sum;
}

/* A rate that is not the bottleneck has no slope for the method to follow. So this tries a few
 * large steps for each unknown in turn, and keeps those that help.
 */
static void look_around(search *self)
{
    static const double shifts[] = {-2.8, -1.4, -0.5, 0.5, 1.4};
    for (size_t j = 0; j < self->count; j++) {
        double from = self->at[j], best = loss_of(self, self->errors, self->noise) +
                                          pow((from - self->start[j]) / PRIOR_SPREAD, 2);
        for (size_t k = 0; k < G_N_ELEMENTS(shifts); k++) {
            double to = MIN(from + shifts[k], upper_bound(self, j));
            g_autofree double *errors = errors_with_shift(self, j, to - self->at[j]);
            double loss =
                loss_of(self, errors, self->noise) + pow((to - self->start[j]) / PRIOR_SPREAD, 2);
            if (loss < best) {
                best = loss;
                self->at[j] = to;
                memcpy(self->errors, errors, self->points * sizeof *errors);
            }
        }
    }
}

static double degrees_of_freedom(const search *self)
{
    return MAX((double)self->points - (double)self->count, 1);
}

static void estimate_noise(search *self)
{
    g_autofree double *sizes = g_new(double, self->points);
    for (size_t i = 0; i < self->points; i++)
        sizes[i] = fabs(self->errors[i]);
    double deviation = MAD_TO_DEVIATION * gsl_stats_median(sizes, 1, self->points);
    self->noise =
        MAX(deviation * sqrt((double)self->points / degrees_of_freedom(self)), LEAST_NOISE);
}

static void descend(search *self)
{
    gsl_multifit_nlinear_workspace *workspace = self->workspace;
    for (size_t i = 0; i < self->points; i++)
        self->weight_roots[i] =
            1 / hypot(1, self->errors[i] / self->noise / cauchy_width(self, self->noise));
    g_autofree double *from = g_memdup2(self->at, self->count * sizeof *from);
    gsl_vector_view position = gsl_vector_view_array(from, self->count);
    gsl_multifit_nlinear_init(&position.vector, &self->problem, workspace);
    /* A gain of a tenth in chi-squared moves no estimate by a visible share of its interval. */
    double gain = INFINITY;
    for (int step = 0; step < MOST_STEPS && gain > 0.1; step++) {
        gain = pow(gsl_blas_dnrm2(workspace->f), 2);
        gsl_multifit_nlinear_iterate(workspace);
        gain -= pow(gsl_blas_dnrm2(workspace->f), 2);
    }
    move_to(self, workspace->x);
}

static double quantile_of(const search *self)
{
    return gsl_cdf_tdist_Pinv(0.975, MAX(degrees_of_freedom(self), 2));
}

/* Chi-squared, with the prior's part. */
static double total_loss(const search *self, double noise)
{
    double sum = loss_of(self, self->errors, noise);
    for (size_t j = 0; j < self->count; j++)
        sum += pow((self->at[j] - self->start[j]) / PRIOR_SPREAD, 2);
    return sum;
}

/* An interval comes from the covariance at the best fit. If the `rival` search fits about as well,
 * the interval is widened to include its result.
 */
static void set_intervals(search *self, const search *rival)
{
    gsl_matrix *covariance = gsl_matrix_alloc(self->count, self->count);
    jacobian(self->workspace->x, self, self->workspace->J);
    gsl_multifit_nlinear_covar(self->workspace->J, 0, covariance);
    double quantile = quantile_of(self);
    bool has_rival =
        total_loss(rival, self->noise) < total_loss(self, self->noise) + quantile * quantile;
    for (size_t j = 0; j < self->count; j++) {
        fc_parameter *parameter = &self->parameters[j];
        double reach = quantile * sqrt(gsl_matrix_get(covariance, j, j)),
               other = has_rival ? rival->at[j] : self->at[j];
        double low = MIN(self->at[j], other) - reach, high = MAX(self->at[j], other) + reach;
        parameter->value = exp(self->at[j]);
        parameter->low = exp(low);
        parameter->high = exp(MIN(high, upper_bound(self, j)));
        parameter->is_determined = exp(high - low) < WIDEST_DETERMINED;
    }
    gsl_matrix_free(covariance);
}

static void begin(search *self, fc_objective *objective, GArray *parameters, size_t points)
{
    size_t count = parameters->len;
    gsl_multifit_nlinear_parameters method = gsl_multifit_nlinear_default_parameters();
    method.scale = gsl_multifit_nlinear_scale_levenberg;
    method.factor_up = 8;
    *self = (search){.objective = objective,
                     .parameters = (fc_parameter *)(void *)parameters->data,
                     .count = count,
                     .points = points,
                     .start = g_new(double, count),
                     .at = g_new(double, count),
                     .errors = g_new0(double, points),
                     .weight_roots = g_new(double, points),
                     .noise = FIRST_NOISE,
                     .problem = {.f = residuals,
                                 .df = jacobian,
                                 .n = points + count,
                                 .p = count,
                                 .params = self},
                     .workspace = gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &method,
                                                             points + count, count)};
    for (size_t j = 0; j < count; j++) {
        double most = self->parameters[j].most;
        self->start[j] = self->at[j] =
            log(MIN(self->parameters[j].value, most > 0 ? most : INFINITY));
    }
    fc_objective_errors(objective, self->at, NULL, self->errors);
}

static void end(search *self)
{
    gsl_multifit_nlinear_free(self->workspace);
    g_free(self->start);
    g_free(self->at);
    g_free(self->errors);
    g_free(self->weight_roots);
}

/* A time is set by the worst of several bottlenecks, so the loss can have several minima. Two
 * searches run: one descends from the start, and the other looks around first. */
double fc_fit(fc_diagnostics *diagnostics, const fc_trials *trials, GArray *parameters)
{
    if (parameters->len == 0 || trials->trials->len == 0 || !fc_is_ok(diagnostics))
        return INFINITY;
    g_autoptr(fc_objective) objective = fc_objective_new(diagnostics, trials, parameters);
    search searches[2];
    for (int i = 0; i < 2; i++) {
        begin(&searches[i], objective, parameters, trials->trials->len);
        for (int round = 0; round < ROUNDS; round++) {
            if (i == 1 && round < ROUNDS - 1)
                look_around(&searches[i]);
            descend(&searches[i]);
            if (round < ROUNDS - 1)
                estimate_noise(&searches[i]);
        }
    }
    double noise = MIN(searches[0].noise, searches[1].noise);
    int best = total_loss(&searches[1], noise) < total_loss(&searches[0], noise);
    set_intervals(&searches[best], &searches[1 - best]);
    double misfit = loss_of(&searches[best], searches[best].errors, FIRST_NOISE / 2);
    end(&searches[0]);
    end(&searches[1]);
    return misfit;
}

/* Moves to the best point of the linear model within `reach`. Returns false, and stays, if the
 * simulator finds that point no better. */
static bool try_model(search *self, const fc_linear_model *model, double reach)
{
    g_autofree double *centre = g_memdup2(self->at, self->count * sizeof *centre);
    g_autofree double *errors = g_memdup2(self->errors, self->points * sizeof *errors);
    double loss = total_loss(self, self->noise);
    self->model = model;
    self->centre = centre;
    self->reach = reach;
    for (int round = 0; round < ROUNDS; round++)
        descend(self);
    self->model = NULL;
    self->centre = NULL;
    find_errors(self, self->at, NULL, self->errors);
    if (total_loss(self, self->noise) < loss)
        return true;
    memcpy(self->at, centre, self->count * sizeof *centre);
    memcpy(self->errors, errors, self->points * sizeof *errors);
    return false;
}

/* Each round finds the slopes over a shorter step than the one before, and moves less far. The
 * errors of a bad start must not pass for noise, or the prior would hold the search there. */
void fc_fit_sparingly(fc_diagnostics *diagnostics, const fc_trials *trials, GArray *parameters)
{
    static const struct {
        double step, reach, most_noise;
    } rounds[] = {{2, 2, 0.2}, {1.5, 1.4, 0.15}, {1.2, 0.7, 0.1}, {1.1, 0.5, 0.1}};
    if (parameters->len == 0 || trials->trials->len == 0 || !fc_is_ok(diagnostics))
        return;
    g_autoptr(fc_objective) objective = fc_objective_new(diagnostics, trials, parameters);
    g_autoptr(fc_linear_model) model = fc_linear_model_new(objective, trials, parameters);
    search self;
    begin(&self, objective, parameters, trials->trials->len);
    self.least_width = log(2); /* the model often misses a range of sizes by that much */
    for (size_t i = 0; i < G_N_ELEMENTS(rounds); i++) {
        estimate_noise(&self);
        self.noise = MIN(self.noise, rounds[i].most_noise);
        fc_linear_model_centre(model, self.at, self.errors, rounds[i].step);
        if (!try_model(&self, model, rounds[i].reach))
            try_model(&self, model, rounds[i].reach / 4);
    }
    estimate_noise(&self);
    g_autofree double *best = g_memdup2(self.at, self.count * sizeof *best);
    self.model = model;
    self.centre = best;
    self.reach = 0;
    descend(&self);
    set_intervals(&self, &self);
    end(&self);
}
