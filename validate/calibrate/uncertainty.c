/* How uncertain a search leaves its parameters, alone and together. */
#include <gsl/gsl_cdf.h>

#include "validate/calibrate/search.h"

/* The most that the ends of a determined parameter's interval may differ, as a factor. */
static const double WIDEST_DETERMINED = 3;
static const double LEAST_CORRELATION = 0.3;

static gsl_matrix *covariance_of(const gsl_matrix *jacobian)
{
    gsl_matrix *covariance = gsl_matrix_alloc(jacobian->size2, jacobian->size2);
    gsl_multifit_nlinear_covar(jacobian, 0, covariance);
    return covariance;
}

static double deviation_in(const gsl_matrix *covariance, size_t index)
{
    return sqrt(gsl_matrix_get(covariance, index, index));
}

static void find_partners(fc_search *self, const gsl_matrix *covariance, size_t index)
{
    fc_partner *partners = self->parameters[index].partners;
    memset(partners, 0, FC_MOST_PARTNERS * sizeof *partners);
    for (size_t j = 0; j < self->count; j++) {
        fc_partner next = {self->parameters[j].key, gsl_matrix_get(covariance, index, j) /
                                                        deviation_in(covariance, index) /
                                                        deviation_in(covariance, j)};
        for (int place = 0; j != index && place < FC_MOST_PARTNERS; place++)
            if (fabs(next.correlation) >
                MAX(fabs(partners[place].correlation), LEAST_CORRELATION)) {
                fc_partner weaker = partners[place];
                partners[place] = next;
                next = weaker;
            }
    }
}

/* What other machines showed narrows an interval, but does not make a parameter determined. So that
 * is judged with the weak prior in its place. */
void fc_search_set_uncertainty(fc_search *self, const fc_search *rival)
{
    gsl_matrix *jacobian = fc_search_jacobian(self), *covariance = covariance_of(jacobian);
    for (size_t j = 0; j < self->count; j++)
        gsl_matrix_set(jacobian, self->points + j, j, 1 / FC_WEAK_SPREAD);
    gsl_matrix *of_logs_alone = covariance_of(jacobian);
    double quantile = gsl_cdf_tdist_Pinv(0.975, MAX(fc_search_degrees_of_freedom(self), 2));
    bool has_rival = fc_search_total_loss(rival, self->noise) <
                     fc_search_total_loss(self, self->noise) + quantile * quantile;
    for (size_t j = 0; j < self->count; j++) {
        fc_parameter *parameter = &self->parameters[j];
        double own = self->at[j], other = has_rival ? rival->at[j] : own;
        parameter->deviation = deviation_in(covariance, j);
        parameter->value = exp(own);
        parameter->low = exp(MIN(own, other) - quantile * parameter->deviation);
        parameter->high = MIN(exp(MAX(own, other) + quantile * parameter->deviation),
                              parameter->most > 0 ? parameter->most : INFINITY);
        parameter->is_determined =
            fabs(own - other) + 2 * quantile * deviation_in(of_logs_alone, j) <
            log(WIDEST_DETERMINED);
        parameter->is_typical = fabs(own - self->start[j]) < 2 * parameter->typical_spread;
        find_partners(self, covariance, j);
    }
    gsl_matrix_free(covariance);
    gsl_matrix_free(of_logs_alone);
}
