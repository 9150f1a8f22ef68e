/* Reads a platform's corrections, and carries them to other sizes and scales. All interpolation is
 * between logarithms. */
#include "models/platform/corrections.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "base/limits.h"
#include "base/names.h"
#include "base/units.h"
#include "models/collective/registry.h"
#include "models/platform/library.h"

/* A correction has no effect on a call with this many times more or fewer ranks on a node. */
static const double FARTHEST_OCCUPANCY = 8;

enum { MOST_CORRECTIONS = 10000 };

typedef struct {
    double log_bytes, log_factor;
} point;

typedef struct {
    fc_corrected_call of;
    GArray *points; /* in order of size */
    double median_log_factor;
} correction;

static const fc_key rows[] = {
    {"collective", FC_KEY_TEXT, .required = "allreduce", .list_choices = fc_collective_names,
     .meaning = "What was measured"},
    {"algorithm", FC_KEY_TEXT, .default_text = "any",
     .meaning = "The algorithm, if the measurement forced one"},
    {"library", FC_KEY_TEXT, .required = "openmpi-4.1",
     .meaning = "The release that was measured. Other libraries are not corrected"},
    {"buffers", FC_KEY_CHOICE, "host", FC_FIELD(correction, of.device_buffers),
     .choices = "host device", .meaning = "Where the data lay"},
    {"nodes", FC_KEY_INT, FC_FIELD(correction, of.nodes), .required = "2", .least = 1,
     .most = FC_MAX_RANKS, .meaning = "On how many nodes"},
    {"ranks", FC_KEY_INT, FC_FIELD(correction, of.ranks), .required = "16", .least = 2,
     .most = FC_MAX_RANKS, .meaning = "On how many ranks"},
    {"factors", FC_KEY_NUMBER, .shape = FC_BY_NAME, .required = "{8: 1.2, 1MiB: 0.95}",
     .meaning = "Maps rising sizes to the measured time over the simulated time, from 0.001 to "
                "1,000"},
    {0}};
const fc_key_table fc_correction_keys = {
    "correction", "a correction", rows,
    .summary = "What the model still misses of a measured collective: its "
               "[correction](calibration.md#corrections). `fabricast calibrate` writes these."};

static double log_of_size(uint64_t bytes)
{
    return log(MAX((double)bytes, 0.5));
}

static void read_points(fc_diagnostics *diagnostics, const fc_value *factors, GArray *points)
{
    if (!factors->keys || fc_value_count(factors) == 0)
        fc_fail(diagnostics, factors->at, "give the factors by size, as in {8: 1.2, 1MiB: 0.95}");
    for (guint i = 0; i < fc_value_count(factors) && fc_is_ok(diagnostics); i++) {
        const fc_value *size = fc_value_key(factors, i), *given = fc_value_item(factors, i);
        double factor = fc_read_quantity(diagnostics, given, NULL, fc_parse_number, 1);
        point one = {log_of_size(fc_read_size(diagnostics, size, NULL, 0)), log(factor)};
        if (factor < 1 / FC_MOST_CORRECTION || factor > FC_MOST_CORRECTION)
            fc_fail(diagnostics, given->at, "a correction's factor is from 0.001 to 1,000");
        if (i && one.log_bytes <= g_array_index(points, point, i - 1).log_bytes)
            fc_fail(diagnostics, size->at, "give the factors in order of rising size");
        g_array_append_val(points, one);
    }
}

/* The algorithm's own name, or NULL for the library's choice. */
static const char *read_algorithm(fc_diagnostics *diagnostics, const fc_value *map,
                                  fc_collective_id collective)
{
    const char *name = fc_read_text(diagnostics, map, "algorithm", NULL);
    if (!name || fc_name_equal(name, "auto"))
        return NULL;
    const fc_algorithm *algorithm = fc_algorithm_find(collective, name, false);
    if (!algorithm)
        fc_warn(diagnostics, fc_value_get(map, "algorithm")->at,
                "%s has no algorithm '%s', so this corrects only a Lua algorithm of that name",
                fc_collectives[collective].name, name);
    return algorithm ? algorithm->name : g_intern_string(name);
}

static double median_of(const GArray *points)
{
    g_autofree double *values = g_new0(double, points->len + 1);
    for (guint i = 0; i < points->len; i++)
        values[i] = g_array_index(points, point, i).log_factor;
    return gsl_stats_median(values, 1, points->len);
}

static correction read_correction(fc_diagnostics *diagnostics, const fc_value *map)
{
    correction self = {.points = g_array_new(FALSE, FALSE, sizeof(point))};
    fc_keys_read(diagnostics, map, &fc_correction_keys, &self);
    const fc_collective *collective =
        fc_is_ok(diagnostics) ? fc_collective_read(diagnostics, fc_value_get(map, "collective"))
                              : NULL;
    if (!collective)
        return self;
    self.of.collective = fc_collective_id_of(collective);
    self.of.library = g_intern_string(fc_read_text(diagnostics, map, "library", ""));
    self.of.algorithm = read_algorithm(diagnostics, map, self.of.collective);
    if (self.of.ranks < self.of.nodes)
        fc_fail(diagnostics, map->at, "a correction has more nodes than ranks");
    read_points(diagnostics, fc_value_get(map, "factors"), self.points);
    self.median_log_factor = median_of(self.points);
    return self;
}

static void clear_correction(void *one)
{
    g_array_unref(((correction *)one)->points);
}

static bool is_same_call(const fc_corrected_call *a, const fc_corrected_call *b)
{
    return a->collective == b->collective && a->nodes == b->nodes && a->ranks == b->ranks &&
           a->library == b->library && !g_strcmp0(a->algorithm, b->algorithm) &&
           a->device_buffers == b->device_buffers;
}

GArray *fc_corrections_read(fc_diagnostics *diagnostics, const fc_value *list)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(correction));
    g_array_set_clear_func(all, clear_correction);
    if (fc_value_count(list) > MOST_CORRECTIONS)
        fc_fail(diagnostics, list->at, "a platform is above the limit of 10,000 corrections");
    for (guint i = 0; i < fc_value_count(list) && fc_is_ok(diagnostics); i++) {
        correction one = read_correction(diagnostics, fc_value_item(list, i));
        for (guint j = 0; j < i && fc_is_ok(diagnostics); j++)
            if (is_same_call(&one.of, &g_array_index(all, correction, j).of))
                fc_fail(diagnostics, fc_value_item(list, i)->at,
                        "an earlier correction is for the same call; keep one");
        g_array_append_val(all, one);
    }
    return all;
}

static double between(double x, double x0, double y0, double x1, double y1)
{
    return x1 > x0 ? y0 + (y1 - y0) * (x - x0) / (x1 - x0) : y0;
}

/* Beyond the measured sizes, the factor of the nearest holds. The factor of one size says mostly
 * how well the library's algorithm is known there, so another algorithm gets the median. */
static double log_factor_at(const correction *self, fc_corrected_call call, uint64_t bytes)
{
    if (call.overrides_library && !self->of.algorithm)
        return self->median_log_factor;
    const point *first = (const point *)(void *)self->points->data,
                *last = first + self->points->len - 1, *low = first;
    double x = CLAMP(log_of_size(bytes), first->log_bytes, last->log_bytes);
    while (low < last && low[1].log_bytes <= x)
        low++;
    const point *high = MIN(low + 1, last);
    return between(x, low->log_bytes, low->log_factor, high->log_bytes, high->log_factor);
}

/* A rules file is known by its name, wherever it lies. */
static bool is_same_library(const char *measured, const char *used)
{
    g_autofree char *measured_name = g_path_get_basename(measured),
                    *used_name = g_path_get_basename(used);
    return fc_name_equal(measured_name, used_name) || fc_library_covers(measured, used);
}

/* How far a measurement applies to a call: fully with as many ranks on a node, and not at all if
 * only one of the two crosses the network. */
static double relevance(const correction *self, fc_corrected_call call, const char *algorithm)
{
    const fc_corrected_call *of = &self->of;
    if (of->collective != call.collective || of->device_buffers != call.device_buffers ||
        (of->nodes == 1) != (call.nodes == 1) || !is_same_library(of->library, call.library) ||
        (of->algorithm && algorithm ? !fc_name_equal(of->algorithm, algorithm)
                                    : of->algorithm != algorithm))
        return 0;
    double occupancy = (double)of->ranks * call.nodes / ((double)call.ranks * of->nodes);
    return MAX(1 - fabs(log(occupancy)) / log(FARTHEST_OCCUPANCY), 0);
}

/* Takes the most relevant of the corrections that forced `algorithm` or, with NULL, forced none.
 * Among those it interpolates between the nearest with no more ranks and with no fewer. */
static bool find_log_factor(const GArray *all, fc_corrected_call call, const char *algorithm,
                            uint64_t bytes, double *log_factor)
{
    const correction *first = (const correction *)(void *)all->data, *below = NULL, *above = NULL;
    double most = 0;
    for (guint i = 0; i < all->len; i++)
        most = MAX(most, relevance(&first[i], call, algorithm));
    for (guint i = 0; most > 0 && i < all->len; i++) {
        const correction *one = &first[i];
        if (relevance(one, call, algorithm) < most - 1e-9)
            continue;
        if (one->of.ranks <= call.ranks && (!below || one->of.ranks > below->of.ranks))
            below = one;
        if (one->of.ranks >= call.ranks && (!above || one->of.ranks < above->of.ranks))
            above = one;
    }
    below = below ? below : above;
    above = above ? above : below;
    if (below)
        *log_factor =
            most * between(log(call.ranks), log(below->of.ranks), log_factor_at(below, call, bytes),
                           log(above->of.ranks), log_factor_at(above, call, bytes));
    return below;
}

double fc_corrections_factor(const GArray *corrections, fc_corrected_call call, uint64_t bytes)
{
    double log_factor = 0;
    if (!call.algorithm || !find_log_factor(corrections, call, call.algorithm, bytes, &log_factor))
        find_log_factor(corrections, call, NULL, bytes, &log_factor);
    return exp(log_factor);
}
