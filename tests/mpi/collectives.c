/* Makes one collective call on floats, or none, so that Open MPI's monitoring can count what it
 * sends. Arguments: the collective, and the count of elements. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static void call(const char *name, int count, float *in, float *out, int *counts)
{
    MPI_Comm all = MPI_COMM_WORLD;
    if (!strcmp(name, "allreduce"))
        MPI_Allreduce(in, out, count, MPI_FLOAT, MPI_SUM, all);
    else if (!strcmp(name, "reduce"))
        MPI_Reduce(in, out, count, MPI_FLOAT, MPI_SUM, 0, all);
    else if (!strcmp(name, "bcast"))
        MPI_Bcast(in, count, MPI_FLOAT, 0, all);
    else if (!strcmp(name, "allgather"))
        MPI_Allgather(in, count, MPI_FLOAT, out, count, MPI_FLOAT, all);
    else if (!strcmp(name, "alltoall"))
        MPI_Alltoall(in, count, MPI_FLOAT, out, count, MPI_FLOAT, all);
    else if (!strcmp(name, "gather"))
        MPI_Gather(in, count, MPI_FLOAT, out, count, MPI_FLOAT, 0, all);
    else if (!strcmp(name, "scatter"))
        MPI_Scatter(in, count, MPI_FLOAT, out, count, MPI_FLOAT, 0, all);
    else if (!strcmp(name, "reduce-scatter"))
        MPI_Reduce_scatter(in, out, counts, MPI_FLOAT, MPI_SUM, all);
}

int main(int argument_count, char **arguments)
{
    MPI_Init(&argument_count, &arguments);
    int ranks = 1, count = (int)strtol(arguments[2], NULL, 10);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    float *in = calloc((size_t)count * ranks, sizeof(float)),
          *out = calloc((size_t)count * ranks, sizeof(float));
    int *counts = calloc(ranks, sizeof(int));
    for (int rank = 0; rank < ranks; rank++)
        counts[rank] = count;
    call(arguments[1], count, in, out, counts);
    free(in);
    free(out);
    free(counts);
    return MPI_Finalize();
}
