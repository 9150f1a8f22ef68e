/* Makes the results of a study's points from their runs. A point takes one run for each seed, and
 * as many again for each of its workload's references. */
#include "sim/study/sweep.h"

#include <gsl/gsl_statistics_double.h>
#include <sched.h>

#include "sim/study/ranges.h"
#include "sim/study/runs.h"
#include "sim/study/unused.h"

static void clear_run(void *element)
{
    fc_run *run = element;
    json_decref(run->reply);
    fc_value_unref(run->reference);
    g_free(run->store_key);
}

static void add_seeds(GArray *runs, const fc_study *study, size_t index, const fc_value *reference)
{
    const fc_point *point = fc_study_point(study, index);
    for (int i = 0; i < point->repeat; i++) {
        fc_run run = {index, point->seed + i, .reference = fc_value_ref(reference)};
        g_array_append_val(runs, run);
    }
}

/* The runs of one point are neighbours: its own seeds, and then those of each reference. */
static GArray *list_runs(const fc_study *study)
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(fc_run));
    g_array_set_clear_func(runs, clear_run);
    for (size_t i = 0; i < study->len; i++) {
        const fc_point *point = fc_study_point(study, i);
        add_seeds(runs, study, i, NULL);
        for (int index = 0; point->kind->reference && !point->wants_only_time; index++) {
            g_autoptr(fc_value) reference = point->kind->reference(
                fc_value_get(point->scenario, "workload"), point->result, index);
            if (!reference)
                break;
            add_seeds(runs, study, i, reference);
        }
    }
    return runs;
}

/* Takes a reply's warnings and error, and returns whether it has a result. */
static bool take_diagnostics(fc_diagnostics *diagnostics, const json_t *reply)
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

/* A run's result, or its job number `job` if that is not negative. */
static const json_t *result_of(const fc_run *run, int job)
{
    const json_t *result = json_object_get(run->reply, "result");
    return job < 0 ? result : json_array_get(json_object_get(result, "job_results"), job);
}

/* The spread of a key over some runs. An uncongested seed has one time for both flow controls. */
static spread spread_in(const fc_run *runs, int count, int job, const char *key)
{
    g_autofree double *values = g_new(double, count);
    for (int i = 0; i < count; i++) {
        const json_t *result = result_of(&runs[i], job);
        bool is_same = g_str_equal(key, "lossless_time_s") && !json_object_get(result, key);
        values[i] = fc_json_get_number(result, is_same ? "time_s" : key);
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

/* Takes the explanation of the seed whose time is nearest to the median, and scales its times so
 * that they add up to the result's own. */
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

static void set_job_times(json_t *job, spread times, int seeds)
{
    json_object_set_new(job, "time_s", json_real(times.median));
    if (seeds > 1)
        json_object_update_new(
            job, json_pack("{sfsf}", "time_min_s", times.least, "time_max_s", times.most));
}

/* The workload may have scaled the result's time, and the second answer follows it. There is none
 * if any seed's has failed. */
static void take_second_answer(json_t *result, const fc_run *runs, int count, int job)
{
    bool has_any = false;
    json_object_del(result, "lossless_time_s");
    for (int i = 0; i < count; i++) {
        json_t *failure = json_object_get(result_of(&runs[i], -1), "lossless_failure");
        if (failure && job < 0)
            json_object_set(result, "lossless_failure", failure);
        if (failure)
            return;
        has_any |= json_object_get(result_of(&runs[i], job), "lossless_time_s") != NULL;
    }
    double fair_s = spread_in(runs, count, job, "time_s").median,
           scale = fair_s > 0 ? fc_json_get_number(result, "time_s") / fair_s : 1;
    if (has_any)
        json_object_set_new(
            result, "lossless_time_s",
            json_real(scale * spread_in(runs, count, job, "lossless_time_s").median));
}

/* Times are medians over the seeds; counts and the ranks' own times are those of the first. */
static void conclude(fc_point *point, const fc_run *runs, size_t count)
{
    static const char *const medians[] = {"time_s", "mean_rank_time_s", "congestion"};
    g_assert(count % point->repeat == 0 && !runs[0].reference);
    json_t *result = point->result;
    json_object_update(result, json_object_get(runs[0].reply, "result"));
    for (size_t i = 0; i < G_N_ELEMENTS(medians); i++)
        if (json_object_get(result, medians[i]))
            json_object_set_new(result, medians[i],
                                json_real(spread_of(runs, point->repeat, medians[i]).median));
    const json_t *jobs = json_object_get(result, "job_results");
    for (int i = 0; i < (int)json_array_size(jobs); i++)
        set_job_times(json_array_get(jobs, i), spread_in(runs, point->repeat, i, "time_s"),
                      point->repeat);
    if (point->repeat > 1) {
        spread times = spread_of(runs, point->repeat, "time_s");
        json_object_update_new(result, json_pack("{sisfsf}", "repeat", point->repeat, "time_min_s",
                                                 times.least, "time_max_s", times.most));
    }
    g_autofree double *references_s = g_new(double, count / point->repeat);
    for (size_t i = 1; i < count / point->repeat; i++)
        references_s[i - 1] = spread_of(runs + i * point->repeat, point->repeat, "time_s").median;
    if (point->kind->conclude)
        point->kind->conclude(result, point->wants_only_time ? NULL : references_s);
    take_explanation(result, runs, point->repeat);
    take_second_answer(result, runs, point->repeat, -1);
    for (int i = 0; i < (int)json_array_size(json_object_get(result, "jobs")); i++)
        take_second_answer(json_array_get(json_object_get(result, "jobs"), i), runs, point->repeat,
                           i);
}

/* A text that is equal for points that differ only in their method. NULL if the point has not
 * finished or the method is not varied. The caller frees it. */
static char *identity_without_method(const fc_point *point)
{
    json_t *parameters = json_object_get(point->result, "parameters");
    if (!fc_point_is_finished(point) || !json_object_get(parameters, "method"))
        return NULL;
    g_autoptr(fc_value) scenario = fc_value_ref(point->scenario);
    fc_value_set(&scenario, "method", NULL);
    g_autoptr(json_t) identity = json_copy(parameters);
    json_object_del(identity, "method");
    g_autofree char *text = fc_value_text(scenario);
    json_object_set_new(identity, "", fc_json_text(text));
    return json_dumps(identity, JSON_COMPACT);
}

/* Where several methods are run and `completion` is among them, each result gets its "bias": the
 * share by which its time differs from the true time, which `completion` gives. */
static void add_biases(const fc_study *study)
{
    g_autoptr(json_t) true_times = json_object();
    for (guint i = 0; i < study->len; i++) {
        const json_t *result = fc_study_point(study, i)->result;
        g_autofree char *identity = identity_without_method(fc_study_point(study, i));
        if (identity && strcmp(fc_json_get_text(result, "method"), "completion") == 0)
            json_object_set(true_times, identity, json_object_get(result, "time_s"));
    }
    for (guint i = 0; i < study->len; i++) {
        json_t *result = fc_study_point(study, i)->result;
        g_autofree char *identity = identity_without_method(fc_study_point(study, i));
        double true_s = identity ? fc_json_get_number(true_times, identity) : 0;
        if (true_s > 0)
            json_object_set_new(result, "bias",
                                json_real(fc_json_get_number(result, "time_s") / true_s - 1));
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
        bool is_complete = true;
        for (; end < list->len && runs[end].point == runs[first].point; end++)
            is_complete &= take_diagnostics(diagnostics, runs[end].reply);
        if (is_complete)
            conclude(fc_study_point(study, runs[first].point), &runs[first], end - first);
    }
    add_biases(study);
    fc_ranges_add(diagnostics, study);
    fc_unused_warn(diagnostics, study);
}
