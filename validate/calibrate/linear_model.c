/* The slopes of a fit's trials, and the errors that they predict. */
#include "validate/calibrate/linear_model.h"

/* A slope below this is taken to stay 0 until its cost has grown by a factor of e^REVISIT beside
 * the trial's time. */
static const double FLAT = 0.004, REVISIT = 0.7;

/* The model is not trusted to shorten a time by more than this. */
static const double LEAST_SHARE = 0.05;

typedef struct {
    double share;    /* of the trial's time that is proportional to the cost */
    double found_at; /* the logarithm of the cost over the time, when that was last simulated */
} slope;

struct fc_linear_model {
    fc_objective *objective;
    const fc_trials *trials;
    const fc_parameter *parameters;
    size_t count, points;
    double *centre, *errors;
    slope *slopes; /* by parameter, and then by trial */
};

fc_linear_model *fc_linear_model_new(fc_objective *objective, const fc_trials *trials,
                                     const GArray *parameters)
{
    size_t count = parameters->len, points = trials->trials->len;
    fc_linear_model *self = g_new(fc_linear_model, 1);
    *self = (fc_linear_model){objective,
                              trials,
                              (const fc_parameter *)(void *)parameters->data,
                              count,
                              points,
                              g_new0(double, count),
                              g_new0(double, points),
                              g_new0(slope, count * points)};
    for (size_t i = 0; i < count * points; i++)
        self->slopes[i].found_at = -INFINITY;
    return self;
}

void fc_linear_model_free(fc_linear_model *self)
{
    g_free(self->centre);
    g_free(self->errors);
    g_free(self->slopes);
    g_free(self);
}

/* 1 for a time, and -1 for a rate, whose cost is its inverse. */
static double sign_of(const fc_parameter *parameter)
{
    return parameter->unit == FC_IN_SECONDS || parameter->unit == FC_IN_SECONDS_PER_BYTE ? 1 : -1;
}

static void find_slopes(fc_linear_model *self, size_t index, double step)
{
    const fc_parameter *parameter = &self->parameters[index];
    slope *slopes = &self->slopes[index * self->points];
    double log_cost = sign_of(parameter) * self->centre[index];
    g_autofree bool *is_wanted = g_new0(bool, self->points);
    for (size_t i = 0; i < self->points; i++)
        is_wanted[i] =
            fc_scope_holds(parameter->scope, fc_trials_point(self->trials, i)->result) &&
            (slopes[i].share >= FLAT || log_cost - self->errors[i] > slopes[i].found_at + REVISIT);
    g_autofree double *moved = g_memdup2(self->centre, self->count * sizeof *moved);
    g_autofree double *errors = g_memdup2(self->errors, self->points * sizeof *errors);
    moved[index] += sign_of(parameter) * log(step);
    fc_objective_simulate(self->objective, moved, is_wanted, errors);
    for (size_t i = 0; i < self->points; i++)
        if (is_wanted[i])
            slopes[i] = (slope){MAX(expm1(errors[i] - self->errors[i]) / (step - 1), 0),
                                log_cost - self->errors[i]};
}

void fc_linear_model_centre(fc_linear_model *self, const double *logarithms, const double *errors,
                            double step)
{
    memcpy(self->centre, logarithms, self->count * sizeof *logarithms);
    memcpy(self->errors, errors, self->points * sizeof *errors);
    for (size_t j = 0; j < self->count; j++)
        find_slopes(self, j, step);
}

void fc_linear_model_errors(const fc_linear_model *self, const double *logarithms, double *errors)
{
    for (size_t i = 0; i < self->points; i++)
        errors[i] = 1;
    for (size_t j = 0; j < self->count; j++) {
        double growth = expm1(sign_of(&self->parameters[j]) * (logarithms[j] - self->centre[j]));
        for (size_t i = 0; i < self->points; i++)
            errors[i] += self->slopes[j * self->points + i].share * growth;
    }
    for (size_t i = 0; i < self->points; i++)
        errors[i] = self->errors[i] + log(MAX(errors[i], LEAST_SHARE));
}
