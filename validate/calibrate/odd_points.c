/* Finds the odd points of a ping-pong or a stream. A link's rate and eager limit are read off its
 * fastest points, before the fit can discount any. A correction would keep every outlier. */
#include "validate/calibrate/stage.h"

/* The oddness of a point is its time over what its neighbours allow. It is odd beyond this factor,
 * either way. */
static const double ODD = 2;

static fc_sample sample_at(const GArray *samples, guint index)
{
    return g_array_index(samples, fc_sample, index);
}

/* Below 64 B, the size hardly changes a time. */
static double oddness_of_first(const GArray *samples)
{
    fc_sample next = sample_at(samples, 1);
    return next.bytes <= 64 ? sample_at(samples, 0).time_s / next.time_s : 1;
}

/* Once the bytes take nearly all the time, the rate cannot rise much more. It falls only inside a
 * node, when the data leaves the caches. */
static double oddness_of_last(const GArray *samples, bool is_inside)
{
    static const double BOUND_BY_RATE = 40;
    fc_sample last = sample_at(samples, samples->len - 1),
              before = sample_at(samples, samples->len - 2);
    if (before.time_s < BOUND_BY_RATE * sample_at(samples, 1).time_s)
        return 1;
    double rise = (double)last.bytes / last.time_s / ((double)before.bytes / before.time_s);
    return is_inside ? MIN(1 / rise, 1) : 1 / rise;
}

/* A time that lies between its neighbours', or nearly so, may be a change of protocol. */
static double oddness_between(const GArray *samples, guint index)
{
    double time_s = sample_at(samples, index).time_s,
           before_s = sample_at(samples, index - 1).time_s,
           after_s = sample_at(samples, index + 1).time_s,
           factor = time_s / sqrt(before_s * after_s);
    static const double NEARLY = 1.5;
    return time_s * NEARLY > MIN(before_s, after_s) && time_s < NEARLY * MAX(before_s, after_s)
               ? 1
               : factor;
}

/* The index of the oddest point, or -1 if none is odd. */
static int find_oddest(const fc_curve *curve, fc_odd_points which)
{
    const GArray *samples = curve->samples;
    enum { FEWEST = 5 };
    double most = ODD;
    int oddest = -1;
    for (guint i = 1; i < samples->len; i++)
        if (sample_at(samples, i).bytes <= sample_at(samples, i - 1).bytes)
            return -1;
    for (guint i = 0; samples->len >= FEWEST && i < samples->len; i++) {
        double oddness = i == 0 ? oddness_of_first(samples)
                         : i + 1 == samples->len
                             ? oddness_of_last(samples, fc_curve_nodes(curve) == 1)
                             : oddness_between(samples, i);
        oddness = which == FC_TOO_FAST ? 1 / oddness : MAX(oddness, 1 / oddness);
        oddest = oddness > most ? (int)i : oddest;
        most = MAX(most, oddness);
    }
    return oddest;
}

static void free_copy(void *curve)
{
    g_array_unref(((fc_curve *)curve)->samples);
    g_free(curve);
}

GPtrArray *fc_curves_without_odd_points(fc_diagnostics *diagnostics, const GPtrArray *curves,
                                        fc_odd_points which)
{
    enum { MOST_ODD = 2 };
    GPtrArray *copies = g_ptr_array_new_with_free_func(free_copy);
    for (guint i = 0; i < curves->len; i++) {
        fc_curve *copy = g_memdup2(curves->pdata[i], sizeof *copy);
        copy->samples = g_array_copy(copy->samples);
        g_ptr_array_add(copies, copy);
        for (int count = 0, odd; count < MOST_ODD && !fc_curve_is_overhead(copy) &&
                                 (odd = find_oddest(copy, which)) >= 0;
             count++) {
            fc_warn(diagnostics, copy->at,
                    "the time at %s is far from what the neighbouring sizes allow, so the fit "
                    "leaves it out; measure it again",
                    fc_format_size(sample_at(copy->samples, odd).bytes).text);
            g_array_remove_index(copy->samples, odd);
        }
    }
    return copies;
}
