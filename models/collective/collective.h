/* The collectives and point-to-point patterns, and what their sizes mean. */
#pragma once

#include "base/reader.h"

typedef enum {
    FC_ALLREDUCE,
    FC_BCAST,
    FC_ALLGATHER,
    FC_ALLTOALL,
    FC_GATHER,
    FC_BARRIER,
    FC_PINGPONG,
    FC_COLLECTIVE_COUNT
} fc_collective_id;

typedef enum {
    FC_SIZE_NONE,
    FC_SIZE_VECTOR, /* `size` is all the data of one rank */
    FC_SIZE_BLOCK,  /* `size` is one of the P blocks */
} fc_size_meaning;

typedef struct {
    const char *name;
    const char *aliases;
    fc_size_meaning size;
    /* Bus bandwidth is algorithm bandwidth times passes * (P - 1) / P, as in nccl-tests;
     * with 0 passes the two are equal. */
    int bus_passes;
    bool rooted;
    bool paired; /* rank r of the first half talks only to r + P/2 */
    int legs;    /* the reported time is that of the run over this; 0 counts as 1 */
} fc_collective;

extern const fc_collective fc_collectives[FC_COLLECTIVE_COUNT];

/* NULL when there is none of that name. */
const fc_collective *fc_collective_find(const char *name);

/* The same with an error. */
const fc_collective *fc_collective_read(fc_reader *reader, const fc_value *name);

static inline fc_collective_id fc_collective_id_of(const fc_collective *collective)
{
    return (fc_collective_id)(collective - fc_collectives);
}

double fc_collective_bus_factor(const fc_collective *collective, int ranks);
