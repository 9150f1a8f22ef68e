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

/* With less relevance than this, a measurement is of quite another call. */
static const double LEAST_RELEVANCE = 0.5;

enum { MOST_CORRECTIONS = 10000 };

typedef struct {
    double log_bytes, log_factor;
} point;

typedef struct {
    uint64_t from_bytes;
    const fc_algorithm *algorithm;
} choice;

typedef struct {
    fc_corrected_call of;
    GArray *points, *choices; /* both in order of size */
    double median_log_factor;
} correction;

static const fc_key rows[] = {
    {"collective", FC_KEY_TEXT, .required = "allreduce", .list_choices = fc_collective_names,
     .meaning = "What was measured"},
    {"algorithm", FC_KEY_TEXT, .default_text = "any",
     .meaning = "The algorithm, if the measurement forced one or NCCL ran it"},
    {"protocol", FC_KEY_CHOICE, .choices = FC_NCCL_PROTOCOL_NAMES,
     .meaning = "NCCL's protocol. Only calls with the same algorithm and protocol are corrected"},
    {"library", FC_KEY_TEXT, .required = "openmpi-4.1",
     .meaning = "The release that was measured. Other libraries are not corrected"},
    {"buffers", FC_KEY_CHOICE, "host", FC_FIELD(correction, of.device_buffers),
     .choices = "host device", .meaning = "Where the data lay"},
    {"nodes", FC_KEY_INT, FC_FIELD(correction, of.nodes), .required = "2", .least = 1,
     .most = FC_MAX_RANKS,
     .meaning = "On how many nodes. Under NCCL a scale-up domain counts as one"},
    {"ranks", FC_KEY_INT, FC_FIELD(correction, of.ranks), .required = "16", .least = 2,
     .most = FC_MAX_RANKS, .meaning = "On how many ranks"},
    {"window", FC_KEY_INT, FC_FIELD(correction, of.window), .least = 1, .default_text = "any",
     .meaning = "Of a stream: how many messages it sent between two replies. Other streams are not "
                "corrected"},
    {"factors", FC_KEY_NUMBER, .shape = FC_BY_NAME, .required = "{8: 1.2, 1MiB: 0.95}",
     .meaning = "Maps rising sizes to the measured time over the simulated time, from 0.001 to "
                "1,000"},
    {"algorithms", FC_KEY_TEXT, .shape = FC_BY_NAME, .default_text = "the library's rules",
     .meaning = "Maps rising sizes to the algorithm that the library [seemed to "
                "run](calibration.md#inferred-algorithms) from that size on"},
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
    const fc_algorithm *algorithm =
        fc_algorithm_find(collective, name, fc_value_get(map, "protocol"));
    if (!algorithm)
        fc_warn(diagnostics, fc_value_get(map, "algorithm")->at,
                "%s has no algorithm '%s', so this corrects only a Lua algorithm of that name",
                fc_collectives[collective].name, name);
    return algorithm ? algorithm->name : g_intern_string(name);
}

static void read_choices(fc_diagnostics *diagnostics, const fc_value *map, correction *self)
{
    if (map && !map->keys)
        fc_fail(diagnostics, map->at,
                "give the algorithms by size, as in {0: bruck, 1KiB: pairwise}");
    for (guint i = 0; i < fc_value_count(map) && fc_is_ok(diagnostics); i++) {
        const fc_value *size = fc_value_key(map, i), *name = fc_value_item(map, i);
        choice one = {fc_read_size(diagnostics, size, NULL, 0),
                      fc_algorithm_find(self->of.collective,
                                        fc_read_text(diagnostics, name, NULL, ""), false)};
        if (!one.algorithm || one.algorithm->nccl)
            fc_fail(diagnostics, name->at,
                    "MPI's %s has no such algorithm; 'fabricast list algorithms' has them",
                    fc_collectives[self->of.collective].name);
        if (i && one.from_bytes <= g_array_index(self->choices, choice, i - 1).from_bytes)
            fc_fail(diagnostics, size->at, "give the algorithms in order of rising size");
        g_array_append_val(self->choices, one);
    }
}

/* A correction for a library that no run can have would silently do nothing. */
static const char *read_library(fc_diagnostics *diagnostics, const fc_value *map)
{
    const char *name = fc_read_text(diagnostics, map, "library", "");
    if (!fc_library_covers(name, name) && !strpbrk(name, "./"))
        fc_warn(diagnostics, fc_value_get(map, "library")->at,
                "'%s' is no library of 'fabricast list libraries', so this corrects only runs with "
                "a rules file of that name",
                name);
    return g_intern_string(name);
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
    correction self = {.points = g_array_new(FALSE, FALSE, sizeof(point)),
                       .choices = g_array_new(FALSE, FALSE, sizeof(choice))};
    fc_keys_read(diagnostics, map, &fc_correction_keys, &self);
    const fc_collective *collective =
        fc_is_ok(diagnostics) ? fc_collective_read(diagnostics, fc_value_get(map, "collective"))
                              : NULL;
    if (!collective)
        return self;
    self.of.collective = fc_collective_id_of(collective);
    self.of.library = read_library(diagnostics, map);
    self.of.algorithm = read_algorithm(diagnostics, map, self.of.collective);
    if (fc_value_get(map, "protocol")) {
        fc_read_choice(diagnostics, map, "protocol", FC_NCCL_PROTOCOL_NAMES, 0);
        fc_read_required(diagnostics, map, "algorithm", "nccl-ring");
        g_autofree char *protocol = fc_name_fold(fc_read_text(diagnostics, map, "protocol", ""));
        self.of.protocol = g_intern_string(protocol);
    }
    if (self.of.ranks < self.of.nodes)
        fc_fail(diagnostics, map->at, "a correction has more nodes than ranks");
    read_points(diagnostics, fc_value_get(map, "factors"), self.points);
    read_choices(diagnostics, fc_value_get(map, "algorithms"), &self);
    self.median_log_factor = median_of(self.points);
    return self;
}

static void clear_correction(void *one)
{
    g_array_unref(((correction *)one)->points);
    g_array_unref(((correction *)one)->choices);
}

static bool is_same_call(const fc_corrected_call *a, const fc_corrected_call *b)
{
    return a->collective == b->collective && a->nodes == b->nodes && a->ranks == b->ranks &&
           a->library == b->library && a->protocol == b->protocol &&
           !g_strcmp0(a->algorithm, b->algorithm) && a->device_buffers == b->device_buffers &&
           a->window == b->window;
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

/* The last point that is not above the size, or else the first. */
static const point *point_below(const correction *self, double log_bytes)
{
    const point *low = (const point *)(void *)self->points->data,
                *last = low + self->points->len - 1;
    while (low < last && low[1].log_bytes <= log_bytes)
        low++;
    return low;
}

static const point *point_after(const correction *self, const point *one)
{
    return MIN(one + 1, &g_array_index(self->points, point, self->points->len - 1));
}

/* The size at which the measurement had the same messages as the call. NCCL's ring cuts a vector
 * into a block for each rank. */
static double log_of_like_size(const correction *self, fc_corrected_call call, uint64_t bytes)
{
    bool is_cut = call.collective == FC_ALLREDUCE && !g_strcmp0(call.algorithm, "nccl-ring");
    return log_of_size(bytes) + (is_cut ? log((double)self->of.ranks / call.ranks) : 0);
}

/* Beyond the measured sizes, the factor of the nearest holds. The factor of one size says mostly
 * how well the library's algorithm is known there, so another algorithm gets the median. */
static double log_factor_at(const correction *self, fc_corrected_call call, uint64_t bytes)
{
    if (call.overrides_library && !self->of.algorithm)
        return self->median_log_factor;
    double log_bytes = log_of_like_size(self, call, bytes);
    const point *low = point_below(self, log_bytes), *high = point_after(self, low);
    return between(MAX(log_bytes, low->log_bytes), low->log_bytes, low->log_factor, high->log_bytes,
                   high->log_factor);
}

/* A rules file is known by its name, wherever it lies. */
static bool is_same_library(const char *measured, const char *used)
{
    const char *measured_name = strrchr(measured, '/'), *used_name = strrchr(used, '/');
    return fc_name_equal(measured_name ? measured_name + 1 : measured,
                         used_name ? used_name + 1 : used) ||
           fc_library_covers(measured, used);
}

/* How far a measurement applies to a call: fully with as many ranks on a node, and not at all if
 * only one of the two crosses the network. */
static double relevance_of(const correction *self, fc_corrected_call call, const char *algorithm)
{
    const fc_corrected_call *of = &self->of;
    if (of->collective != call.collective || of->device_buffers != call.device_buffers ||
        (of->nodes == 1) != (call.nodes == 1) || (of->window && of->window != call.window) ||
        (of->algorithm && algorithm ? !fc_name_equal(of->algorithm, algorithm)
                                    : of->algorithm != algorithm) ||
        (of->protocol && call.protocol ? !fc_name_equal(of->protocol, call.protocol)
                                       : of->protocol != call.protocol) ||
        !is_same_library(of->library, call.library))
        return 0;
    double occupancy = (double)of->ranks * call.nodes / ((double)call.ranks * of->nodes);
    return MAX(1 - fabs(log(occupancy)) / log(FARTHEST_OCCUPANCY), 0);
}

/* Of the most relevant corrections, the nearest with no more ranks and the nearest with no fewer.
 * Both are the same if all lie on one side, and NULL if there is none. */
typedef struct {
    const correction *below, *above;
    double relevance;
} neighbours;

/* Looks among the corrections that forced `algorithm` or, with NULL, forced none. */
static neighbours find_neighbours(const GArray *all, fc_corrected_call call, const char *algorithm)
{
    static const double ROUNDING = 1e-9;
    neighbours found = {0};
    for (guint i = 0; i < all->len; i++) {
        const correction *one = &g_array_index(all, correction, i);
        double relevance = relevance_of(one, call, algorithm);
        if (relevance > found.relevance + ROUNDING)
            found = (neighbours){.relevance = relevance};
        if (relevance == 0 || relevance < found.relevance - ROUNDING)
            continue;
        if (one->of.ranks <= call.ranks && (!found.below || one->of.ranks > found.below->of.ranks))
            found.below = one;
        if (one->of.ranks >= call.ranks && (!found.above || one->of.ranks < found.above->of.ranks))
            found.above = one;
    }
    found.below = found.below ? found.below : found.above;
    found.above = found.above ? found.above : found.below;
    return found;
}

static const correction *nearer_of(neighbours both, fc_corrected_call call)
{
    double middle = sqrt((double)both.below->of.ranks * both.above->of.ranks);
    return call.ranks <= middle ? both.below : both.above;
}

bool fc_corrections_have(const GArray *corrections, fc_collective_id collective)
{
    for (guint i = 0; i < corrections->len; i++)
        if (g_array_index(corrections, correction, i).of.collective == collective)
            return true;
    return false;
}

static bool covers_size(const correction *self, double log_bytes)
{
    static const double MARGIN = 4 * (1 + 1e-9);
    return log_bytes <=
               g_array_index(self->points, point, self->points->len - 1).log_bytes + log(MARGIN) &&
           log_bytes >= g_array_index(self->points, point, 0).log_bytes - log(MARGIN);
}

fc_correction fc_corrections_find(const GArray *corrections, fc_corrected_call call, uint64_t bytes)
{
    neighbours both = find_neighbours(corrections, call, call.algorithm);
    if (!both.below)
        both = find_neighbours(corrections, call, NULL);
    if (!both.below)
        return (fc_correction){.factor = 1};
    const correction *nearer = nearer_of(both, call);
    bool is_measured = both.relevance >= LEAST_RELEVANCE &&
                       covers_size(nearer, log_of_like_size(nearer, call, bytes)) &&
                       (nearer->of.algorithm || !call.overrides_library);
    return (fc_correction){exp(both.relevance * between(log(call.ranks), log(both.below->of.ranks),
                                                        log_factor_at(both.below, call, bytes),
                                                        log(both.above->of.ranks),
                                                        log_factor_at(both.above, call, bytes))),
                           is_measured ? nearer->of.nodes : 0};
}

const fc_algorithm *fc_corrections_algorithm(const GArray *corrections, fc_corrected_call call,
                                             uint64_t bytes)
{
    neighbours both = find_neighbours(corrections, call, NULL);
    if (!both.below || both.relevance < LEAST_RELEVANCE)
        return NULL;
    const GArray *choices = nearer_of(both, call)->choices;
    const fc_algorithm *found = NULL;
    for (guint i = 0; i < choices->len && g_array_index(choices, choice, i).from_bytes <= bytes;
         i++)
        found = g_array_index(choices, choice, i).algorithm;
    return found;
}
