/* An MPI program for SMPI: patterns PATTERN BYTES [DISTANCE]
 * It makes the messages of one pattern by itself, and prints nothing. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int rank, ranks, bytes, distance;
    char *out, *in;
} job;

/* Every rank sends to the one that is `distance` further on. */
static void shift_by(const job *own, int distance)
{
    MPI_Sendrecv(own->out, own->bytes, MPI_BYTE, (own->rank + distance) % own->ranks, 0, own->in,
                 own->bytes, MPI_BYTE, (own->rank + own->ranks - distance) % own->ranks, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void shift(const job *own)
{
    shift_by(own, own->distance);
}

static void pairwise(const job *own)
{
    for (int distance = 1; distance < own->ranks; distance++)
        shift_by(own, distance);
}

/* Rank 0 sends to all the others in turn, with blocking sends. */
static void fan_out(const job *own)
{
    for (int peer = 1; own->rank == 0 && peer < own->ranks; peer++)
        MPI_Send(own->out, own->bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
    if (own->rank > 0)
        MPI_Recv(own->in, own->bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Rank 0 posts 64 messages for rank 1 at once. */
static void stream(const job *own)
{
    enum { WINDOW = 64 };
    MPI_Request requests[WINDOW];
    for (int i = 0; i < WINDOW; i++)
        if (own->rank == 0)
            MPI_Isend(own->out, own->bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[i]);
        else
            MPI_Irecv(own->in, own->bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &requests[i]);
    MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
}

/* A shift that the ranks complete by polling, with each of MPI's tests in turn. */
static void polled(const job *own)
{
    int to = (own->rank + 1) % own->ranks, from = (own->rank + own->ranks - 1) % own->ranks;
    MPI_Request requests[2];
    for (int test = 0; test < 3; test++) {
        MPI_Irecv(own->in, own->bytes, MPI_BYTE, from, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(own->out, own->bytes, MPI_BYTE, to, 0, MPI_COMM_WORLD, &requests[1]);
        for (int done = 0, which = 0;
             requests[0] != MPI_REQUEST_NULL || requests[1] != MPI_REQUEST_NULL;)
            if (test == 0)
                MPI_Test(&requests[requests[0] == MPI_REQUEST_NULL], &done, MPI_STATUS_IGNORE);
            else if (test == 1)
                MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
            else
                MPI_Testany(2, requests, &which, &done, MPI_STATUS_IGNORE);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

static void synchronous(const job *own)
{
    if (own->rank == 0)
        MPI_Ssend(own->out, own->bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(own->in, own->bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void allreduce(const job *own)
{
    MPI_Allreduce(own->out, own->in, own->bytes / 4, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(const job *own);
    } patterns[] = {{"shift", shift},        {"pairwise", pairwise}, {"fan-out", fan_out},
                    {"stream", stream},      {"polled", polled},     {"synchronous", synchronous},
                    {"allreduce", allreduce}};
    MPI_Init(&count, &arguments);
    job own = {.bytes = (int)strtol(arguments[2], NULL, 10),
               .distance = count > 3 ? (int)strtol(arguments[3], NULL, 10) : 1};
    MPI_Comm_rank(MPI_COMM_WORLD, &own.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &own.ranks);
    own.out = calloc(own.bytes + 1, 1);
    own.in = calloc(own.bytes + 1, 1);
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        if (strcmp(arguments[1], patterns[i].name) == 0)
            patterns[i].run(&own);
    free(own.out);
    free(own.in);
    return MPI_Finalize();
}
