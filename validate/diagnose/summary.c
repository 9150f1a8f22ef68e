/* Sums up the errors of predictions. */
#include "validate/diagnose/summary.h"

#include <gsl/gsl_statistics_double.h>

/* The classes of sizes. Their times are dominated by latency, by changes of protocol, by caches and
 * pipelining, and by bandwidth. */
static const double SIZE_BOUNDS[] = {0, 1 << 10, 64 << 10, 4 << 20, INFINITY};

json_t *fc_summary_of_log(const fc_trials *trials, guint first, guint end)
{
    const fc_curve *curve = fc_trials_at(trials, first)->curve;
    const json_t *result = fc_trials_point(trials, first)->result;
    g_autofree double *errors = g_new(double, end - first);
    for (guint i = first; i < end; i++)
        errors[i - first] = fabs(fc_trials_error(trials, i));
    double most = gsl_stats_max(errors, 1, end - first);
    return json_pack("{sososOsOsisfsf}", "log", fc_json_text(curve->log), "collective",
                     fc_json_text(fc_curve_label(curve)), "nodes", json_object_get(result, "nodes"),
                     "ranks", json_object_get(result, "ranks"), "points", (int)(end - first),
                     "median_abs_error", gsl_stats_median(errors, 1, end - first), "max_abs_error",
                     most);
}

/* The errors of the points whose `key` is at least `least` and below `bound`. Points that the
 * platform was fitted on are left out, since they say nothing about its predictions. */
static json_t *summarise(const json_t *points, const char *key, double least, double bound)
{
    g_autofree double *errors = g_new(double, json_array_size(points) + 1);
    size_t count = 0, inside = 0;
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *point = json_array_get(points, i);
        double value = fc_json_get_number(point, key);
        if (json_is_true(json_object_get(point, "fitted")) || value < least || value >= bound)
            continue;
        errors[count++] = fabs(fc_json_get_number(point, "error"));
        inside += json_is_true(json_object_get(point, "within_range"));
    }
    if (count == 0)
        return json_pack("{sisnsnsnsn}", "points", 0, "median_abs_error", "mean_abs_error",
                         "max_abs_error", "within_range");
    double mean = gsl_stats_mean(errors, 1, count), most = gsl_stats_max(errors, 1, count);
    return json_pack("{sIsfsfsfsf}", "points", (json_int_t)count, "median_abs_error",
                     gsl_stats_median(errors, 1, count), "mean_abs_error", mean, "max_abs_error",
                     most, "within_range", (double)inside / (double)count);
}

/* Appends `name` with `errors` merged into it, unless the class has no points. Takes both. */
static void add_part(json_t *parts, json_t *name, json_t *errors)
{
    if (fc_json_get_number(errors, "points") > 0 && json_object_update(name, errors) == 0)
        json_array_append(parts, name);
    json_decref(name);
    json_decref(errors);
}

static double next_node_count(const json_t *points, double last)
{
    double next = INFINITY;
    for (size_t i = 0; i < json_array_size(points); i++) {
        double nodes = fc_json_get_number(json_array_get(points, i), "nodes");
        next = nodes > last ? MIN(next, nodes) : next;
    }
    return next;
}

json_t *fc_summary_of_points(const json_t *points)
{
    json_t *summary = summarise(points, "bytes", 0, INFINITY), *by_size = json_array(),
           *by_nodes = json_array();
    for (const double *bound = SIZE_BOUNDS; isfinite(*bound); bound++)
        add_part(by_size,
                 json_pack("{soso*}", "from_bytes", fc_json_count(bound[0]), "below_bytes",
                           isfinite(bound[1]) ? fc_json_count(bound[1]) : NULL),
                 summarise(points, "bytes", bound[0], bound[1]));
    for (double nodes = 0; isfinite(nodes = next_node_count(points, nodes));)
        add_part(by_nodes, json_pack("{so}", "nodes", fc_json_count(nodes)),
                 summarise(points, "nodes", nodes, nodes + 1));
    json_object_update_new(summary, json_pack("{soso}", "by_size", by_size, "by_nodes", by_nodes));
    return summary;
}
