/* An MPI program for SMPI that starts, prints and ends as its first argument says. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static void print_node(int rank)
{
    char name[MPI_MAX_PROCESSOR_NAME];
    int length = 0, neighbours = 0;
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Get_processor_name(name, &length);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    printf("rank %d is one of %d on %s\n", rank, neighbours, name);
}

static void write_megabyte(int rank)
{
    enum { BYTES = 1000000 };
    char block[BYTES] = "";
    MPI_File file = MPI_FILE_NULL;
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, (MPI_Offset)rank * BYTES, block, BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int count, char **arguments)
{
    int rank = 0, unsent = 0;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *what = arguments[1];
    for (int i = 2; strcmp(what, "echo") == 0 && rank == 0 && i < count; i++)
        printf("[%s]", arguments[i]);
    if (strcmp(what, "node") == 0)
        print_node(rank);
    if (strcmp(what, "write") == 0)
        write_megabyte(rank);
    if (strcmp(what, "abort") == 0 && rank == 1)
        MPI_Abort(MPI_COMM_WORLD, 9);
    if (strcmp(what, "deadlock") == 0 || strcmp(what, "abort") == 0)
        MPI_Recv(&unsent, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return strcmp(what, "fail") == 0 && rank == 1 ? 7 : 0;
}
