/* One search for the parameters that fit some trials best. fit.c decides which steps it takes. */
#pragma once

#include <gsl/gsl_multifit_nlinear.h>

#include "validate/calibrate/linear_model.h"

#define FC_FIRST_NOISE 0.1
/* The prior of a parameter that other machines say nothing about. In the logarithm: a factor of ten
 * either way. */
#define FC_WEAK_SPREAD 1.2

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
} fc_search;

/* Starts from the values in an array of fc_parameter, which it borrows. */
void fc_search_begin(fc_search *self, fc_objective *objective, GArray *parameters, size_t points);
void fc_search_end(fc_search *self);

/* Moves downhill to the nearest minimum. */
void fc_search_descend(fc_search *self);

/* Tries a few large steps for each unknown in turn, and keeps those that help. */
void fc_search_look_around(fc_search *self);

/* Finds the `errors` again, after `at` or `model` has changed. */
void fc_search_simulate(fc_search *self);

void fc_search_estimate_noise(fc_search *self);
double fc_search_degrees_of_freedom(const fc_search *self);

/* Chi-squared at that noise, with the prior's part. */
double fc_search_total_loss(const fc_search *self, double noise);

/* The same without the prior and at a fixed noise, so that different fits can be compared. */
double fc_search_misfit(const fc_search *self);

/* The weighted slopes at the end of the last descent: a row for each point, and then one for each
 * prior. The search owns it. */
gsl_matrix *fc_search_jacobian(fc_search *self);

/* Gives the parameters their values, intervals and correlations. If the `rival` search fits about
 * as well, the intervals are widened to include its result. */
void fc_search_set_uncertainty(fc_search *self, const fc_search *rival);
