/* Simulates what each measured curve ran, and sets the two side by side. */
#include "validate/comparison.h"

#include <gsl/gsl_statistics_double.h>

#include "base/limits.h"
#include "base/names.h"
#include "models/collective/collective.h"

enum { COMPLETION, OSU, IMB, NCCL_TESTS };
static const char *const methods[] = {"completion", "osu", "imb", "nccl-tests"};

static int read_method(fc_reader *reader, const fc_curve *curve)
{
    g_autofree char *names = FC_NAMES_OF(methods);
    return fc_read_choice(reader, curve->facts, "method", names, COMPLETION);
}

/* Point-to-point benchmarks are taken to run between two nodes unless the facts say otherwise. */
static void place(fc_reader *reader, const fc_curve *curve, bool paired, fc_value **scenario)
{
    const fc_value *ranks = fc_value_get(curve->facts, "ranks"),
                   *nodes = fc_value_get(curve->facts, "nodes");
    fc_read_int(reader, curve->facts, "ranks", 1, FC_MAX_RANKS, 1);
    fc_read_int(reader, curve->facts, "nodes", 1, FC_MAX_RANKS, 1);
    fc_value_set(scenario, "ranks", ranks);
    fc_value_set(scenario, "node_count", nodes);
    if (paired && !nodes)
        fc_value_set_text(scenario, "node_count", "2", curve->at);
    if (!ranks && curve->assumes_one_pair) {
        fc_reader_warn(reader, curve->at,
                       "the log does not say how many pairs ran, so one is assumed; "
                       "give --ranks if there were more");
        fc_value_set_text(scenario, "ranks", "2", curve->at);
    } else if (!ranks && !nodes) {
        fc_reader_fail(reader, curve->at,
                       "the log does not say how many ranks ran it; give --ranks and "
                       "--nodes, or list the log in a manifest");
    }
}

static fc_value *scenario_of(fc_reader *reader, const fc_curve *curve, const fc_value *platform)
{
    fc_value *scenario = fc_value_new(FC_MAP, curve->at);
    const fc_value *name = fc_value_get(curve->facts, "collective");
    if (!name)
        fc_reader_fail(reader, curve->at,
                       "the log does not say what it measured; give --collective");
    const fc_collective *collective = fc_collective_read(reader, name);
    if (!collective)
        return scenario;
    place(reader, curve, collective->paired, &scenario);
    fc_value_set(&scenario, "platform", platform);
    fc_value_set(&scenario, "buffers", fc_value_get(curve->facts, "buffers"));
    fc_value_set(&scenario, "library", fc_value_get(curve->facts, "library"));
    fc_value_set(&scenario, "workload.collective", name);
    const fc_value *algorithm = fc_value_get(curve->facts, "algorithm");
    if (algorithm && (fc_name_equal(algorithm->text, "all") || strchr(algorithm->text, ',')))
        fc_reader_fail(reader, algorithm->at, "a measurement ran one algorithm; name that one");
    fc_value_set(&scenario, "workload.algorithm", algorithm);
    g_autoptr(fc_value) sizes = fc_value_new(FC_LIST, curve->at);
    for (guint i = 0; i < curve->samples->len; i++) {
        double bytes = (double)g_array_index(curve->samples, fc_sample, i).bytes;
        fc_value_append(sizes, NULL, fc_value_scalar(fc_format_exact(bytes).text, curve->at));
    }
    if (collective->size != FC_SIZE_NONE)
        fc_value_set(&scenario, "workload.size", sizes);
    return scenario;
}

/* OSU and IMB report the mean of the ranks' own times; the first half of a pair's is the whole. */
static json_t *compare(fc_reader *reader, const fc_curve *curve, fc_sample sample,
                       const json_t *result)
{
    int method = read_method(reader, curve);
    bool mean = (method == OSU || method == IMB) &&
                !fc_collective_find(fc_json_get_text(result, "collective"))->paired;
    double predicted_s = fc_json_get_number(result, mean ? "mean_rank_time_s" : "time_s");
    json_t *point = json_object();
    static const char *const copied[] = {"platform", "collective", "algorithm", "nodes",
                                         "ranks",    "bytes",      "congestion"};
    for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
        if (json_object_get(result, copied[i]))
            json_object_set(point, copied[i], json_object_get(result, copied[i]));
    json_object_update_new(
        point, json_pack("{sfsfsfsssosb}", "measured_s", sample.time_s, "predicted_s", predicted_s,
                         "error", predicted_s / sample.time_s - 1, "method", methods[method], "log",
                         fc_json_text(curve->log), "fitted",
                         fc_read_choice(reader, curve->facts, "use", "test fit", 0)));
    return point;
}

/* Points that the platform was fitted on say nothing about its predictions. */
static json_t *summarise(const json_t *points)
{
    g_autofree double *errors = g_new(double, json_array_size(points));
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(points); i++)
        if (!json_is_true(json_object_get(json_array_get(points, i), "fitted")))
            errors[count++] = fabs(fc_json_get_number(json_array_get(points, i), "error"));
    if (count == 0)
        return json_pack("{sisnsnsn}", "points", 0, "median_abs_error", "mean_abs_error",
                         "max_abs_error");
    double mean = gsl_stats_mean(errors, 1, count), most = gsl_stats_max(errors, 1, count);
    return json_pack("{sIsfsfsf}", "points", (json_int_t)count, "median_abs_error",
                     gsl_stats_median(errors, 1, count), "mean_abs_error", mean, "max_abs_error",
                     most);
}

json_t *fc_comparison_run(fc_reader *reader, const fc_logs *logs, const fc_value *settings,
                          const fc_sweep_options *options)
{
    g_autoptr(fc_study) study = fc_study_new();
    g_autofree guint *first_point = g_new0(guint, logs->curves->len + 1);
    for (guint i = 0; i < logs->curves->len && fc_reader_ok(reader); i++) {
        const fc_curve *curve = logs->curves->pdata[i];
        g_autoptr(fc_value) scenario = scenario_of(reader, curve, logs->platform);
        read_method(reader, curve);
        fc_study_add(reader, study, scenario, settings, NULL);
        first_point[i + 1] = study->len;
        guint points = study->len - first_point[i];
        if (points != curve->samples->len &&
            fc_value_get(fc_value_get(scenario, "workload"), "size"))
            fc_reader_fail(reader, curve->at,
                           "the settings change what this log ran; set only the platform's keys");
    }
    if (fc_reader_ok(reader))
        fc_sweep_run(reader, study, options);
    g_autoptr(json_t) points = json_array();
    for (guint i = 0; i < logs->curves->len && fc_reader_ok(reader); i++) {
        const fc_curve *curve = logs->curves->pdata[i];
        for (guint j = 0; j < curve->samples->len; j++) {
            /* A barrier has one point however often it was measured. */
            const fc_point *point =
                fc_study_point(study, MIN(first_point[i] + j, first_point[i + 1] - 1));
            if (fc_point_is_finished(point))
                json_array_append_new(points, compare(reader, curve,
                                                      g_array_index(curve->samples, fc_sample, j),
                                                      point->result));
        }
    }
    if (!fc_reader_ok(reader))
        return NULL;
    return json_pack("{sisOso}", "version", 1, "points", points, "summary", summarise(points));
}
