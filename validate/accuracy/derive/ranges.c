/* Fits the weights of the ranges to the errors of predictions, and checks them on machines that
 * were left out. */
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "sim/study/spread.h"
#include "validate/accuracy/derive/derive.h"

static const char HEADER[] =
    "# Written by 'make validate'; see docs/accuracy.md.\n"
    "version: 1\n"
    "description: The weights of the ranges, by kind of run and by what the platform knows of it\n"
    "source: Fitted to the public measurements that the manifests in validate/accuracy name.\n";

typedef struct {
    const char *path, *machine;
    fc_circumstances circumstances;
    double terms[FC_TERM_COUNT];
    double error; /* log(measured / predicted) */
    bool is_test; /* its manifest does not mark it for fitting */
} point;

/* The points that a calibration was fitted on say nothing of its errors. Under presets, nothing was
 * fitted on those points, so they count. */
GArray *fc_read_range_points(fc_diagnostics *diagnostics, char **paths)
{
    GArray *points = g_array_new(FALSE, FALSE, sizeof(point));
    for (; *paths && fc_is_ok(diagnostics); paths++) {
        g_autoptr(json_t) rows = fc_read_csv_rows(diagnostics, *paths);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            const json_t *row = json_array_get(rows, i);
            point one = {*paths, fc_machine_of(*paths), fc_circumstances_of(row),
                         .error = -log1p(fc_json_get_number(row, "error")),
                         .is_test = !json_is_true(json_object_get(row, "fitted"))};
            fc_circumstances_terms(&one.circumstances, one.terms);
            if (one.circumstances.kind && (one.is_test || one.circumstances.basis == FC_PRESETS))
                g_array_append_val(points, one);
        }
    }
    return points;
}

/* The points of that kind and basis, of every machine but `left_out`. */
static GPtrArray *select_points(const GArray *all, const char *kind, fc_basis basis,
                                const char *left_out)
{
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        point *one = &g_array_index(all, point, i);
        if (one->circumstances.kind == kind && one->circumstances.basis == basis &&
            one->machine != left_out)
            g_ptr_array_add(chosen, one);
    }
    return chosen;
}

/* A machine's points err together, so n of them count as the square root of n. The caller frees the
 * array. */
static double *weigh_points(const GPtrArray *points)
{
    double *weights = g_new0(double, points->len + 1);
    for (guint i = 0; i < points->len; i++) {
        double count = 0;
        for (guint j = 0; j < points->len; j++)
            count += ((point *)points->pdata[i])->machine == ((point *)points->pdata[j])->machine;
        weights[i] = 1 / sqrt(count);
    }
    return weights;
}

/* Quantile regression by gradient descent, with no weight below 0. Each weight moves until, among
 * the points that have its term, the wanted share lies inside. `sign` is 1 for the slower end. */
static void fit_end(const GPtrArray *points, const double *importance, double sign, double *weights)
{
    enum { STEPS = 600 };
    static const double PACE = 0.1, SMOOTHING = 0.02, INSIDE = (1 + FC_RANGE_COVERAGE) / 2;
    for (int step = 0; step < STEPS; step++) {
        double pull[FC_TERM_COUNT] = {0}, total[FC_TERM_COUNT] = {0};
        for (guint i = 0; i < points->len; i++) {
            const point *one = points->pdata[i];
            double beyond = sign * one->error;
            for (int j = 0; j < FC_TERM_COUNT; j++)
                beyond -= weights[j] * one->terms[j];
            double lack = INSIDE - (1 - tanh(beyond / SMOOTHING / 2)) / 2;
            for (int j = 0; j < FC_TERM_COUNT; j++) {
                pull[j] += importance[i] * one->terms[j] * lack;
                total[j] += importance[i] * MAX(one->terms[j], 1) * MAX(one->terms[j], 1);
            }
        }
        for (int j = 0; j < FC_TERM_COUNT; j++)
            weights[j] = MAX(weights[j] + PACE * pull[j] / total[j], 0);
    }
}

static fc_spread fit_spread(const GPtrArray *points)
{
    g_autofree double *importance = weigh_points(points);
    fc_spread spread = {0};
    fit_end(points, importance, -1, spread.faster);
    fit_end(points, importance, 1, spread.slower);
    return spread;
}

static void print_weights(const char *end, const double *weights)
{
    g_print("    %s: {", end);
    for (int i = 0, count = 0; i < FC_TERM_COUNT; i++)
        if (weights[i] >= 0.005)
            g_print("%s%s: %.2f", count++ ? ", " : "", fc_term_names[i], weights[i]);
    g_print("}\n");
}

static guint count_machines(const GPtrArray *points)
{
    g_autoptr(GHashTable) machines = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < points->len; i++)
        g_hash_table_add(machines, (void *)((point *)points->pdata[i])->machine);
    return g_hash_table_size(machines);
}

void fc_derive_ranges(fc_diagnostics *diagnostics, char **paths)
{
    static const char *const kinds[] = {"mpi", "nccl", "training", "md"};
    g_autoptr(GArray) all = fc_read_range_points(diagnostics, paths);
    g_print("%s", fc_is_ok(diagnostics) ? HEADER : "");
    for (size_t i = 0; i < G_N_ELEMENTS(kinds) && fc_is_ok(diagnostics); i++) {
        g_print("%s:\n", kinds[i]);
        for (int basis = 0; basis < FC_BASIS_COUNT; basis++) {
            g_autoptr(GPtrArray) points =
                select_points(all, g_intern_string(kinds[i]), basis, NULL);
            if (points->len == 0)
                continue;
            fc_spread spread = fit_spread(points);
            g_print("  %s: # %u points of %u machines\n", fc_basis_names[basis], points->len,
                    count_machines(points));
            print_weights("faster", spread.faster);
            print_weights("slower", spread.slower);
        }
    }
}

/* Prints a line for the test points of one file, unless no other machine has points like them. */
static void print_coverage(const GArray *all, const char *path)
{
    g_autofree double *widths = g_new(double, all->len + 1);
    size_t count = 0, inside = 0;
    fc_spread spread;
    const fc_circumstances *fitted_for = NULL;
    for (guint i = 0; i < all->len; i++) {
        const point *one = &g_array_index(all, point, i);
        const fc_circumstances *own = &one->circumstances;
        if (one->path != path || !one->is_test)
            continue;
        if (!fitted_for || fitted_for->kind != own->kind || fitted_for->basis != own->basis) {
            g_autoptr(GPtrArray) others = select_points(all, own->kind, own->basis, one->machine);
            if (others->len == 0)
                continue;
            spread = fit_spread(others);
            fitted_for = own;
        }
        fc_range range = fc_spread_range(&spread, own);
        inside += range.low <= exp(one->error) && exp(one->error) <= range.high;
        widths[count++] = range.high / range.low;
    }
    if (count)
        g_print("%s %zu %.1f %.2f\n", path, count, 100.0 * (double)inside / (double)count,
                gsl_stats_median(widths, 1, count));
}

fc_spread fc_spread_without(const GArray *all, const fc_circumstances *circumstances,
                            const char *machine)
{
    g_autoptr(GPtrArray) others =
        select_points(all, circumstances->kind, circumstances->basis, machine);
    return fit_spread(others);
}

void fc_derive_coverage(fc_diagnostics *diagnostics, char **paths)
{
    g_autoptr(GArray) all = fc_read_range_points(diagnostics, paths);
    for (; *paths && fc_is_ok(diagnostics); paths++)
        print_coverage(all, *paths);
}
