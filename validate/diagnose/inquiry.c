/* Keeps the judged logs of a machine, and predicts them under changes. */
#include "validate/diagnose/inquiry.h"

#include "base/yaml.h"
#include "sim/study/settings.h"

static void clear_log(void *log)
{
    g_free(((fc_judged *)log)->readings);
}

fc_inquiry fc_inquiry_new(const fc_machine *machine, const fc_sweep_options *options)
{
    GArray *logs = g_array_new(FALSE, FALSE, sizeof(fc_judged));
    g_array_set_clear_func(logs, clear_log);
    return (fc_inquiry){machine, options, logs,
                        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

void fc_inquiry_clear(fc_inquiry *inquiry)
{
    g_array_unref(inquiry->logs);
    g_hash_table_unref(inquiry->predictions);
}

void fc_inquiry_add(fc_inquiry *inquiry, const fc_trials *trials, guint first, const json_t *points,
                    const fc_value *spreads)
{
    guint count = fc_trials_end_of_curve(trials, first) - first;
    const fc_curve *curve = fc_trials_at(trials, first)->curve;
    fc_judged log = {
        curve, fc_curve_kind(curve), trials, first, count, .readings = g_new(fc_reading, count)};
    for (guint i = 0; i < count; i++) {
        const json_t *point = json_array_get(points, first + i);
        fc_circumstances circumstances = fc_reading_circumstances(point);
        fc_spread spread = fc_spreads_choose(spreads, &circumstances);
        log.readings[i] = fc_reading_of(point, &spread);
        if (log.readings[i].bytes >= log.readings[log.largest].bytes)
            log.largest = i;
    }
    fc_aspects_judge(log.readings, count, log.findings);
    g_array_append_val(inquiry->logs, log);
}

static void clear_change(void *element)
{
    fc_change *change = element;
    g_free(change->name);
    g_free(change->variant);
    fc_value_unref(change->settings);
}

GArray *fc_changes_new(void)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(fc_change));
    g_array_set_clear_func(changes, clear_change);
    return changes;
}

fc_change *fc_changes_add(GArray *changes, char *name, const char *const *settings)
{
    fc_change change = {0};
    change.name = name;
    g_auto(fc_diagnostics) quiet = {0};
    for (const char *const *pair = settings; *pair; pair += 2) {
        g_autoptr(fc_value) value = fc_yaml_parse(&quiet, pair[1], pair[0]);
        fc_settings_put(&change.settings, pair[0], value);
    }
    g_array_append_val(changes, change);
    return &g_array_index(changes, fc_change, changes->len - 1);
}

/* Runs that differ only in their hosts share a key. The caller frees it. */
static char *key_of(const fc_curve *curve, const fc_change *change, uint64_t bytes)
{
    g_autofree char *run = fc_curve_describe_run(curve);
    return g_strdup_printf("%s %s %s %" G_GUINT64_FORMAT, run, change->name,
                           change->variant ? change->variant : "", bytes);
}

/* Adds the trial of one sample under a change, unless the platform cannot have the change. */
static bool add_trial(const fc_inquiry *inquiry, fc_trials *trials, const fc_curve *curve,
                      const fc_change *change)
{
    g_autoptr(fc_value) settings = fc_value_ref(inquiry->machine->settings);
    for (guint i = 0; i < fc_value_count(change->settings); i++)
        fc_settings_put(&settings, fc_value_key(change->settings, i)->text,
                        fc_value_item(change->settings, i));
    g_auto(fc_diagnostics) quiet = {0};
    guint points = trials->study->len, before = trials->trials->len;
    fc_trials_add(&quiet, trials, curve, inquiry->machine->platform, settings, 0);
    if (fc_is_ok(&quiet) && trials->trials->len == before + 1)
        return true;
    g_array_set_size(trials->study, points);
    g_array_set_size(trials->trials, before);
    return false;
}

double *fc_inquiry_try(const fc_inquiry *inquiry, const fc_judged *log, const guint *readings,
                       guint count, const GArray *changes)
{
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(fc_sample));
    fc_curve curve = *log->curve;
    curve.samples = g_array_set_size(samples, 1);
    g_auto(fc_trials) trials = fc_trials_new();
    g_autoptr(GPtrArray) wanted = g_ptr_array_new(), awaited = g_ptr_array_new();
    for (guint i = 0; i < changes->len * count; i++) {
        const fc_change *change = &g_array_index(changes, fc_change, i / count);
        fc_sample sample = g_array_index(samples, fc_sample, 0) =
            fc_judged_sample(log, readings[i % count]);
        g_autofree char *key = key_of(&curve, change, sample.bytes);
        double *time_s = g_hash_table_lookup(inquiry->predictions, key);
        if (!time_s) {
            *(time_s = g_new(double, 1)) = NAN;
            g_hash_table_insert(inquiry->predictions, g_steal_pointer(&key), time_s);
            if (add_trial(inquiry, &trials, &curve, change))
                g_ptr_array_add(awaited, time_s);
        }
        g_ptr_array_add(wanted, time_s);
    }
    g_auto(fc_diagnostics) quiet = {0};
    if (awaited->len)
        fc_sweep_run(&quiet, trials.study, inquiry->options);
    for (guint i = 0; i < awaited->len; i++)
        if (fc_point_is_finished(fc_trials_point(&trials, i)))
            *(double *)awaited->pdata[i] =
                fc_json_get_number(fc_trials_point(&trials, i)->result, "time_s");
    double *factors = g_new(double, wanted->len + 1);
    for (guint i = 0; i < wanted->len; i++)
        factors[i] =
            fc_judged_sample(log, readings[i % count]).time_s / *(double *)wanted->pdata[i];
    return factors;
}
