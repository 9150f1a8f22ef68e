/* An MPI program for smpirun: each rank of the first half sends a message of the given bytes to its
 * partner in the second, which answers. Prints half the longest time, in seconds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    int rank = 0, ranks = 0;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int bytes = (int)strtol(arguments[1], NULL, 10), partner = (rank + ranks / 2) % ranks;
    char *buffer = calloc(bytes, 1);
    double start_s = MPI_Wtime(), longest_s = 0;
    for (int leg = 0; leg < 2; leg++)
        if ((rank < partner) == (leg == 0))
            MPI_Send(buffer, bytes, MPI_BYTE, partner, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(buffer, bytes, MPI_BYTE, partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    double own_s = MPI_Wtime() - start_s;
    MPI_Reduce(&own_s, &longest_s, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.9g\n", longest_s / 2);
    free(buffer);
    return MPI_Finalize();
}
