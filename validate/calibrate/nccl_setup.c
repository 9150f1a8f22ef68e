/* Finds how NCCL was set up on the measured machine.
 *
 * What no debug line tells shows in the sizes at which the times jump, because NCCL
 * switches its algorithm or protocol there. What is inferred is the cause of those switches and not
 * their sizes, so that NCCL's own rules carry it to other scales. */
#include "validate/calibrate/nccl_fit.h"

/* The gain in chi-squared for which a guess is taken. It is more than comes from one time that a
 * disturbance has doubled. */
static const double CLEAR_GAIN = 25;

/* The likelier guesses come first, and each later one is tried on top of those that were taken. */
static const struct {
    const char *key, *value;
    const char *finding;
} guesses[] = {
    {"nccl.network_ll128", "false", "not to use LL128 between these nodes"},
    {"nccl.network_ll128", "true", "to use LL128 between these nodes"},
    {"nodes.nvls", "false", "not to reduce in the NVSwitch"},
    {"nodes.host", "amd", "to choose as it does on AMD's CPUs"},
    {"nccl.protocols", "simple", "to use only the protocol Simple"},
    {"nccl.algorithms", "ring", "to use only rings"},
};

bool fc_calibration_states(const fc_calibration *self, const char *key)
{
    const fc_value *entries = fc_value_get(self->platform, "libraries");
    return fc_value_at(self->platform, key) ||
           (self->library && fc_value_at(fc_value_get(entries, self->library), key));
}

/* The algorithm and protocol of every trial, as one text. The caller frees it. */
static char *list_choices(const fc_calibration *self, const GPtrArray *curves)
{
    g_auto(fc_trials) trials = fc_calibration_quick_trials(self, curves);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < trials.trials->len; i++) {
        const json_t *result = fc_trials_point(&trials, i)->result;
        g_string_append_printf(text, "%s %s ", fc_json_get_text(result, "algorithm"),
                               fc_json_get_text(result, "protocol"));
    }
    return g_string_free(text, FALSE);
}

static double misfit_of(const fc_calibration *self, const GPtrArray *curves, fc_nccl_part part)
{
    fc_nccl_fit fit = fc_fit_nccl_costs(self, curves, part, true);
    g_array_unref(fit.parameters);
    return fit.misfit;
}

static bool can_be_guessed(const fc_calibration *self, const GPtrArray *curves, const char *key)
{
    g_autoptr(fc_platform) platform = fc_calibration_platform(self, curves->pdata[0]);
    return platform && !fc_calibration_states(self, key) &&
           (!g_str_equal(key, "nodes.host") || platform->node.host == FC_INTEL_HOST);
}

/* On one node NCCL runs rings anyway, and what it does there says little about the network. */
void fc_infer_nccl_setup(fc_calibration *self, const GPtrArray *curves, fc_nccl_part part)
{
    g_autofree char *choices = list_choices(self, curves);
    double misfit = NAN;
    for (size_t i = 0; i < G_N_ELEMENTS(guesses) && fc_is_ok(self->diagnostics); i++) {
        if ((part == FC_INSIDE_NODES && !g_str_equal(guesses[i].key, "nodes.nvls")) ||
            !can_be_guessed(self, curves, guesses[i].key))
            continue;
        fc_calibration other = *self;
        other.platform = fc_value_ref(self->platform);
        fc_calibration_set_text(&other, guesses[i].key, guesses[i].value);
        g_autoptr(fc_value) guessed = other.platform;
        g_autofree char *other_choices = list_choices(&other, curves);
        if (g_str_equal(choices, other_choices))
            continue;
        misfit = isnan(misfit) ? misfit_of(self, curves, part) : misfit;
        double other_misfit = misfit_of(&other, curves, part);
        if (!(other_misfit < misfit - CLEAR_GAIN))
            continue;
        fc_warn(self->diagnostics, FC_NOWHERE, "NCCL seems %s, so %s is %s", guesses[i].finding,
                guesses[i].key, guesses[i].value);
        fc_calibration_set_text(self, guesses[i].key, guesses[i].value);
        misfit = other_misfit;
        g_free(choices);
        choices = g_steal_pointer(&other_choices);
    }
}
