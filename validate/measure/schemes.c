/* The three ways of timing a collective. docs/measuring.md compares them. */
#include <stdlib.h>

#include "measure.h"

enum {
    WARM_UP = 3,
    BATCH = 20,       /* windows after one synchronisation, so that drift stays small */
    MOST_FAILURES = 8 /* batches with too many late windows; each doubles the window */
};
static const double MOST_LATE =
    0.25; /* the share of a batch's windows that a rank may be late for */

const char *fc_scheme_method(fc_scheme scheme)
{
    return scheme == FC_IN_WINDOWS ? "window" : scheme == FC_AFTER_BARRIERS ? "barrier" : "loop";
}

static void take_largest(const fc_team *team, double *values, int count)
{
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MAX, team->comm);
}

/* The median of the slowest rank's times, each from leaving a barrier. */
static double time_after_barriers_s(const fc_team *team, const fc_operation *operation, int bytes,
                                    int samples)
{
    double *times_s = fc_allocate(samples, sizeof *times_s);
    for (int i = 0; i < samples; i++) {
        MPI_Barrier(team->comm);
        double start_s = MPI_Wtime();
        operation->call(team, bytes);
        times_s[i] = MPI_Wtime() - start_s;
    }
    take_largest(team, times_s, samples);
    double median_s = fc_median(times_s, samples);
    free(times_s);
    return median_s;
}

/* Each rank times the whole loop. Returns the mean time of a call over the ranks. */
static double time_in_loop_s(const fc_team *team, const fc_operation *operation, int bytes)
{
    MPI_Barrier(team->comm);
    double time_s = MPI_Wtime();
    for (int i = 0; i < team->options->samples; i++)
        operation->call(team, bytes);
    time_s = MPI_Wtime() - time_s;
    MPI_Allreduce(MPI_IN_PLACE, &time_s, 1, MPI_DOUBLE, MPI_SUM, team->comm);
    return time_s / team->ranks / team->options->samples;
}

/* Agrees on when the first window starts, and returns that on this rank's clock. It lies ten
 * broadcasts ahead, so that every rank learns of it in time. */
static double agree_on_start_s(const fc_team *team)
{
    enum { BROADCASTS = 10 };
    double offset_s = fc_clock_offset_s(team, team->options->sync), start_s = 0;
    MPI_Barrier(team->comm);
    double lead_s = MPI_Wtime();
    for (int i = 0; i < BROADCASTS; i++)
        MPI_Bcast(&start_s, 1, MPI_DOUBLE, 0, team->comm);
    lead_s = MPI_Wtime() - lead_s;
    take_largest(team, &lead_s, 1);
    start_s = fc_local_time_s(team) + lead_s;
    MPI_Bcast(&start_s, 1, MPI_DOUBLE, 0, team->comm);
    return start_s + offset_s;
}

/* Runs a batch of windows. Of each that no rank was late for, it keeps the time from the window's
 * start until the last rank finished. Returns how many were kept. */
static int run_windows(const fc_team *team, const fc_operation *operation, int bytes,
                       double window_s, double *kept_s)
{
    double findings[2][BATCH], *times_s = findings[0], *is_late = findings[1],
                               first_s = agree_on_start_s(team);
    for (int i = 0; i < BATCH; i++) {
        double start_s = first_s + i * window_s;
        is_late[i] = fc_local_time_s(team) > start_s;
        while (fc_local_time_s(team) < start_s)
            continue;
        operation->call(team, bytes);
        times_s[i] = fc_local_time_s(team) - start_s;
    }
    take_largest(team, times_s, BATCH);
    take_largest(team, is_late, BATCH);
    int kept = 0;
    for (int i = 0; i < BATCH; i++)
        if (is_late[i] == 0)
            kept_s[kept++] = times_s[i];
    return kept;
}

/* A batch that was often late is dropped whole: only its luckiest calls would be left. */
static double time_in_windows_s(const fc_team *team, const fc_operation *operation, int bytes,
                                double estimate_s)
{
    double *times_s = fc_allocate(team->options->samples + BATCH, sizeof *times_s),
           window_s = 2 * estimate_s + 2e-6;
    int count = 0;
    for (int failures = 0; count < team->options->samples && failures < MOST_FAILURES;) {
        int kept = run_windows(team, operation, bytes, window_s, times_s + count);
        if (kept >= (1 - MOST_LATE) * BATCH) {
            count += kept;
        } else {
            window_s *= 2;
            failures++;
        }
    }
    double median_s = count ? fc_median(times_s, count) : -1;
    free(times_s);
    return median_s;
}

double fc_time_operation_s(const fc_team *team, const fc_operation *operation, int bytes)
{
    double estimate_s = time_after_barriers_s(team, operation, bytes, WARM_UP);
    if (team->options->scheme == FC_IN_WINDOWS)
        return time_in_windows_s(team, operation, bytes, estimate_s);
    if (team->options->scheme == FC_IN_A_LOOP)
        return time_in_loop_s(team, operation, bytes);
    return time_after_barriers_s(team, operation, bytes, team->options->samples);
}
