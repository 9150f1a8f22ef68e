/* The table of collectives and point-to-point patterns. */
#include "models/collective/collective.h"

#include "base/names.h"

const fc_collective fc_collectives[FC_COLLECTIVE_COUNT] = {
    [FC_ALLREDUCE] = {"allreduce", "all-reduce", FC_SIZE_VECTOR, FC_EVERYONE, FC_EVERYONE,
                      .bus_passes = 2},
    [FC_REDUCE] = {"reduce", "", FC_SIZE_VECTOR, FC_EVERYONE, FC_THE_ROOT, .rooted = true},
    [FC_BCAST] = {"bcast", "broadcast", FC_SIZE_VECTOR, FC_THE_ROOT, FC_EVERYONE, .rooted = true},
    [FC_ALLGATHER] = {"allgather", "all-gather", FC_SIZE_BLOCK, FC_ITS_OWNER, FC_EVERYONE,
                      .bus_passes = 1},
    [FC_ALLGATHERV] = {"allgatherv", "all-gatherv", FC_SIZE_BLOCK, FC_ITS_OWNER, FC_EVERYONE,
                       .bus_passes = 1, .uneven = true},
    [FC_REDUCE_SCATTER] = {"reduce-scatter", "reducescatter reduce-scatter-block", FC_SIZE_BLOCK,
                           FC_EVERYONE, FC_ITS_OWNER, .bus_passes = 1},
    [FC_ALLTOALL] = {"alltoall", "all-to-all", FC_SIZE_BLOCK, FC_ITS_OWNER, FC_ITS_OWNER,
                     .bus_passes = 1, .personal = true},
    [FC_ALLTOALLV] = {"alltoallv", "all-to-allv", FC_SIZE_BLOCK, FC_ITS_OWNER, FC_ITS_OWNER,
                      .bus_passes = 1, .uneven = true, .personal = true},
    [FC_GATHER] = {"gather", "", FC_SIZE_BLOCK, FC_ITS_OWNER, FC_THE_ROOT, .bus_passes = 1,
                   .rooted = true},
    [FC_SCATTER] = {"scatter", "", FC_SIZE_BLOCK, FC_THE_ROOT, FC_ITS_OWNER, .bus_passes = 1,
                    .rooted = true},
    [FC_BARRIER] = {"barrier", "", FC_SIZE_NONE, FC_EVERYONE, FC_EVERYONE, .bus_passes = 0},
    [FC_SCAN] = {"scan", "", FC_SIZE_VECTOR, FC_EVERYONE, FC_EVERYONE, .bus_passes = 0},
    [FC_PINGPONG] = {"pingpong", "ping-pong latency", FC_SIZE_VECTOR, .paired = true},
    [FC_STREAM] = {"stream", "streaming bandwidth bw", FC_SIZE_VECTOR, .paired = true},
    [FC_SENDRECV] = {"sendrecv", "send-recv", FC_SIZE_VECTOR, .bus_passes = 0},
    [FC_INCAST] = {"incast", "", FC_SIZE_BLOCK, .bus_passes = 1, .rooted = true},
};

const fc_collective *fc_collective_find(const char *name)
{
    for (int i = 0; i < FC_COLLECTIVE_COUNT; i++)
        if (fc_name_equal(name, fc_collectives[i].name) ||
            fc_name_index(name, fc_collectives[i].aliases) >= 0)
            return &fc_collectives[i];
    return NULL;
}

const fc_collective *fc_collective_read(fc_reader *reader, const fc_value *name)
{
    if (!fc_read_scalar(reader, name, NULL))
        return NULL;
    const fc_collective *collective = fc_collective_find(name->text);
    if (!collective) {
        g_autofree char *known = FC_NAMES_OF(fc_collectives);
        fc_reader_unknown(reader, name, "collective", known);
    }
    return collective;
}

double fc_collective_bus_factor(const fc_collective *collective, int ranks)
{
    return collective->bus_passes ? collective->bus_passes * (ranks - 1.0) / ranks : 1;
}
