/* Fits parameters to MPI collectives, without letting them stand in for a wrong algorithm. A
 * parameter that does so reproduces one log, and spoils the predictions of all other calls. */
#include "validate/calibrate/stage.h"

/* A cost is implausible if the fit makes it this many times as high as it started. */
static const double IMPLAUSIBLE = 6;

static double growth_of(const GArray *fitted, const GArray *start, guint index)
{
    const fc_parameter *one = &g_array_index(fitted, fc_parameter, index);
    double factor = one->value / g_array_index(start, fc_parameter, index).value;
    return one->unit == FC_IN_SECONDS || one->unit == FC_IN_SECONDS_PER_BYTE ? factor : 1 / factor;
}

/* The index of the cost that has grown most, or -1 if all are plausible. */
static int find_implausible(const GArray *fitted, const GArray *start)
{
    int found = -1;
    for (guint i = 0; i < fitted->len; i++)
        if (growth_of(fitted, start, i) >
            (found < 0 ? IMPLAUSIBLE : growth_of(fitted, start, found)))
            found = (int)i;
    return found;
}

/* On larger jobs a second fit takes as long as all the rest of a calibration. */
static bool is_quick_to_fit(const GPtrArray *curves)
{
    enum { MOST_RANKS = 128 };
    bool are_small = true;
    for (guint i = 0; i < curves->len; i++)
        are_small &= fc_curve_ranks(curves->pdata[i]) <= MOST_RANKS;
    return are_small;
}

static double fit(fc_calibration *self, const GPtrArray *curves, GArray *parameters)
{
    g_auto(fc_trials) trials = fc_calibration_sparse_trials(self, curves);
    return fc_fit_sparingly(self->diagnostics, &trials, parameters);
}

/* Infers the algorithms at the starting values, and fits with those. The platform stays as it was.
 */
static double fit_with_other_algorithms(const fc_calibration *self, const GPtrArray *curves,
                                        GArray *parameters)
{
    fc_calibration other = *self;
    other.platform = fc_value_ref(self->platform);
    other.doubts_rules = true;
    for (guint i = 0; i < parameters->len; i++) {
        const fc_parameter *one = &g_array_index(parameters, fc_parameter, i);
        double value = one->most > 0 ? MIN(one->value, one->most) : one->value;
        fc_calibration_set_text(&other, one->key, fc_parameter_text(one->unit, value).text);
    }
    double misfit =
        fc_calibrate_algorithms(&other, curves) ? fit(&other, curves, parameters) : INFINITY;
    fc_value_unref(other.platform);
    return misfit;
}

void fc_fit_to_collectives(fc_calibration *self, const GPtrArray *curves, GArray *parameters)
{
    g_autoptr(GArray) start = g_array_copy(parameters), again = g_array_copy(parameters);
    double misfit = fit(self, curves, parameters);
    if (find_implausible(parameters, start) >= 0 && is_quick_to_fit(curves) &&
        fit_with_other_algorithms(self, curves, again) < misfit) {
        memcpy(parameters->data, again->data, parameters->len * sizeof(fc_parameter));
        self->doubts_rules = true;
    }
    int worst = find_implausible(parameters, start);
    if (worst >= 0)
        fc_warn(self->diagnostics, FC_NOWHERE,
                "to explain the collectives, the fit makes %s %.0f times as slow as is usual, and "
                "other calls will pay that too; check the logs' metadata and the platform, or add "
                "a ping-pong",
                g_array_index(parameters, fc_parameter, worst).key,
                growth_of(parameters, start, worst));
}
