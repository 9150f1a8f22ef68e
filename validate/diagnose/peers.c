/* Sorts runs into kinds, and finds the usual time of each kind and the runs that are slower. */
#include "validate/diagnose/peers.h"

#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics_double.h>

#include "validate/diagnose/aspects.h"
#include "validate/diagnose/hosts.h"
#include "validate/diagnose/trial.h"

/* A run is slow if it lies this many standard deviations above the fast runs, but at least by the
 * first factor. The second factor is slow however much they scatter. */
static const double DEVIATIONS = 4, LEAST_SLOW = 1.1, ALWAYS_SLOW = 1.6;

/* Latency grows by half or more with the switches on a healthy route. */
static const double SLOW_LATENCY = 2;

enum { SIZES = 3 }; /* at each end of a sweep, on which runs are compared */

/* One size of a kind. */
typedef struct {
    uint64_t bytes;
    double sum, count; /* of the logarithms of the runs' times */
} column;

static int compare_columns(const void *left, const void *right)
{
    uint64_t a = ((const column *)left)->bytes, b = ((const column *)right)->bytes;
    return (a > b) - (a < b);
}

/* The sizes that at least half of the runs have, from the smallest. */
static GArray *common_sizes(const fc_run_kind *kind)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(column));
    guint runs = 0;
    for (guint i = 0; i < kind->runs->len; i++) {
        const fc_curve *curve = fc_peer_at(kind, i)->curve;
        runs += curve->samples->len > 0;
        for (guint j = 0; j < curve->samples->len; j++)
            g_array_append_vals(all,
                                &(column){fc_curve_sample(curve, j).bytes,
                                          log(fc_curve_sample(curve, j).time_s), 1},
                                1);
    }
    g_array_sort(all, compare_columns);
    GArray *common = g_array_new(FALSE, FALSE, sizeof(column));
    for (guint i = 0; i < all->len;) {
        column one = {g_array_index(all, column, i).bytes, 0, 0};
        for (; i < all->len && g_array_index(all, column, i).bytes == one.bytes; i++) {
            one.sum += g_array_index(all, column, i).sum;
            one.count++;
        }
        if (2 * one.count >= runs)
            g_array_append_val(common, one);
    }
    return common;
}

/* The median logarithm of a run's times over the mean of its peers', or NAN if it has none of the
 * sizes. */
static double score_of(const fc_peer *run, const column *sizes, guint count)
{
    g_autoptr(GArray) scores = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < run->curve->samples->len; i++)
        for (guint j = 0; j < count; j++)
            if (fc_curve_sample(run->curve, i).bytes == sizes[j].bytes)
                g_array_append_vals(scores,
                                    &(double){log(fc_curve_sample(run->curve, i).time_s) -
                                              sizes[j].sum / sizes[j].count},
                                    1);
    return scores->len ? gsl_stats_median((double *)(void *)scores->data, 1, scores->len) : NAN;
}

/* Most runs may be slow, as when most pairs cross a narrow link. So the fast runs are grown from
 * the fastest few, until the next is too far above them. Returns their median, and sets the
 * `limit`. */
static double find_usual(double *scores, size_t count, double least_factor, double *limit)
{
    gsl_sort(scores, 1, count);
    g_autofree double *work = g_new(double, count);
    /* Few runs show their scatter badly. */
    double least = log(least_factor) + 0.5 / (double)count, usual = 0;
    for (size_t fast = 0, next = count / 20 + 1; next > fast;) {
        fast = next;
        usual = gsl_stats_median_from_sorted_data(scores, 1, fast);
        *limit = usual + MAX(least, MIN(DEVIATIONS * gsl_stats_mad(scores, 1, fast, work),
                                        log(ALWAYS_SLOW)));
        while (next < count && scores[next] <= *limit)
            next++;
    }
    return usual;
}

/* Makes the columns the means of the runs that are not slow. */
static void sum_fast_runs(const fc_run_kind *kind, const double *scores, double limit,
                          column *sizes, guint count)
{
    for (guint j = 0; j < count; j++) {
        column fast = {sizes[j].bytes, 0, 0};
        for (guint i = 0; i < kind->runs->len; i++) {
            double own = score_of(fc_peer_at(kind, i), &(column){fast.bytes, 0, 1}, 1);
            if (scores[i] <= limit && !isnan(own)) {
                fast.sum += own;
                fast.count++;
            }
        }
        sizes[j] = fast.count > 0 ? fast : sizes[j];
    }
}

/* Marks the runs that are slow at those sizes. Returns the usual time at the last of them. The
 * first pass finds the fast runs, and the second compares each run with those. */
static double compare_at(const fc_run_kind *kind, column *sizes, guint count, double least_factor)
{
    g_autofree double *scores = g_new0(double, kind->runs->len),
                      *sorted = g_new0(double, kind->runs->len);
    double limit = 0, usual = 0;
    for (int pass = 0; pass < 2; pass++) {
        if (pass > 0)
            sum_fast_runs(kind, scores, limit, sizes, count);
        size_t known = 0;
        for (guint i = 0; i < kind->runs->len; i++) {
            scores[i] = score_of(fc_peer_at(kind, i), sizes, count);
            if (!isnan(scores[i]))
                sorted[known++] = scores[i];
        }
        usual = find_usual(sorted, known, least_factor, &limit);
    }
    for (guint i = 0; i < kind->runs->len; i++) {
        fc_peer *run = fc_peer_at(kind, i);
        if (isnan(scores[i]) || run->is_slow || (run->relative > 0 && scores[i] <= limit))
            continue;
        run->relative = exp(scores[i] - usual);
        run->is_slow = scores[i] > limit;
    }
    return exp(usual + sizes[count - 1].sum / sizes[count - 1].count);
}

static fc_aspect regime_of(const fc_curve *curve, uint64_t bytes)
{
    const fc_collective *collective = fc_curve_collective(curve);
    int ranks = MAX(fc_curve_ranks(curve), 1);
    double blocks = collective && collective->size == FC_SIZE_BLOCK ? ranks : 1,
           total = (double)bytes * (curve->sizes_are_totals ? 1 : blocks);
    return fc_regime_of(fc_curve_names_nccl(curve), collective && collective->paired,
                        total / blocks, total, ranks);
}

/* On the largest sizes, and then on the smallest for a host whose only fault is its latency. */
static void compare_runs(fc_run_kind *kind)
{
    g_autoptr(GArray) common = common_sizes(kind);
    if (common->len == 0)
        return;
    column *sizes = (column *)(void *)common->data;
    const fc_curve *curve = fc_peer_at(kind, 0)->curve;
    kind->bytes = sizes[common->len - 1].bytes;
    fc_aspect regime = regime_of(curve, kind->bytes);
    guint large = 1, small = 0;
    while (large < MIN(SIZES, common->len) &&
           regime_of(curve, sizes[common->len - large - 1].bytes) == regime)
        large++;
    while (small < MIN(SIZES, common->len) && regime_of(curve, sizes[small].bytes) == FC_LATENCY)
        small++;
    kind->usual_s = compare_at(kind, sizes + common->len - large, large,
                               regime == FC_BANDWIDTH ? LEAST_SLOW
                               : regime == FC_MIDDLE  ? ALWAYS_SLOW
                                                      : SLOW_LATENCY);
    if (small)
        compare_at(kind, sizes, small, SLOW_LATENCY);
}

static void clear_run(void *run)
{
    g_array_unref(((fc_peer *)run)->hosts);
}

static void clear_kind(void *kind)
{
    g_array_unref(((fc_run_kind *)kind)->runs);
}

static fc_peer new_run(const fc_peers *self, GHashTable *numbers, const fc_curve *curve)
{
    fc_peer run = {curve, .hosts = g_array_new(FALSE, FALSE, sizeof(int))};
    if (curve->hosts_are_from_name && fc_curve_nodes(curve) != 2 && curve->samples->len)
        return run;
    for (char **host = curve->hosts; host && *host; host++) {
        g_autofree char *name = fc_host_short_name(*host);
        int number = GPOINTER_TO_INT(g_hash_table_lookup(numbers, name)) - 1;
        if (number < 0) {
            number = (int)self->hosts->len;
            g_hash_table_insert(numbers, name, GINT_TO_POINTER(number + 1));
            g_ptr_array_add(self->hosts, g_steal_pointer(&name));
        }
        g_array_append_val(run.hosts, number);
    }
    return run;
}

/* A run that failed early has not said all that it ran. It joins the commonest kind that agrees
 * with what it did say. Returns that kind's number + 1, or 0. */
static guint likely_kind(const fc_peers *self, const fc_curve *failed)
{
    guint best = 0, most = 0;
    const char *collective = fc_curve_metadata(failed, "collective");
    for (guint i = 0; i < self->kinds->len; i++) {
        const fc_run_kind *kind = &g_array_index(self->kinds, fc_run_kind, i);
        const fc_curve *own = fc_peer_at(kind, 0)->curve;
        if (kind->runs->len > most &&
            (!collective || g_str_equal(fc_curve_label(failed), fc_curve_label(own))) &&
            (!fc_curve_ranks(failed) || fc_curve_ranks(failed) == fc_curve_ranks(own)) &&
            (!failed->hosts || (int)g_strv_length(failed->hosts) == fc_curve_nodes(own))) {
            best = i + 1;
            most = kind->runs->len;
        }
    }
    return best;
}

fc_peers fc_peers_compare(const fc_logs *logs)
{
    fc_peers self = {g_ptr_array_new_with_free_func(g_free),
                     g_array_new(FALSE, FALSE, sizeof(fc_run_kind))};
    g_array_set_clear_func(self.kinds, clear_kind);
    g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal),
                          kinds = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < logs->curves->len + logs->failures->len; i++) {
        bool is_empty = i >= logs->curves->len;
        const fc_curve *curve =
            is_empty ? logs->failures->pdata[i - logs->curves->len] : logs->curves->pdata[i];
        if (curve->workload || curve->ran_alone)
            continue;
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(kinds, fc_curve_kind(curve)));
        number = number || !is_empty ? number : likely_kind(&self, curve);
        if (!number) {
            fc_run_kind kind = {.runs = g_array_new(FALSE, FALSE, sizeof(fc_peer))};
            g_array_set_clear_func(kind.runs, clear_run);
            number = g_array_append_val(self.kinds, kind)->len;
            g_hash_table_insert(kinds, (void *)fc_curve_kind(curve), GUINT_TO_POINTER(number));
        }
        fc_peer run = new_run(&self, hosts, curve);
        g_array_append_val(g_array_index(self.kinds, fc_run_kind, number - 1).runs, run);
    }
    for (guint i = 0; i < self.kinds->len; i++)
        compare_runs(&g_array_index(self.kinds, fc_run_kind, i));
    return self;
}

void fc_peers_clear(fc_peers *peers)
{
    g_ptr_array_unref(peers->hosts);
    g_array_unref(peers->kinds);
}
