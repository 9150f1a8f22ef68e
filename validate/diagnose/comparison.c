/* Simulates what each measured curve ran, and sets the two side by side. */
#include "validate/diagnose/comparison.h"

#include "models/workload/replay/trace.h"
#include "validate/diagnose/overview.h"
#include "validate/diagnose/summary.h"
#include "validate/diagnose/verdict.h"

/* A calibrated platform lists the curves that it was fitted on, and a manifest may mark others. */
static bool is_fitted(fc_diagnostics *diagnostics, const fc_trial *trial, const fc_value *platform)
{
    const fc_value *sources = fc_value_get(fc_value_get(platform, "calibration"), "sources");
    for (guint i = 0; i < fc_value_count(sources); i++)
        if (!strcmp(fc_read_text(diagnostics, fc_value_item(sources, i), "digest", ""),
                    trial->curve->digest.text) &&
            fc_size_range_holds(fc_size_range_read(diagnostics, fc_value_item(sources, i)),
                                trial->sample.bytes))
            return true;
    return fc_read_choice(diagnostics, trial->curve->metadata, "use", "test fit", 0);
}

static void describe_run(const fc_trial *trial, const json_t *result, json_t *point)
{
    static const char *const keys[] = {"framework", "model",        "precision", "exchange",
                                       "overlap",   "layout",       "batch",     "micro_batch",
                                       "servers",   "asynchronous", "phase"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_object_set(point, keys[i], json_object_get(result, keys[i]));
    if (json_object_get(result, "phase"))
        return;
    json_object_update_new(
        point, json_pack("{sfsf}", "measured_samples_per_s",
                         fc_json_get_number(result, "global_batch") / trial->sample.time_s,
                         "predicted_samples_per_s", fc_json_get_number(result, "samples_per_s")));
}

static void describe_trace(const fc_trial *trial, const json_t *result, json_t *point)
{
    bool is_total = !strcmp(trial->key, "time_s");
    bool is_of_gpus = json_object_get(result, "trace_format");
    g_autofree char *key = g_strconcat("rank_", trial->key, NULL);
    const json_t *predicted = json_object_get(result, key);
    json_t *ranks = json_array();
    for (guint i = 0; i < trial->curve->recorded->len; i++) {
        fc_recorded own = g_array_index(trial->curve->recorded, fc_recorded, i);
        double measured_s = is_total ? own.time_s : own.mpi_time_s,
               predicted_s = json_number_value(json_array_get(predicted, own.rank));
        json_array_append_new(
            ranks, json_pack("{sisfsfso*}", "rank", own.rank, "measured_s", measured_s,
                             "predicted_s", predicted_s, "error",
                             measured_s > 0 ? json_real(predicted_s / measured_s - 1) : NULL));
    }
    const char *whole = fc_json_get_number(result, "steps") > 0 ? "step" : "total",
               *part = is_of_gpus ? "collectives" : "inside MPI";
    json_object_update_new(point,
                           json_pack("{ssso}", "time", is_total ? whole : part, "by_rank", ranks));
}

/* An overhead, or a program's time inside MPI, gets the range of a call. */
static void describe_range(const fc_trial *trial, const json_t *result, json_t *point)
{
    double time_s = fc_json_get_number(result, "time_s"),
           predicted_s = fc_json_get_number(result, trial->key),
           low_s = fc_json_get_number(result, "range_low_s"),
           high_s = fc_json_get_number(result, "range_high_s");
    if (g_str_equal(trial->key, "mpi_time_s")) {
        low_s = MAX(low_s - time_s + predicted_s, 0);
        high_s += predicted_s - time_s;
    } else if (g_str_equal(trial->key, "collective_s")) {
        low_s = fc_json_get_number(result, "collective_low_s");
        high_s = fc_json_get_number(result, "collective_high_s");
    } else if (time_s > 0) {
        low_s *= predicted_s / time_s;
        high_s *= predicted_s / time_s;
    }
    json_object_update_new(
        point,
        json_pack("{sfsfsbsO*}", "range_low_s", low_s, "range_high_s", high_s, "within_range",
                  low_s <= trial->sample.time_s && trial->sample.time_s <= high_s, "circumstances",
                  json_object_get(result, "circumstances")));
}

static json_t *describe_point(const fc_trials *trials, guint index, bool fitted, size_t curve_index)
{
    const fc_trial *trial = fc_trials_at(trials, index);
    const json_t *result = fc_trials_point(trials, index)->result;
    json_t *point = json_pack(
        "{sOsosO*sO*sOsOsosO*}", "platform", json_object_get(result, "platform"), "collective",
        fc_json_text(fc_curve_label(trial->curve)), "algorithm",
        json_object_get(result, "algorithm"), "protocol", json_object_get(result, "protocol"),
        "nodes", json_object_get(result, "nodes"), "ranks", json_object_get(result, "ranks"),
        "bytes", fc_json_count(fc_trials_bytes(trials, index)), "congestion",
        json_object_get(result, "congestion"));
    json_object_update_new(point, json_pack("{sfsfsfsOsosIsb}", "measured_s", trial->sample.time_s,
                                            "predicted_s", fc_json_get_number(result, trial->key),
                                            "error", fc_trials_error(trials, index), "method",
                                            json_object_get(result, "method"), "log",
                                            fc_json_text(trial->curve->log), "curve",
                                            (json_int_t)curve_index, "fitted", fitted));
    describe_range(trial, result, point);
    if (!trial->curve->workload)
        json_object_set_new(point, "log_bytes", fc_json_count((double)trial->sample.bytes));
    json_object_set(point, "atoms", json_object_get(result, "atoms"));
    if (trial->curve->recorded)
        describe_trace(trial, result, point);
    else if (json_object_get(result, "model"))
        describe_run(trial, result, point);
    return point;
}

/* A sweep that ends early leaves some trials without a result. */
static void drop_unfinished(fc_trials *trials)
{
    guint kept = 0;
    for (guint i = 0; i < trials->trials->len; i++)
        if (fc_point_is_finished(fc_trials_point(trials, i)))
            g_array_index(trials->trials, fc_trial, kept++) = *fc_trials_at(trials, i);
    g_array_set_size(trials->trials, kept);
}

/* Gives each benchmark's curve its verdict. One that was interrupted has not tried every cause, so
 * it is left out. */
static void judge(fc_diagnostics *diagnostics, const fc_machine *machine,
                  const fc_sweep_options *options, const fc_trials *trials, const json_t *document)
{
    const json_t *points = json_object_get(document, "points");
    g_autoptr(fc_value) spreads = fc_spreads_load(diagnostics);
    g_auto(fc_inquiry) inquiry = fc_inquiry_new(machine, options);
    for (guint first = 0; first < trials->trials->len;
         first = fc_trials_end_of_curve(trials, first)) {
        const json_t *point = json_array_get(points, first);
        if (!fc_trials_at(trials, first)->curve->workload && fc_json_get_number(point, "ranks") > 1)
            fc_inquiry_add(&inquiry, trials, first, points, spreads);
    }
    for (guint i = 0; i < inquiry.logs->len && fc_sweep_goes_on(options); i++) {
        const fc_judged *log = fc_inquiry_open(&inquiry, i);
        g_autoptr(json_t) verdict = fc_verdict(&inquiry, log);
        size_t curve = (size_t)fc_json_get_number(json_array_get(points, log->first), "curve");
        if (fc_sweep_goes_on(options))
            json_object_update(json_array_get(json_object_get(document, "curves"), curve), verdict);
    }
}

/* Appends the fc_curve of each of the document's curves to `sources`. */
static json_t *describe_trials(fc_diagnostics *diagnostics, const fc_trials *trials,
                               GPtrArray *sources)
{
    g_autoptr(json_t) points = json_array();
    g_autoptr(json_t) curves = json_array();
    for (guint first = 0, end = 0; first < trials->trials->len && fc_is_ok(diagnostics);
         first = end) {
        end = fc_trials_end_of_curve(trials, first);
        bool fitted = true;
        for (guint i = first; i < end; i++) {
            bool own = is_fitted(diagnostics, fc_trials_at(trials, i),
                                 fc_trials_point(trials, i)->platform);
            json_array_append_new(points, describe_point(trials, i, own, json_array_size(curves)));
            fitted &= own;
        }
        json_t *curve = fc_summary_of_log(trials, first, end);
        json_object_set_new(curve, "fitted", json_boolean(fitted));
        json_array_append_new(curves, curve);
        g_ptr_array_add(sources, (void *)fc_trials_at(trials, first)->curve);
    }
    return json_pack("{sisOsOso}", "version", 1, "points", points, "curves", curves, "summary",
                     fc_summary_of_points(points));
}

json_t *fc_comparison_run(fc_diagnostics *diagnostics, const fc_logs *logs,
                          const fc_machine *machine, const fc_sweep_options *options, bool judges)
{
    g_auto(fc_trials) trials = fc_trials_new();
    for (guint i = 0; i < logs->curves->len; i++)
        fc_read_choice(diagnostics, ((const fc_curve *)logs->curves->pdata[i])->metadata, "use",
                       "test fit", 0);
    fc_trials_add_all(diagnostics, &trials, logs->curves, machine->platform, machine->settings);
    /* The points that finished are still compared, so the sweep's error is held back until then. */
    g_auto(fc_diagnostics) failure = {0};
    if (fc_is_ok(diagnostics) && trials.study->len) {
        fc_sweep_run(diagnostics, trials.study, options);
        fc_diagnostics_take_error(&failure, diagnostics);
    }
    guint wanted = trials.trials->len;
    drop_unfinished(&trials);
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    g_autoptr(json_t) document = describe_trials(diagnostics, &trials, sources);
    if (judges && trials.trials->len == wanted && fc_is_ok(diagnostics))
        judge(diagnostics, machine, options, &trials, document);
    bool has_results = fc_is_ok(diagnostics) && (fc_is_ok(&failure) || trials.trials->len > 0);
    fc_diagnostics_take_error(diagnostics, &failure);
    if (!has_results)
        return NULL;
    fc_overview_add(logs, machine, sources, document);
    if (machine->assumptions)
        json_object_set_new(document, "assumptions", fc_json_text(machine->assumptions));
    return g_steal_pointer(&document);
}
