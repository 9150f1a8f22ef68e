/* Searches for parameters by GSL's Levenberg-Marquardt method. docs/calibration.md gives the
 * reasoning.
 *
 * The unknowns are the parameters' logarithms, so that no value can turn negative. The errors are
 * logarithms too, so that every size counts alike. Cauchy weights discount outliers, and are
 * renewed in each of a few rounds. A prior holds each unknown near its start where the data
 * say nothing. */
#include "validate/calibrate/search.h"

#include <gsl/gsl_blas.h>
#include <gsl/gsl_statistics_double.h>

enum { MOST_STEPS = 12 };
static const double STEP = 0.02;   /* for derivatives; wide enough to span small kinks */
static const double FARTHEST = 12; /* how far a logarithm may move from its start */
static const double LEAST_NOISE = 0.01;
static const double CAUCHY_WIDTH = 2.385; /* deviations: 95% efficient on normal noise */
static const double MAD_TO_DEVIATION = 1.4826;

static double prior_spread(const fc_search *self, size_t index)
{
    double spread = self->parameters[index].typical_spread;
    return spread > 0 ? spread : FC_WEAK_SPREAD;
}

static double upper_bound(const fc_search *self, size_t index)
{
    double most = self->parameters[index].most;
    return most > 0 ? log(most) : self->start[index] + FARTHEST;
}

static double bounded(const fc_search *self, size_t index, double wanted)
{
    if (self->model)
        wanted =
            CLAMP(wanted, self->centre[index] - self->reach, self->centre[index] + self->reach);
    return CLAMP(wanted, self->start[index] - FARTHEST, upper_bound(self, index));
}

static void find_errors(const fc_search *self, const double *at, const fc_parameter *changed,
                        double *errors)
{
    if (self->model)
        fc_linear_model_errors(self->model, at, errors);
    else
        fc_objective_errors(self->objective, at, changed, errors);
}

static void move_to(fc_search *self, const gsl_vector *position)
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
static double *errors_with_shift(const fc_search *self, size_t index, double shift)
{
    g_autofree double *moved = g_memdup2(self->at, self->count * sizeof *moved);
    double *errors = g_memdup2(self->errors, self->points * sizeof *errors);
    moved[index] += shift;
    find_errors(self, moved, &self->parameters[index], errors);
    return errors;
}

static int residuals(const gsl_vector *position, void *context, gsl_vector *out)
{
    fc_search *self = context;
    move_to(self, position);
    for (size_t i = 0; i < self->points; i++)
        gsl_vector_set(out, i, self->weight_roots[i] * self->errors[i] / self->noise);
    for (size_t j = 0; j < self->count; j++)
        gsl_vector_set(out, self->points + j,
                       (gsl_vector_get(position, j) - self->start[j]) / prior_spread(self, j));
    return GSL_SUCCESS;
}

static int jacobian(const gsl_vector *position, void *context, gsl_matrix *out)
{
    fc_search *self = context;
    move_to(self, position);
    gsl_matrix_set_zero(out);
    for (size_t j = 0; j < self->count; j++) {
        double step = self->at[j] + STEP > upper_bound(self, j) ? -STEP : STEP;
        g_autofree double *shifted = errors_with_shift(self, j, step);
        for (size_t i = 0; i < self->points; i++)
            gsl_matrix_set(out, i, j,
                           self->weight_roots[i] * (shifted[i] - self->errors[i]) / step /
                               self->noise);
        gsl_matrix_set(out, self->points + j, j, 1 / prior_spread(self, j));
    }
    return GSL_SUCCESS;
}

/* In standard deviations. */
static double cauchy_width(const fc_search *self, double noise)
{
    return MAX(CAUCHY_WIDTH, self->least_width / noise);
}

static double loss_of(const fc_search *self, const double *errors, double noise)
{
    double sum = 0, width = cauchy_width(self, noise);
    for (size_t i = 0; i < self->points; i++)
        sum += width * width * log1p(pow(errors[i] / noise / width, 2));
    return sum;
}

double fc_search_misfit(const fc_search *self)
{
    return loss_of(self, self->errors, FC_FIRST_NOISE / 2);
}

/* A rate that is not the bottleneck has no slope for the method to follow. */
void fc_search_look_around(fc_search *self)
{
    static const double shifts[] = {-2.8, -1.4, -0.5, 0.5, 1.4};
    for (size_t j = 0; j < self->count; j++) {
        double from = self->at[j], best = loss_of(self, self->errors, self->noise) +
                                          pow((from - self->start[j]) / prior_spread(self, j), 2);
        for (size_t k = 0; k < G_N_ELEMENTS(shifts); k++) {
            double to = MIN(from + shifts[k], upper_bound(self, j));
            g_autofree double *errors = errors_with_shift(self, j, to - self->at[j]);
            double loss = loss_of(self, errors, self->noise) +
                          pow((to - self->start[j]) / prior_spread(self, j), 2);
            if (loss < best) {
                best = loss;
                self->at[j] = to;
                memcpy(self->errors, errors, self->points * sizeof *errors);
            }
        }
    }
}

double fc_search_degrees_of_freedom(const fc_search *self)
{
    return MAX((double)self->points - (double)self->count, 1);
}

void fc_search_estimate_noise(fc_search *self)
{
    g_autofree double *sizes = g_new(double, self->points);
    for (size_t i = 0; i < self->points; i++)
        sizes[i] = fabs(self->errors[i]);
    double deviation = MAD_TO_DEVIATION * gsl_stats_median(sizes, 1, self->points);
    self->noise = MAX(deviation * sqrt((double)self->points / fc_search_degrees_of_freedom(self)),
                      LEAST_NOISE);
}

void fc_search_descend(fc_search *self)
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

double fc_search_total_loss(const fc_search *self, double noise)
{
    double sum = loss_of(self, self->errors, noise);
    for (size_t j = 0; j < self->count; j++)
        sum += pow((self->at[j] - self->start[j]) / prior_spread(self, j), 2);
    return sum;
}

void fc_search_simulate(fc_search *self)
{
    find_errors(self, self->at, NULL, self->errors);
}

gsl_matrix *fc_search_jacobian(fc_search *self)
{
    jacobian(self->workspace->x, self, self->workspace->J);
    return self->workspace->J;
}

void fc_search_begin(fc_search *self, fc_objective *objective, GArray *parameters, size_t points)
{
    size_t count = parameters->len;
    gsl_multifit_nlinear_parameters method = gsl_multifit_nlinear_default_parameters();
    method.scale = gsl_multifit_nlinear_scale_levenberg;
    method.factor_up = 8;
    *self = (fc_search){.objective = objective,
                        .parameters = (fc_parameter *)(void *)parameters->data,
                        .count = count,
                        .points = points,
                        .start = g_new(double, count),
                        .at = g_new(double, count),
                        .errors = g_new0(double, points),
                        .weight_roots = g_new(double, points),
                        .noise = FC_FIRST_NOISE,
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

void fc_search_end(fc_search *self)
{
    gsl_multifit_nlinear_free(self->workspace);
    g_free(self->start);
    g_free(self->at);
    g_free(self->errors);
    g_free(self->weight_roots);
}
