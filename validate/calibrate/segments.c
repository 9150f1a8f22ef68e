/* Finds the size ranges in which a time is a straight line of the size.
 *
 * Dynamic programming picks the division with the least loss. By the Bayesian information
 * criterion, each line adds log(n) for each of its parameters. It has two, and its starting size
 * counts as two more, since it is picked from among all the sizes. A point's loss is capped below a
 * line's price. */
#include "validate/calibrate/segments.h"

#include <gsl/gsl_fit.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum { MOST_POINTS = 160, REWEIGHTINGS = 4 };
static const double LEAST_NOISE = 0.02; /* a smaller kink is not worth a range */
static const double OUTLIER = 3.5;      /* deviations */
static const double OUTLIER_SHARE =
    0.8; /* of a line's price, so that one point never buys a line */

typedef struct {
    double bytes[MOST_POINTS], time_s[MOST_POINTS];
    int count;
    double noise;
} series;

static int compare_sizes(const void *left, const void *right)
{
    uint64_t a = ((const fc_sample *)left)->bytes, b = ((const fc_sample *)right)->bytes;
    return (a > b) - (a < b);
}

/* Takes the median time of each size. If there are too many sizes, equally many are kept for each
 * doubling. */
static void gather(const GArray *samples, series *out)
{
    g_autoptr(GArray) sorted = g_array_copy((GArray *)samples);
    g_array_sort(sorted, compare_sizes);
    const fc_sample *all = (const fc_sample *)(void *)sorted->data;
    double spacing = sorted->len <= MOST_POINTS
                         ? 1
                         : pow((double)all[sorted->len - 1].bytes + 1, 1.0 / (MOST_POINTS - 2));
    g_autofree double *times_s = g_new(double, sorted->len);
    for (guint first = 0, end = 0; first < sorted->len && out->count < MOST_POINTS; first = end) {
        for (; end < sorted->len && all[end].bytes == all[first].bytes; end++)
            times_s[end - first] = all[end].time_s;
        if (out->count && (double)all[first].bytes < spacing * out->bytes[out->count - 1])
            continue;
        out->bytes[out->count] = (double)all[first].bytes;
        out->time_s[out->count++] = gsl_stats_median(times_s, 1, end - first);
    }
}

/* Estimates the noise from how far each point lies off the line through its neighbours. Where sizes
 * double, that offset has 1.25 times the noise's deviation. Its median is 0.6745 of its deviation.
 */
static double estimate_noise(const series *all)
{
    double offsets[MOST_POINTS];
    for (int i = 1; i + 1 < all->count; i++) {
        double share =
            (all->bytes[i] - all->bytes[i - 1]) / (all->bytes[i + 1] - all->bytes[i - 1]);
        offsets[i - 1] = fabs(
            log(((1 - share) * all->time_s[i - 1] + share * all->time_s[i + 1]) / all->time_s[i]));
    }
    return all->count < 3
               ? LEAST_NOISE
               : MAX(gsl_stats_median(offsets, 1, all->count - 2) / (1.25 * 0.6745), LEAST_NOISE);
}

/* Neither term of a line may be negative. */
static void fit_line(const double *bytes, const double *weights, const double *time_s, int count,
                     fc_segment *line)
{
    double unused[4];
    if (count > 1)
        gsl_fit_wlinear(bytes, 1, weights, 1, time_s, 1, count, &line->fixed_s, &line->s_per_byte,
                        unused, unused + 1, unused + 2, unused + 3);
    if (count == 1 || line->s_per_byte < 0) {
        line->fixed_s = gsl_stats_wmean(weights, 1, time_s, 1, count);
        line->s_per_byte = 0;
    } else if (line->fixed_s < 0) {
        line->fixed_s = 0;
        gsl_fit_wmul(bytes, 1, weights, 1, time_s, 1, count, &line->s_per_byte, unused, unused + 1);
    }
}

static double price_of_line(const series *all)
{
    return 4 * log(all->count);
}

static double fit_segment(const series *all, int first, int end, fc_segment *line)
{
    double weights[MOST_POINTS], errors[MOST_POINTS] = {0}, loss = 0;
    const double *bytes = all->bytes + first, *time_s = all->time_s + first;
    *line = (fc_segment){(uint64_t)bytes[0], (uint64_t)all->bytes[end - 1], 0, 0};
    for (int pass = 0; pass < REWEIGHTINGS; pass++) {
        for (int i = 0; i < end - first; i++)
            weights[i] = 1 / (pow(time_s[i], 2) * (1 + pow(errors[i] / OUTLIER, 4)));
        fit_line(bytes, weights, time_s, end - first, line);
        loss = 0;
        for (int i = 0; i < end - first; i++) {
            errors[i] =
                ((line->fixed_s + line->s_per_byte * bytes[i]) / time_s[i] - 1) / all->noise;
            loss += MIN(pow(errors[i], 2), OUTLIER_SHARE * price_of_line(all));
        }
    }
    return loss;
}

GArray *fc_segments_find(const GArray *samples)
{
    series all = {0};
    gather(samples, &all);
    all.noise = estimate_noise(&all);
    double least_loss[MOST_POINTS + 1] = {0};
    int first_of[MOST_POINTS + 1] = {0};
    fc_segment line;
    for (int end = 1; end <= all.count; end++) {
        least_loss[end] = INFINITY;
        for (int first = 0; first + 2 <= end; first++) {
            double loss =
                least_loss[first] + fit_segment(&all, first, end, &line) + price_of_line(&all);
            if (loss < least_loss[end]) {
                least_loss[end] = loss;
                first_of[end] = first;
            }
        }
    }
    GArray *segments = g_array_new(FALSE, FALSE, sizeof(fc_segment));
    for (int end = all.count; end > 0; end = first_of[end]) {
        fit_segment(&all, first_of[end], end, &line);
        g_array_prepend_val(segments, line);
    }
    return segments;
}

GArray *fc_segments_medians(const GArray *samples)
{
    series all = {0};
    gather(samples, &all);
    GArray *medians = g_array_new(FALSE, FALSE, sizeof(fc_sample));
    for (int i = 0; i < all.count; i++)
        g_array_append_vals(medians, &(fc_sample){(uint64_t)all.bytes[i], all.time_s[i]}, 1);
    return medians;
}
