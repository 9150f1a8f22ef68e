/* Measures a link between two ranks: the ping-pong, and the tests that split its time into LogGP's
 * parameters. */
#include <stdlib.h>

#include "measure.h"

enum {
    WARM_UP = 3,
    WINDOW = 64,
    LONG_BYTES = 64 << 10,      /* from here on, fewer and shorter runs are enough */
    MOST_OVERHEAD_BYTES = 2048, /* eager in every library */
};

/* Takes one sample on both ranks. Only the first rank's result counts. */
typedef double sampler(const fc_team *team, int bytes);

static void put(const fc_team *team, int bytes)
{
    MPI_Send(team->sent, bytes, MPI_BYTE, 1 - team->rank, 0, team->comm);
}

static void get(const fc_team *team, int bytes)
{
    MPI_Recv(team->received, bytes, MPI_BYTE, 1 - team->rank, 0, team->comm, MPI_STATUS_IGNORE);
}

/* Several trips in a row hide the cost of reading the clock. */
static double sample_pingpong(const fc_team *team, int bytes)
{
    int trips = bytes < LONG_BYTES ? 10 : 1;
    double start_s = MPI_Wtime();
    for (int i = 0; i < 2 * trips; i++)
        ((i + team->rank) % 2 ? get : put)(team, bytes);
    return (MPI_Wtime() - start_s) / (2 * trips);
}

/* Every message lands in one buffer, as in osu_bw; its content is never read. */
static double stream(const fc_team *team, int bytes, bool both_ways)
{
    MPI_Request requests[2 * WINDOW];
    int count = 0;
    double start_s = MPI_Wtime();
    for (int i = 0; i < WINDOW && (both_ways || team->rank == 1); i++)
        MPI_Irecv(team->received, bytes, MPI_BYTE, 1 - team->rank, 0, team->comm,
                  &requests[count++]);
    for (int i = 0; i < WINDOW && (both_ways || team->rank == 0); i++)
        MPI_Isend(team->sent, bytes, MPI_BYTE, 1 - team->rank, 0, team->comm, &requests[count++]);
    // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it ignores the count
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    if (!both_ways)
        (team->rank ? put : get)(team, 0);
    return (MPI_Wtime() - start_s) / WINDOW;
}

static double sample_one_way(const fc_team *team, int bytes)
{
    return stream(team, bytes, false);
}

static double sample_two_way(const fc_team *team, int bytes)
{
    return stream(team, bytes, true);
}

/* The time of a call, less that of reading the clock. */
static double time_call_s(void (*call)(const fc_team *team, int bytes), const fc_team *team,
                          int bytes)
{
    double before_s = MPI_Wtime(), start_s = MPI_Wtime();
    call(team, bytes);
    return MPI_Wtime() - start_s - (start_s - before_s);
}

static double sample_send_overhead(const fc_team *team, int bytes)
{
    double time_s = time_call_s(team->rank ? get : put, team, bytes);
    (team->rank ? put : get)(team, 0);
    return time_s;
}

/* The receive is called after twice a round trip, when the message has long been there. */
static double sample_receive_overhead(const fc_team *team, int bytes)
{
    double wait_s = 4 * sample_pingpong(team, bytes);
    (team->rank ? get : put)(team, 0);
    for (double until_s = MPI_Wtime() + wait_s; team->rank == 0 && MPI_Wtime() < until_s;)
        continue;
    return time_call_s(team->rank ? put : get, team, bytes);
}

static void measure(const fc_team *team, fc_row_metadata metadata, sampler *take, int bytes)
{
    int samples = metadata.window && bytes >= LONG_BYTES ? team->options->samples / 8 + 1
                                                         : team->options->samples;
    double *times_s = fc_allocate(WARM_UP + samples, sizeof *times_s);
    MPI_Barrier(team->comm);
    for (int i = 0; i < WARM_UP + samples; i++)
        times_s[i] = take(team, bytes);
    double median_s = fc_median(times_s + WARM_UP, samples);
    if (median_s > 0)
        fc_table_add(team, metadata, bytes, median_s);
    free(times_s);
}

void fc_measure_link(const fc_team *team, bool pingpong, bool loggp)
{
    static const struct {
        fc_row_metadata metadata;
        sampler *take;
    } parts[] = {
        {{.collective = "pingpong"}, sample_pingpong},
        {{.collective = "stream", .algorithm = "one-way", .window = WINDOW}, sample_one_way},
        {{.collective = "stream", .algorithm = "two-way", .window = WINDOW}, sample_two_way},
        {{.collective = "send-overhead"}, sample_send_overhead},
        {{.collective = "receive-overhead"}, sample_receive_overhead}};
    for (size_t i = pingpong ? 0 : 1; i < (loggp ? sizeof parts / sizeof *parts : 1); i++) {
        fc_row_metadata metadata = parts[i].metadata;
        size_t most =
            i == 0 || metadata.algorithm ? team->options->most_bytes : MOST_OVERHEAD_BYTES;
        for (size_t bytes = team->options->least_bytes;
             bytes <= most && bytes <= team->options->most_bytes; bytes *= 2) {
            measure(team, metadata, parts[i].take, (int)bytes);
        }
    }
}
