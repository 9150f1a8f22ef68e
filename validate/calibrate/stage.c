/* What the stages of a calibration share. */
#include "validate/calibrate/stage.h"

#include "validate/calibrate/objective.h"

/* Keeps at most four sizes for each doubling, so that a log with evenly spaced sizes does not
 * outweigh the others.
 */
static const double SPACING = 1.18;

void fc_calibration_set(fc_calibration *self, const char *key, const fc_value *value)
{
    if (!self->library) {
        fc_value_set(&self->platform, key, value);
        return;
    }
    /* A library's name may have a dot, so it cannot be part of a path. */
    const fc_value *old = fc_value_get(self->platform, "libraries");
    g_autoptr(fc_value) entry = fc_value_ref(fc_value_get(old, self->library));
    g_autoptr(fc_value) entries = fc_value_new(FC_MAP, FC_NOWHERE);
    fc_value_set(&entry, key, value);
    for (guint i = 0; i < fc_value_count(old); i++)
        if (fc_value_item(old, i) != fc_value_get(old, self->library))
            fc_value_append(entries, fc_value_ref(fc_value_key(old, i)),
                            fc_value_ref(fc_value_item(old, i)));
    if (entry)
        fc_value_append(entries, fc_value_scalar(self->library, FC_NOWHERE), fc_value_ref(entry));
    fc_value_set(&self->platform, "libraries", entries);
}

void fc_calibration_set_text(fc_calibration *self, const char *key, const char *text)
{
    g_autoptr(fc_value) value = fc_value_scalar(text, FC_NOWHERE);
    fc_calibration_set(self, key, value);
}

/* The caller frees it. */
static char *full_key(const fc_calibration *self, const char *key)
{
    return self->library ? g_strdup_printf("libraries.%s.%s", self->library, key) : g_strdup(key);
}

static json_t *correlations_of(const fc_calibration *self, const fc_parameter *one)
{
    json_t *correlations = json_object();
    for (int i = 0; i < FC_MOST_PARTNERS && one->partners[i].key; i++) {
        g_autofree char *key = full_key(self, one->partners[i].key);
        json_object_set_new(correlations, key, json_real(one->partners[i].correlation));
    }
    return correlations;
}

void fc_calibration_note(fc_calibration *self, const fc_parameter *one)
{
    g_autofree char *key = full_key(self, one->key);
    json_t *note = json_pack("{sosbss}", "key", fc_json_text(key), "determined", one->is_determined,
                             "interval", one->origin ? one->origin : "undetermined");
    if (strstr(one->key, ".ranges."))
        json_object_set_new(note, "from_bytes", fc_json_count((double)one->from_bytes));
    if (one->value > 0) {
        fc_label text = fc_parameter_text(one->unit, one->value);
        fc_calibration_set_text(self, one->key, text.text);
        json_object_update_new(note, json_pack("{sfss}", "value", one->value, "text", text.text));
    }
    if (one->is_determined)
        json_object_update_new(
            note, json_pack("{sfsfso}", "low", one->low, "high", one->high, "interval",
                            json_sprintf("%s to %s", fc_parameter_text(one->unit, one->low).text,
                                         fc_parameter_text(one->unit, one->high).text)));
    else
        json_object_set_new(note, "advice", json_string(one->advice));
    if (!one->is_determined && one->is_typical)
        json_object_set_new(note, "from_other_machines", json_true());
    if (one->deviation > 0)
        json_object_update_new(note, json_pack("{sfso}", "spread", exp(one->deviation),
                                               "correlations", correlations_of(self, one)));
    for (size_t i = json_array_size(self->parameters); i-- > 0;)
        if (g_str_equal(fc_json_get_text(json_array_get(self->parameters, i), "key"), key))
            json_array_remove(self->parameters, i);
    json_array_append_new(self->parameters, note);
}

static fc_trials spaced_trials(const fc_calibration *self, const GPtrArray *curves,
                               double (*spacing_of)(const fc_curve *curve))
{
    fc_trials trials = fc_trials_new();
    trials.threads = self->threads;
    g_auto(fc_diagnostics) quiet = {0};
    for (guint i = 0; i < curves->len; i++)
        fc_trials_add(&quiet, &trials, curves->pdata[i], self->platform, self->settings,
                      spacing_of(curves->pdata[i]));
    fc_diagnostics_take_error(self->diagnostics, &quiet);
    return trials;
}

static double usual_spacing(const fc_curve *curve G_GNUC_UNUSED)
{
    return SPACING;
}

fc_trials fc_calibration_trials(const fc_calibration *self, const GPtrArray *curves)
{
    return spaced_trials(self, curves, usual_spacing);
}

/* Spreads as many sizes over the curve as MOST_MESSAGES allows, but no fewer than LEAST_SIZES. */
static double sparse_spacing(const fc_curve *curve)
{
    static const double MOST_MESSAGES = 60000, LEAST_SIZES = 4;
    const fc_collective *collective = fc_curve_collective(curve);
    double ranks = MAX(fc_curve_ranks(curve), 2), least = INFINITY, most = 1;
    bool sends_to_all = collective && collective->size == FC_SIZE_BLOCK && !collective->rooted;
    double sizes =
        MAX(MOST_MESSAGES / (ranks * (sends_to_all ? ranks : 2 * log2(ranks))), LEAST_SIZES);
    for (guint i = 0; i < curve->samples->len; i++) {
        least = MIN(least, MAX((double)fc_curve_sample(curve, i).bytes, 1));
        most = MAX(most, (double)fc_curve_sample(curve, i).bytes);
    }
    return MAX(pow(most / least, 1 / sizes), SPACING);
}

fc_trials fc_calibration_sparse_trials(const fc_calibration *self, const GPtrArray *curves)
{
    return spaced_trials(self, curves, sparse_spacing);
}

/* Simulating a larger size costs more, and beyond these limits it shows nothing new about the
 * rates. */
fc_trials fc_calibration_quick_trials(const fc_calibration *self, const GPtrArray *curves)
{
    static const double MOST_BYTES = 1 << 30, MOST_ROOTED_BYTES = 1 << 27;
    enum { LEAST_KEPT = 4 };
    fc_trials trials = fc_calibration_trials(self, curves);
    GArray *all = trials.trials;
    guint kept = 0, of_curve = 0;
    for (guint i = 0; i < all->len; i++) {
        const fc_trial *trial = fc_trials_at(&trials, i);
        const fc_collective *collective = fc_curve_collective(trial->curve);
        of_curve =
            kept && fc_trials_at(&trials, kept - 1)->curve == trial->curve ? of_curve + 1 : 0;
        if (of_curve < LEAST_KEPT ||
            fc_json_get_number(fc_trials_point(&trials, i)->result, "total_bytes") <=
                (collective && collective->rooted ? MOST_ROOTED_BYTES : MOST_BYTES))
            g_array_index(all, fc_trial, kept++) = *trial;
    }
    g_array_set_size(all, kept);
    return trials;
}

bool fc_trial_needs_whole_loop(const fc_trial *trial)
{
    static const double SHORT_S = 200e-6;
    const fc_collective *collective = fc_curve_collective(trial->curve);
    return collective && !fc_collective_keeps_in_step(collective) && trial->sample.time_s < SHORT_S;
}

double *fc_trials_simulate(fc_diagnostics *diagnostics, const fc_trials *trials,
                           const bool *is_wanted)
{
    for (guint i = 0; i < trials->trials->len; i++)
        if (fc_trial_needs_whole_loop(fc_trials_at(trials, i)))
            fc_value_set_text(&fc_trials_point(trials, i)->scenario, "tolerance", "0", FC_NOWHERE);
    double *errors = g_new0(double, trials->trials->len + 1);
    g_autoptr(GArray) none = fc_parameters_new();
    g_autoptr(fc_objective) objective = fc_objective_new(diagnostics, trials, none);
    fc_objective_simulate(objective, NULL, is_wanted, errors);
    return errors;
}

char *fc_trial_name(const fc_trial *trial)
{
    return g_strdup_printf("%s %" G_GUINT64_FORMAT, trial->curve->digest.text, trial->sample.bytes);
}

fc_platform *fc_calibration_platform(const fc_calibration *self, const fc_curve *curve)
{
    g_auto(fc_trials) trials = fc_trials_new();
    fc_curve over_mpi = *curve;
    over_mpi.below_mpi = false;
    g_auto(fc_diagnostics) quiet = {0};
    fc_trials_add(&quiet, &trials, &over_mpi, self->platform, self->settings, INFINITY);
    fc_platform *platform =
        quiet.error ? NULL : fc_platform_read(&quiet, fc_study_point(trials.study, 0)->platform);
    fc_diagnostics_take_error(self->diagnostics, &quiet);
    return platform;
}

GArray *fc_parameters_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(fc_parameter));
}

fc_parameter *fc_parameters_find(const GArray *parameters, const char *key)
{
    for (guint i = 0; i < parameters->len; i++)
        if (g_str_equal(g_array_index(parameters, fc_parameter, i).key, key))
            return &g_array_index(parameters, fc_parameter, i);
    return NULL;
}

void fc_parameters_add(GArray *parameters, fc_parameter parameter, const char *key_format, ...)
{
    va_list arguments;
    va_start(arguments, key_format);
    g_autofree char *key = g_strdup_vprintf(key_format, arguments);
    va_end(arguments);
    parameter.key = g_intern_string(key);
    if (!fc_parameters_find(parameters, parameter.key))
        g_array_append_val(parameters, parameter);
}

void fc_calibration_adopt(fc_calibration *self, const GArray *parameters)
{
    for (guint i = 0; i < parameters->len; i++)
        fc_calibration_note(self, &g_array_index(parameters, fc_parameter, i));
}

/* The fitted ranges will include all software costs, so those of a socket transport are set to 0.
 */
const char *fc_calibration_open_link(fc_calibration *self, const fc_platform *platform,
                                     bool is_internal)
{
    if (is_internal) {
        const char *preset = platform->node.internal->name;
        if (strcmp(preset, "custom") != 0 &&
            (self->library || !fc_value_get(fc_value_get(self->platform, "nodes"), "internal")))
            fc_calibration_set_text(self, "nodes.internal.preset", preset);
        if (self->library && !platform->node.internal_mesh)
            fc_calibration_set_text(self, "nodes.internal_topology", "switch");
        return "nodes.internal";
    }
    if (strcmp(platform->link->transport, "rdma") != 0) {
        fc_calibration_set_text(self, "network.transport.latency", "0us");
        fc_calibration_set_text(self, "network.transport.overhead", "0us");
        fc_calibration_set_text(self, "network.transport.overhead_per_byte", "0ns");
    }
    return "network.link";
}
