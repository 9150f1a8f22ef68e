/* Keeps the judged logs of a machine, and predicts them under changes. */
#include "validate/diagnose/inquiry.h"

#include "base/names.h"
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
                        .predictions =
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

void fc_inquiry_clear(fc_inquiry *inquiry)
{
    g_array_unref(inquiry->logs);
    g_hash_table_unref(inquiry->predictions);
    fc_platform_free(inquiry->open_platform);
}

/* Presets do not know the PCIe switches and host bridges between a node's GPUs, nor the link of a
 * GPU that is not in the catalogue. */
static bool has_unknown_interior(const fc_machine *machine, const fc_curve *curve,
                                 const json_t *point)
{
    const fc_link *internal = machine->read ? machine->read->node.internal : NULL;
    return internal && curve->device &&
           fc_json_get_number(point, "ranks") > fc_json_get_number(point, "nodes") &&
           (machine->is_interior_assumed || fc_name_equal(internal->family, "pcie"));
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
        if (circumstances.basis == FC_PRESETS &&
            has_unknown_interior(inquiry->machine, curve, point)) {
            log.readings[i].normal_for_bandwidth = log.readings[i].normal_otherwise;
            log.readings[i].is_wire_bound = false;
        }
        if (log.readings[i].bytes >= log.readings[log.largest].bytes)
            log.largest = i;
    }
    fc_aspects_judge(log.readings, count, log.findings);
    g_array_append_val(inquiry->logs, log);
}

const fc_judged *fc_inquiry_open(fc_inquiry *inquiry, guint index)
{
    fc_judged *log = &g_array_index(inquiry->logs, fc_judged, index);
    const fc_point *point = fc_judged_point(log, log->largest);
    if (point->platform != inquiry->open_tree) {
        g_auto(fc_diagnostics) quiet = {0};
        fc_platform_free(inquiry->open_platform);
        inquiry->open_platform = fc_platform_read(&quiet, point->platform);
        inquiry->open_tree = point->platform;
    }
    log->platform = inquiry->open_platform;
    log->ceiling = fc_ceiling_of(point, log->platform, fc_judged_sample(log, log->largest).time_s);
    return log;
}

static void clear_change(void *element)
{
    fc_change *change = element;
    g_free(change->name);
    fc_value_unref(change->settings);
}

GArray *fc_changes_new(void)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(fc_change));
    g_array_set_clear_func(changes, clear_change);
    return changes;
}

void fc_changes_add(GArray *changes, char *name, const char *const *settings)
{
    fc_change change = {0};
    change.name = name;
    g_auto(fc_diagnostics) quiet = {0};
    for (const char *const *pair = settings; *pair; pair += 2) {
        g_autoptr(fc_value) value = fc_yaml_parse(&quiet, pair[1], pair[0]);
        fc_settings_put(&change.settings, pair[0], value);
    }
    g_array_append_val(changes, change);
}

/* Runs that differ only in their hosts share a key. The caller frees it. */
static char *key_of(const fc_curve *curve, const fc_change *change, uint64_t bytes)
{
    g_autofree char *run = fc_curve_describe_run(curve);
    g_autofree char *settings = change->settings ? fc_value_text(change->settings) : NULL;
    return g_strdup_printf("%s %s %" G_GUINT64_FORMAT, run, settings ? settings : "", bytes);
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

/* Simulating a loop of huge calls takes seconds, and a change slows one call of a smaller size by
 * the same factor. So where bandwidth is the limit, that call stands in. Sets the sample and the
 * metadata. */
static bool choose_stand_in(const fc_judged *log, guint reading, fc_curve *curve)
{
    fc_sample sample = fc_judged_sample(log, reading);
    const json_t *result = fc_judged_point(log, reading)->result;
    bool stands_in =
        log->readings[reading].regime == FC_BANDWIDTH && json_object_get(result, "protocol");
    if (stands_in) {
        uint64_t enough = MAX((uint64_t)fc_json_get_number(result, "ranks"), 64) << 24;
        sample.bytes = MIN(sample.bytes, enough);
        fc_value_set(&curve->metadata, "iterations", NULL);
        fc_value_set(&curve->metadata, "method", NULL);
    }
    g_array_index(curve->samples, fc_sample, 0) = sample;
    return stands_in;
}

typedef struct {
    const fc_inquiry *inquiry;
    fc_trials trials;
    GPtrArray *awaited; /* where the time of each trial goes */
} batch;

/* Where the time of a curve's one sample under a change will be, once the batch has run. */
static const double *request(batch *self, const fc_curve *curve, const fc_change *change)
{
    g_autofree char *key = key_of(curve, change, fc_curve_sample(curve, 0).bytes);
    double *time_s = g_hash_table_lookup(self->inquiry->predictions, key);
    if (time_s)
        return time_s;
    time_s = g_new(double, 1);
    *time_s = NAN;
    g_hash_table_insert(self->inquiry->predictions, g_steal_pointer(&key), time_s);
    if (add_trial(self->inquiry, &self->trials, curve, change))
        g_ptr_array_add(self->awaited, time_s);
    return time_s;
}

static void run_batch(const batch *self)
{
    g_auto(fc_diagnostics) quiet = {0};
    if (self->awaited->len)
        fc_sweep_run(&quiet, self->trials.study, self->inquiry->options);
    for (guint i = 0; i < self->awaited->len; i++)
        if (fc_point_is_finished(fc_trials_point(&self->trials, i)))
            *(double *)self->awaited->pdata[i] =
                fc_json_get_number(fc_trials_point(&self->trials, i)->result, "time_s");
}

double *fc_inquiry_try(const fc_inquiry *inquiry, const fc_judged *log, const guint *readings,
                       guint count, const GArray *changes)
{
    static const fc_change unchanged = {0};
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(fc_sample));
    g_autoptr(GPtrArray) awaited = g_ptr_array_new();
    g_autofree const double **times = g_new0(const double *, (size_t)changes->len *count + 1),
                            **bases = g_new0(const double *, count);
    batch self = {inquiry, fc_trials_new(), awaited};
    fc_curve curve = *log->curve;
    curve.samples = g_array_set_size(samples, 1);
    for (guint i = 0; i < count; i++) {
        curve.metadata = fc_value_ref(log->curve->metadata);
        if (choose_stand_in(log, readings[i], &curve))
            bases[i] = request(&self, &curve, &unchanged);
        for (guint j = 0; j < changes->len; j++)
            times[j * count + i] = request(&self, &curve, &g_array_index(changes, fc_change, j));
        fc_value_unref(curve.metadata);
    }
    run_batch(&self);
    fc_trials_clear(&self.trials);
    double *factors = g_new0(double, (size_t)changes->len *count + 1);
    for (guint i = 0; i < count; i++) {
        double measured_s = bases[i] ? *bases[i] * log->readings[readings[i]].factor
                                     : fc_judged_sample(log, readings[i]).time_s;
        for (guint j = 0; j < changes->len; j++)
            factors[j * count + i] = measured_s / *times[j * count + i];
    }
    return factors;
}
