/* The time that a benchmark reports, from the calls of its loop that were simulated. */
#include "models/workload/benchmark/loop_times.h"

#include <gsl/gsl_statistics_double.h>

typedef struct {
    fc_ticks time;        /* of one call, by the method's statistic */
    fc_ticks uncertainty; /* of that */
    fc_ticks *ranks;      /* each one's own time for a call */
} estimate;

static int timed_calls(const fc_loop *loop)
{
    return loop->setup.calls - loop->setup.untimed_calls;
}

static fc_ticks take_statistic(fc_statistic statistic, const fc_ticks *times, int ranks)
{
    fc_ticks slowest = 0, sum = 0;
    for (int rank = 0; rank < ranks; rank++) {
        slowest = MAX(slowest, times[rank]);
        sum += times[rank];
    }
    return statistic == FC_FIRST_RANK     ? times[0]
           : statistic == FC_SLOWEST_RANK ? slowest
                                          : sum / ranks;
}

/* How long a call took on average, from the exit of one call to that of a later one. */
typedef struct {
    fc_ticks least, mean, most; /* over the ranks */
} pace;

static pace pace_between(const fc_loop *loop, int from, int to)
{
    pace found = {FC_NEVER, 0, 0};
    for (int rank = 0; rank < loop->ranks; rank++) {
        fc_ticks own =
            (fc_loop_exit(loop, rank, to) - fc_loop_exit(loop, rank, from)) / (to - from);
        found = (pace){MIN(found.least, own), found.mean + own, MAX(found.most, own)};
    }
    found.mean /= loop->ranks;
    return found;
}

static fc_ticks spread(pace one)
{
    return one.most - one.least;
}

/* Where messages share links, a tiny difference between the ranks can grow from call to call until
 * the loop goes at quite another pace. */
static bool drifts_apart(fc_ticks earlier_spread, fc_ticks later_spread)
{
    return later_spread > earlier_spread;
}

/* Whether every rank left this call before any left the last. Otherwise the later calls of a longer
 * loop, which may share links with it, were missing. */
static bool had_successors(const fc_loop *loop, int call)
{
    fc_ticks latest = 0, first_done = FC_NEVER;
    for (int rank = 0; rank < loop->ranks; rank++) {
        latest = MAX(latest, fc_loop_exit(loop, rank, call));
        first_done = MIN(first_done, fc_loop_exit(loop, rank, loop->setup.calls - 1));
    }
    return latest <= first_done;
}

/* The pace is measured twice, in the middle third of the calls; of three, in the last two; and of
 * one, from the common start. Its ends are infinite while the loop has not settled. */
static pace settled_pace(const fc_loop *loop)
{
    int calls = loop->setup.calls, from = calls / 3 - 1, half = MAX(calls / 6, 1);
    pace first = pace_between(loop, calls < 3 ? -1 : from, calls < 3 ? calls - 1 : from + half),
         second = calls < 3 ? first : pace_between(loop, from + half, from + 2 * half);
    fc_ticks harmless = loop->setup.harmless_spread * second.mean;
    bool has_settled = calls < 3 ? !drifts_apart(harmless, spread(first))
                                 : !drifts_apart(MAX(spread(first), harmless), spread(second)) &&
                                       had_successors(loop, MIN(from + 2 * half, calls - 2));
    if (!has_settled)
        return (pace){-FC_NEVER, second.mean, FC_NEVER};
    return (pace){MIN(first.least, second.least), (first.mean + second.mean) / 2,
                  MAX(first.most, second.most)};
}

/* The calls that are left out belong in the middle, so the loop starts and ends as simulated.
 * If every rank's exit moves on by between a and b in one call, it does so in every later call too,
 * as long as no rank is made later by another's being earlier. Shared links can do that, hence the
 * margin. */
static estimate estimate_back_to_back(const fc_loop *loop, fc_timing timing)
{
    int ranks = loop->ranks, calls = loop->setup.calls;
    static const double MARGIN = 3;
    double missing = timing.iterations - calls;
    pace rest = missing > 0 ? settled_pace(loop) : (pace){0};
    estimate self = {.uncertainty = MARGIN * MAX(rest.most - rest.mean, rest.mean - rest.least) *
                                    missing / timing.iterations,
                     .ranks = g_new0(fc_ticks, ranks)};
    for (int rank = 0; rank < ranks; rank++)
        self.ranks[rank] =
            (fc_loop_exit(loop, rank, calls - 1) + missing * rest.mean) / timing.iterations;
    self.time = take_statistic(timing.statistic, self.ranks, ranks);
    return self;
}

/* The calls that are left out repeat the last if the ranks left that one in the same order and as
 * far apart as they left the one before. Any difference may build up over all those calls. */
static fc_ticks bound_by_repetition(const fc_loop *loop, double missing)
{
    int last = loop->setup.calls - 1;
    fc_ticks shift = spread(pace_between(loop, last - 1, last)),
             earlier_shift = last > 1 ? spread(pace_between(loop, last - 2, last - 1)) : 0;
    return drifts_apart(earlier_shift, shift) ? FC_NEVER : shift * missing;
}

/* From the last rank's entry into the last barrier to the last exit from it. */
static fc_ticks barrier_duration(const fc_loop *loop)
{
    int last = loop->setup.calls - 1;
    fc_ticks entered = 0, left = 0;
    for (int rank = 0; rank < loop->ranks; rank++) {
        entered = MAX(entered, fc_loop_exit(loop, rank, last - 1));
        left = MAX(left, fc_loop_exit(loop, rank, last) - fc_loop_time_in(loop, rank, last));
    }
    return left - entered;
}

/* A call that is long beside its barrier need not repeat exactly. However the ranks come to a
 * barrier, they leave it no further apart than it lasts. With more calls, their scatter and their
 * trend say how the rest will go. `times` has the statistic of each call, the untimed one first. */
static fc_ticks bound_by_scatter(const fc_loop *loop, const fc_ticks *times, double missing)
{
    enum { LEAST_FOR_TREND = 8, LEAST_BARRIERS_PER_CALL = 10, DEVIATIONS = 4 };
    int count = loop->setup.calls, timed = count - 1, half = timed / 2;
    fc_ticks barrier = barrier_duration(loop), least = 0, most = 0;
    gsl_stats_minmax(&least, &most, times, 1, count);
    fc_ticks bound = barrier + DEVIATIONS * (most - least);
    if (timed < LEAST_FOR_TREND || least < LEAST_BARRIERS_PER_CALL * barrier)
        return bound;
    fc_ticks trend =
        (gsl_stats_mean(times + count - half, 1, half) - gsl_stats_mean(times + 1, 1, half)) / half;
    return MIN(bound, DEVIATIONS * gsl_stats_sd(times + 1, 1, timed) + fabs(trend) * missing / 2);
}

/* Where differences cannot build up, a few calls are a random sample of them all. Otherwise those
 * that are left out repeat the last. */
static estimate estimate_after_barriers(const fc_loop *loop, fc_timing timing)
{
    enum { LEAST_SAMPLE = 3, STANDARD_ERRORS = 4 };
    int ranks = loop->ranks, last = loop->setup.calls - 1;
    double missing = timing.iterations - timed_calls(loop);
    estimate self = {.ranks = g_new0(fc_ticks, ranks)};
    g_autofree fc_ticks *own = g_new0(fc_ticks, ranks);
    g_autofree fc_ticks *times = g_new0(fc_ticks, last + 1);
    bool is_sample = loop->setup.harmless_spread > 0 && timed_calls(loop) >= LEAST_SAMPLE;
    for (int call = 0; call <= last; call++) {
        bool is_timed = call >= loop->setup.untimed_calls;
        double weight = is_sample ? (double)is_timed / timed_calls(loop)
                                  : (is_timed + (call == last ? missing : 0)) / timing.iterations;
        for (int rank = 0; rank < ranks; rank++) {
            own[rank] = fc_loop_time_in(loop, rank, call);
            self.ranks[rank] += weight * own[rank];
        }
        times[call] = take_statistic(timing.statistic, own, ranks);
        self.time += weight * times[call];
    }
    if (missing > 0 && is_sample)
        self.uncertainty = STANDARD_ERRORS * gsl_stats_sd(times + 1, 1, last) / sqrt(last);
    else if (missing > 0)
        self.uncertainty =
            MIN(bound_by_repetition(loop, missing), bound_by_scatter(loop, times, missing));
    return self;
}

static estimate estimate_of(const fc_loop *loop)
{
    return (loop->barrier ? estimate_after_barriers : estimate_back_to_back)(loop,
                                                                             loop->setup.timing);
}

/* Turns a count over the whole loop into that of one call, without its barrier. */
static void count_one_call(const fc_loop *loop, json_t *result, const char *key, double of_barrier)
{
    double of_calls = fc_json_get_number(result, key) - of_barrier * timed_calls(loop);
    json_object_set_new(result, key, fc_json_count(round(of_calls / loop->setup.calls)));
}

static void report(const fc_source *source, json_t *result)
{
    const fc_loop *loop = (const fc_loop *)source;
    estimate found = estimate_of(loop);
    json_t *rank_times = json_object_get(result, "rank_time_s");
    for (int rank = 0; rank_times && rank < loop->ranks; rank++)
        json_array_set_new(rank_times, rank, json_real(fc_to_seconds(found.ranks[rank])));
    fc_ticks mean = take_statistic(FC_MEAN_OF_RANKS, found.ranks, loop->ranks);
    json_object_update_new(result, json_pack("{sfsf}", "time_s", fc_to_seconds(found.time),
                                             "mean_rank_time_s", fc_to_seconds(mean)));
    fc_tally barrier = loop->barrier ? fc_prepared_tally(loop->barrier) : (fc_tally){0};
    count_one_call(loop, result, "messages", barrier.messages);
    count_one_call(loop, result, "network_bytes", barrier.network_bytes);
    count_one_call(loop, result, "skipped_messages", 0);
    g_free(found.ranks);
}

static double audit(fc_source *source)
{
    estimate found = estimate_of((const fc_loop *)source);
    g_free(found.ranks);
    return found.uncertainty > 0 ? found.uncertainty / found.time : 0;
}

void fc_loop_add_report(fc_loop *loop, bool is_audited)
{
    bool is_cut_short = timed_calls(loop) < loop->setup.timing.iterations;
    loop->source.report = report;
    loop->source.audit = is_audited && is_cut_short ? audit : NULL;
}
