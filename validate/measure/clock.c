/* Synchronises the ranks' clocks, as in Hoefler, Schneider and Lumsdaine, "Accurately measuring
 * collective operations at massive scale" (2008). Only offsets are found, and not drift. */
#include <math.h>
#include <stdlib.h>

#include "measure.h"

/* Exchanges end when this many in a row have not shortened the round trip. */
enum { PATIENCE = 100 };
enum { ASK, ANSWER, OFFSETS };

double fc_local_time_s(const fc_team *team)
{
    return MPI_Wtime() + team->rank * team->options->skew_s;
}

/* How far the server's clock is ahead, judged by the exchange with the shortest round trip. */
static double ask(const fc_team *team, int server)
{
    double shortest_s = INFINITY, offset_s = 0;
    for (int failures = 0;; failures++) {
        int goes_on = failures < PATIENCE;
        double sent_s = fc_local_time_s(team), told_s = 0;
        /* Both ways carry a double, so that they take equally long. */
        MPI_Send(&(double){goes_on}, 1, MPI_DOUBLE, server, ASK, team->comm);
        if (!goes_on)
            return offset_s;
        MPI_Recv(&told_s, 1, MPI_DOUBLE, server, ANSWER, team->comm, MPI_STATUS_IGNORE);
        double trip_s = fc_local_time_s(team) - sent_s;
        /* Less than a nanosecond is rounding. */
        if (trip_s < shortest_s - 1e-9) {
            shortest_s = trip_s;
            offset_s = told_s - (sent_s + trip_s / 2);
            failures = -1;
        }
    }
}

static void serve(const fc_team *team, int client)
{
    for (;;) {
        double goes_on = 0;
        MPI_Recv(&goes_on, 1, MPI_DOUBLE, client, ASK, team->comm, MPI_STATUS_IGNORE);
        if (goes_on == 0)
            return;
        MPI_Send(&(double){fc_local_time_s(team)}, 1, MPI_DOUBLE, client, ANSWER, team->comm);
    }
}

/* In round d, each multiple of 2d asks the rank d after it, and takes over the offsets of the ranks
 * that this one has collected. `ahead_s[i]` is how far rank + i is ahead of this rank. Any count of
 * ranks takes ceil(log2 P) rounds. */
static void collect_over_tree(const fc_team *team, double *ahead_s)
{
    int rank = team->rank, distance = 1;
    for (; distance < team->ranks && rank % (2 * distance) == 0; distance *= 2) {
        int server = rank + distance,
            count = team->ranks - server < distance ? team->ranks - server : distance;
        if (count <= 0)
            continue;
        double offset_s = ask(team, server);
        MPI_Recv(ahead_s + distance, count, MPI_DOUBLE, server, OFFSETS, team->comm,
                 MPI_STATUS_IGNORE);
        for (int i = 0; i < count; i++)
            ahead_s[distance + i] += offset_s;
    }
    if (rank == 0)
        return;
    serve(team, rank - distance);
    MPI_Send(ahead_s, team->ranks - rank < distance ? team->ranks - rank : distance, MPI_DOUBLE,
             rank - distance, OFFSETS, team->comm);
}

/* As SKaMPI does: the first rank asks each of the others in turn, after a barrier. */
static void collect_in_turn(const fc_team *team, double *ahead_s)
{
    for (int server = 1; server < team->ranks; server++) {
        MPI_Barrier(team->comm);
        if (team->rank == 0)
            ahead_s[server] = ask(team, server);
        else if (team->rank == server)
            serve(team, 0);
    }
}

double fc_clock_offset_s(const fc_team *team, fc_sync sync)
{
    double *ahead_s = fc_allocate(team->ranks, sizeof *ahead_s), own_s = 0;
    (sync == FC_SYNC_TREE ? collect_over_tree : collect_in_turn)(team, ahead_s);
    MPI_Scatter(ahead_s, 1, MPI_DOUBLE, &own_s, 1, MPI_DOUBLE, 0, team->comm);
    free(ahead_s);
    return own_s;
}
