/* The collectives that can be measured. Sizes are as MPI counts them, and the root is rank 0. */
#include "measure.h"

enum { FLOAT_BYTES = sizeof(float) };

static void allreduce(const fc_team *team, int bytes)
{
    MPI_Allreduce(team->sent, team->received, bytes / FLOAT_BYTES, MPI_FLOAT, MPI_SUM, team->comm);
}

static void reduce(const fc_team *team, int bytes)
{
    MPI_Reduce(team->sent, team->received, bytes / FLOAT_BYTES, MPI_FLOAT, MPI_SUM, 0, team->comm);
}

static void reduce_scatter(const fc_team *team, int bytes)
{
    MPI_Reduce_scatter_block(team->sent, team->received, bytes / FLOAT_BYTES, MPI_FLOAT, MPI_SUM,
                             team->comm);
}

static void bcast(const fc_team *team, int bytes)
{
    MPI_Bcast(team->sent, bytes / FLOAT_BYTES, MPI_FLOAT, 0, team->comm);
}

static void allgather(const fc_team *team, int bytes)
{
    MPI_Allgather(team->sent, bytes, MPI_BYTE, team->received, bytes, MPI_BYTE, team->comm);
}

static void alltoall(const fc_team *team, int bytes)
{
    MPI_Alltoall(team->sent, bytes, MPI_BYTE, team->received, bytes, MPI_BYTE, team->comm);
}

static void gather(const fc_team *team, int bytes)
{
    MPI_Gather(team->sent, bytes, MPI_BYTE, team->received, bytes, MPI_BYTE, 0, team->comm);
}

static void scatter(const fc_team *team, int bytes)
{
    MPI_Scatter(team->sent, bytes, MPI_BYTE, team->received, bytes, MPI_BYTE, 0, team->comm);
}

static void barrier(const fc_team *team, int bytes)
{
    (void)bytes;
    MPI_Barrier(team->comm);
}

const fc_operation fc_operations[] = {
    {"allreduce", false, true, allreduce}, {"bcast", false, true, bcast},
    {"allgather", true, true, allgather},  {"alltoall", true, true, alltoall},
    {"reduce", false, true, reduce},       {"reduce-scatter", true, true, reduce_scatter},
    {"gather", true, true, gather},        {"scatter", true, true, scatter},
    {"barrier", false, false, barrier},    {0},
};
