/* A program with the calls that traces hold. Usage: application ring|all|modes|window [ROUNDS] */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LARGE = 100000, MOST_RANKS = 4 };
static double out[MOST_RANKS * LARGE], in[MOST_RANKS * LARGE];

static void ring(int next, int previous, int count)
{
    MPI_Request requests[2];
    MPI_Irecv(in, count, MPI_DOUBLE, previous, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, count, MPI_DOUBLE, next, 1, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* Each rank sends 4 messages, of 80, 16, 24 and 24 bytes. */
static void others(int rank, int next, int previous)
{
    static const int counts[MOST_RANKS] = {1, 2, 3, 4}, starts[MOST_RANKS] = {0, 1, 3, 6};
    MPI_Comm half;
    MPI_Request requests[2];
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    MPI_Sendrecv(out, 10, MPI_DOUBLE, rank / 2, 2, in, 99, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG,
                 half, MPI_STATUS_IGNORE);
    MPI_Send(out, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    ring(next, previous, 2);
    MPI_Recv_init(in, 3, MPI_DOUBLE, previous, 3, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(out, 3, MPI_DOUBLE, next, 3, MPI_COMM_WORLD, &requests[1]);
    for (int round = 0, which = 0; round < 2; round++) {
        MPI_Startall(2, requests);
        for (int i = 0; i < 3; i++)
            MPI_Waitany(2, requests, &which, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    MPI_Iallreduce(out, in, LARGE, MPI_DOUBLE, MPI_SUM, half, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Gatherv(out, rank + 1, MPI_DOUBLE, in, counts, starts, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Comm_free(&half);
}

/* Two pairs each work for 50 ms in turn, held apart by a synchronous send or by a probe. */
static void modes(int rank, int next, int previous)
{
    static char buffer[sizeof out];
    MPI_Buffer_attach(buffer, sizeof buffer);
    MPI_Bsend(out, LARGE, MPI_DOUBLE, next, 0, MPI_COMM_WORLD);
    MPI_Recv(in, LARGE, MPI_DOUBLE, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 0)
        MPI_Ssend(out, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    if (rank == 3)
        MPI_Probe(2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    if (rank == 2)
        MPI_Send(out, 1, MPI_DOUBLE, 3, 0, MPI_COMM_WORLD);
    if (rank % 2)
        MPI_Recv(in, 1, MPI_DOUBLE, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank = 0, ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
    if (!strcmp(argv[1], "all")) {
        others(rank, next, previous);
    } else if (!strcmp(argv[1], "modes")) {
        modes(rank, next, previous);
    } else if (!strcmp(argv[1], "window")) {
        MPI_Win window;
        MPI_Win_create(in, sizeof in, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
        MPI_Win_free(&window);
    } else if (argc > 2) {
        for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
            ring(next, previous, 1);
    } else {
        for (int count = 10; count <= LARGE; count *= 10) {
            ring(next, previous, count);
            MPI_Allreduce(out, in, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
            MPI_Alltoall(out, count, MPI_DOUBLE, in, count, MPI_DOUBLE, MPI_COMM_WORLD);
        }
    }
    return MPI_Finalize();
}
