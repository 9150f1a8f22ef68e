/* The table of collectives and point-to-point patterns. */
#include "models/collective/collective.h"

#include <math.h>

#include "base/names.h"

const fc_collective fc_collectives[FC_COLLECTIVE_COUNT] = {
    [FC_ALLREDUCE] = {"allreduce", "all-reduce", FC_SIZE_VECTOR, FC_EVERYONE, FC_EVERYONE,
                      .bus_passes = 2,
                      .goal =
                          "Every rank has a vector of n bytes, and ends with the sum of them all."},
    [FC_REDUCE] =
        {"reduce", "", FC_SIZE_VECTOR, FC_EVERYONE, FC_THE_ROOT, .rooted = true,
         .goal = "Every rank has a vector of n bytes, and the root ends with the sum of them all."},
    [FC_BCAST] = {"bcast", "broadcast", FC_SIZE_VECTOR, FC_THE_ROOT, FC_EVERYONE, .rooted = true,
                  .goal = "The root has n bytes, and every rank ends with a copy."},
    [FC_ALLGATHER] = {"allgather", "all-gather", FC_SIZE_BLOCK, FC_ITS_OWNER, FC_EVERYONE,
                      .bus_passes = 1,
                      .goal = "Every rank has a block of n bytes, and ends with everyone's."},
    [FC_ALLGATHERV] =
        {"allgatherv", "all-gatherv", FC_SIZE_BLOCK, FC_ITS_OWNER, FC_EVERYONE, .bus_passes = 1,
         .uneven = true,
         .goal = "Every rank has a block, of n bytes on average, and ends with everyone's."},
    [FC_REDUCE_SCATTER] = {"reduce-scatter", "reducescatter reduce-scatter-block", FC_SIZE_BLOCK,
                           FC_EVERYONE, FC_ITS_OWNER, .bus_passes = 1,
                           .goal = "Every rank has P blocks of n bytes, and rank i ends with the "
                                   "sum of everyone's block i."},
    [FC_ALLTOALL] = {"alltoall", "all-to-all", FC_SIZE_BLOCK, FC_ITS_OWNER, FC_ITS_OWNER,
                     .bus_passes = 1, .personal = true,
                     .goal = "Every rank has a block of n bytes for each rank, and ends with those "
                             "that are for it."},
    [FC_ALLTOALLV] = {"alltoallv", "all-to-allv", FC_SIZE_BLOCK, FC_ITS_OWNER, FC_ITS_OWNER,
                      .bus_passes = 1, .uneven = true, .personal = true,
                      .goal = "Every rank has a block for each rank, of n bytes on average, and "
                              "ends with those that are for it."},
    [FC_GATHER] = {"gather", "", FC_SIZE_BLOCK, FC_ITS_OWNER, FC_THE_ROOT, .bus_passes = 1,
                   .rooted = true,
                   .goal = "Every rank has a block of n bytes, and the root ends with them all."},
    [FC_SCATTER] =
        {"scatter", "", FC_SIZE_BLOCK, FC_THE_ROOT, FC_ITS_OWNER, .bus_passes = 1, .rooted = true,
         .goal =
             "The root has a block of n bytes for each rank, and every rank ends with its own."},
    [FC_BARRIER] = {"barrier", "", FC_SIZE_NONE, FC_EVERYONE, FC_EVERYONE, .bus_passes = 0,
                    .goal = "No rank leaves before it has heard that all have arrived."},
    [FC_SCAN] = {"scan", "", FC_SIZE_VECTOR, FC_EVERYONE, FC_EVERYONE, .bus_passes = 0,
                 .goal = "Every rank has a vector of n bytes, and rank i ends with the sum of "
                         "those of ranks 0 to i."},
    [FC_PINGPONG] = {"pingpong", "ping-pong latency", FC_SIZE_VECTOR, .paired = true,
                     .goal = "Two ranks pass n bytes there and back; the time is that of one way."},
    [FC_STREAM] =
        {"stream", "streaming bandwidth bw", FC_SIZE_VECTOR, .paired = true,
         .goal = "A rank sends many messages of n bytes to another; the time is that of one."},
    [FC_SENDRECV] = {"sendrecv", "send-recv", FC_SIZE_VECTOR, .bus_passes = 0,
                     .goal = "Every rank passes n bytes to the next."},
    [FC_INCAST] = {"incast", "", FC_SIZE_BLOCK, .bus_passes = 1, .rooted = true,
                   .goal = "Every rank sends n bytes to the root."},
};

const fc_collective *fc_collective_find(const char *name)
{
    for (int i = 0; i < FC_COLLECTIVE_COUNT; i++)
        if (fc_name_equal(name, fc_collectives[i].name) ||
            fc_name_index(name, fc_collectives[i].aliases) >= 0)
            return &fc_collectives[i];
    return NULL;
}

char *fc_collective_names(void)
{
    return FC_NAMES_OF(fc_collectives);
}

const fc_collective *fc_collective_read(fc_diagnostics *diagnostics, const fc_value *name)
{
    if (!fc_read_scalar(diagnostics, name, NULL))
        return NULL;
    const fc_collective *collective = fc_collective_find(name->text);
    if (!collective) {
        g_autofree char *known = fc_collective_names();
        fc_fail_unknown(diagnostics, name, "collective", known);
    }
    return collective;
}

double fc_collective_bus_factor(const fc_collective *collective, int ranks)
{
    return collective->bus_passes ? collective->bus_passes * (ranks - 1.0) / ranks : 1;
}

double fc_collective_least_bytes(const fc_collective *collective, int ranks, int nodes,
                                 double bytes)
{
    int sides = nodes > 1 ? nodes : ranks;
    double together = (double)ranks / sides, others = ranks - together;
    if (sides == 1 || collective->size == FC_SIZE_NONE)
        return 0;
    /* Half of the pairs of a ping-pong may be on the way back. */
    if (collective->paired)
        return bytes *
               (fc_collective_id_of(collective) == FC_STREAM ? together : ceil(together / 2));
    if (collective->size == FC_SIZE_BLOCK)
        return bytes * others * (collective->personal ? together : 1);
    return bytes;
}
