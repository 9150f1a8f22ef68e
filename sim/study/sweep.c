/* Makes the results of a study's points from their runs.
 * A point takes one run for each seed, and as many again for each of its baselines. */
#include "sim/study/sweep.h"

#include <gsl/gsl_statistics_double.h>
#include <sched.h>

#include "sim/study/runs.h"
#include "sim/study/unused.h"

static GArray *list_runs(const fc_study *study)
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(fc_run));
    for (size_t i = 0; i < study->len; i++) {
        const fc_point *point = fc_study_point(study, i);
        fc_value *baseline = NULL;
        for (int index = 0; index == 0 || baseline; index++) {
            for (int repeat = 0; repeat < point->repeat; repeat++) {
                fc_run one = {i, point->seed + repeat, .baseline = fc_value_ref(baseline)};
                g_array_append_val(runs, one);
            }
            fc_value_unref(baseline);
            baseline = point->kind->baseline && !point->is_bare
                           ? point->kind->baseline(fc_value_get(point->scenario, "workload"),
                                                   point->result, index)
                           : NULL;
        }
    }
    return runs;
}

/* Takes a reply's warnings and error, and returns whether it has a result. */
static bool take_notes(fc_diagnostics *diagnostics, const json_t *reply)
{
    const json_t *warnings = json_object_get(reply, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        fc_warn(diagnostics, FC_NOWHERE, "%s", json_string_value(json_array_get(warnings, i)));
    if (json_object_get(reply, "error") && fc_is_ok(diagnostics))
        diagnostics->error = g_error_new_literal(FC_ERROR, (int)fc_json_get_number(reply, "status"),
                                                 fc_json_get_text(reply, "error"));
    return json_object_get(reply, "result");
}

typedef struct {
    double median, least, most;
} spread;

/* Of a key of the results or, from 0, of one of their jobs. */
static spread spread_in(const fc_run *runs, int count, int job, const char *key)
{
    g_autofree double *values = g_new(double, count);
    for (int i = 0; i < count; i++) {
        const json_t *result = json_object_get(runs[i].reply, "result");
        values[i] = fc_json_get_number(
            job < 0 ? result : json_array_get(json_object_get(result, "job_results"), job), key);
    }
    spread found;
    gsl_stats_minmax(&found.least, &found.most, values, 1, count);
    found.median = gsl_stats_median(values, 1, count);
    return found;
}

static spread spread_of(const fc_run *runs, int count, const char *key)
{
    return spread_in(runs, count, -1, key);
}

static void scale_times(json_t *object, double factor, bool are_all_times)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value)
    {
        if (are_all_times || g_str_has_suffix(key, "_s"))
            json_real_set(value, json_real_value(value) * factor);
    }
}

/* That of the seed nearest to the median, in the proportions of the result's own time. */
static void take_explanation(json_t *result, const fc_run *runs, int count)
{
    double median_s = spread_of(runs, count, "time_s").median, nearest_s = INFINITY;
    g_autoptr(json_t) explanation = NULL;
    for (int i = 0; i < count; i++) {
        const json_t *own = json_object_get(runs[i].reply, "result");
        if (fabs(fc_json_get_number(own, "time_s") - median_s) < fabs(nearest_s - median_s)) {
            nearest_s = fc_json_get_number(own, "time_s");
            json_decref(explanation);
            explanation = json_incref(json_object_get(own, "explanation"));
        }
    }
    double factor = nearest_s > 0 ? fc_json_get_number(result, "time_s") / nearest_s : 1;
    scale_times(explanation, factor, false);
    scale_times(json_object_get(explanation, "breakdown"), factor, true);
    json_object_del(result, "explanation");
    json_object_update(result, explanation);
}

/* Times are medians over the seeds; counts and the ranks' own times are those of the first. */
static void conclude(fc_point *point, const fc_run *runs, size_t count)
{
    static const char *const medians[] = {"time_s", "mean_rank_time_s", "congestion"};
    json_t *result = point->result;
    json_object_update(result, json_object_get(runs[0].reply, "result"));
    for (size_t i = 0; i < G_N_ELEMENTS(medians); i++)
        if (json_object_get(result, medians[i]))
            json_object_set_new(result, medians[i],
                                json_real(spread_of(runs, point->repeat, medians[i]).median));
    const json_t *jobs = json_object_get(result, "job_results");
    for (int i = 0; i < (int)json_array_size(jobs); i++)
        json_object_set_new(json_array_get(jobs, i), "time_s",
                            json_real(spread_in(runs, point->repeat, i, "time_s").median));
    if (point->repeat > 1) {
        spread times = spread_of(runs, point->repeat, "time_s");
        json_object_update_new(result, json_pack("{sisfsf}", "repeat", point->repeat, "time_min_s",
                                                 times.least, "time_max_s", times.most));
    }
    g_autofree double *baselines_s = g_new(double, count / point->repeat);
    for (size_t i = 1; i < count / point->repeat; i++)
        baselines_s[i - 1] = spread_of(runs + i * point->repeat, point->repeat, "time_s").median;
    if (point->kind->conclude)
        point->kind->conclude(result, point->is_bare ? NULL : baselines_s);
    take_explanation(result, runs, point->repeat);
}

/* What a point ran, whatever the method. The caller frees it. */
static char *subject_of(const fc_point *point)
{
    g_autoptr(fc_value) scenario = fc_value_ref(point->scenario);
    fc_value_set(&scenario, "method", NULL);
    g_autoptr(json_t) choices = json_copy(json_object_get(point->result, "parameters"));
    json_object_del(choices, "method");
    g_autofree char *own = fc_value_text(scenario);
    json_object_set_new(choices, "", fc_json_text(own));
    return json_dumps(choices, JSON_COMPACT);
}

/* Where the methods are varied and `completion` is among them, each is set against it. */
static void add_biases(const fc_study *study)
{
    g_autoptr(json_t) true_times = json_object();
    for (int pass = 0; pass < 2; pass++)
        for (guint i = 0; i < study->len; i++) {
            const fc_point *point = fc_study_point(study, i);
            json_t *time = json_object_get(point->result, "time_s");
            if (!time || !json_object_get(json_object_get(point->result, "parameters"), "method"))
                continue;
            g_autofree char *subject = subject_of(point);
            double true_s = fc_json_get_number(true_times, subject);
            if (pass == 0 && !strcmp(fc_json_get_text(point->result, "method"), "completion"))
                json_object_set(true_times, subject, time);
            else if (pass == 1 && true_s > 0)
                json_object_set_new(point->result, "bias",
                                    json_real(json_number_value(time) / true_s - 1));
        }
}

/* A launcher may have bound this process to a few of the cores. */
int fc_sweep_usual_jobs(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) ? FC_MOST_JOBS
                                                      : MIN(CPU_COUNT(&cores), FC_MOST_JOBS);
}

void fc_sweep_run(fc_diagnostics *diagnostics, fc_study *study, const fc_sweep_options *options)
{
    g_autoptr(GArray) list = list_runs(study);
    fc_runs_answer(diagnostics, study, list, options);
    fc_run *runs = (fc_run *)(void *)list->data;
    for (size_t first = 0, end = 0; first < list->len; first = end) {
        bool whole = true;
        for (; end < list->len && runs[end].point == runs[first].point; end++)
            whole &= take_notes(diagnostics, runs[end].reply);
        if (whole)
            conclude(fc_study_point(study, runs[first].point), &runs[first], end - first);
    }
    add_biases(study);
    fc_unused_warn(diagnostics, study);
    for (size_t i = 0; i < list->len; i++) {
        json_decref(runs[i].reply);
        fc_value_unref(runs[i].baseline);
        g_free(runs[i].key);
    }
}
