/* The collectives and point-to-point patterns, and what their sizes mean. */
#pragma once

#include "base/diagnostics.h"

typedef enum {
    FC_ALLREDUCE,
    FC_REDUCE,
    FC_BCAST,
    FC_ALLGATHER,
    FC_ALLGATHERV,
    FC_REDUCE_SCATTER,
    FC_ALLTOALL,
    FC_ALLTOALLV,
    FC_GATHER,
    FC_SCATTER,
    FC_BARRIER,
    FC_SCAN,
    FC_PINGPONG,
    FC_STREAM,
    FC_SENDRECV,
    FC_INCAST,
    FC_COLLECTIVE_COUNT
} fc_collective_id;

typedef enum {
    FC_SIZE_NONE,
    FC_SIZE_VECTOR, /* `size` is all the data of one rank */
    FC_SIZE_BLOCK,  /* `size` is one of the P blocks */
} fc_size_meaning;

/* Who holds a part of the array, before a collective or after it. */
typedef enum {
    FC_NOBODY, /* for a point-to-point pattern, which promises nothing about data */
    FC_EVERYONE,
    FC_THE_ROOT,
    FC_ITS_OWNER, /* of a block; in an all-to-all, the sender before and the receiver after */
} fc_holder;

typedef struct {
    const char *name;
    const char *aliases;
    fc_size_meaning size;
    fc_holder before, after; /* if that is FC_EVERYONE before, the collective reduces */
    /* Bus bandwidth is algorithm bandwidth times passes * (P - 1) / P, as in nccl-tests;
     * with 0 passes the two are equal. */
    int bus_passes;
    bool rooted;
    bool uneven;      /* its blocks differ in size */
    bool personal;    /* there is a block for each pair of ranks */
    bool paired;      /* rank r of the first half talks only to r + P/2 */
    const char *goal; /* what it achieves, in a sentence for a student */
} fc_collective;

extern const fc_collective fc_collectives[FC_COLLECTIVE_COUNT];

/* NULL when there is none of that name. */
const fc_collective *fc_collective_find(const char *name);

/* Like fc_collective_find, but an unknown name is an error. */
const fc_collective *fc_collective_read(fc_diagnostics *diagnostics, const fc_value *name);

/* The names of all collectives, space-separated. The caller frees them. */
char *fc_collective_names(void);

static inline fc_collective_id fc_collective_id_of(const fc_collective *collective)
{
    return (fc_collective_id)(collective - fc_collectives);
}

/* Whether every rank's result needs every other rank's data, so that none can run ahead. */
static inline bool fc_collective_keeps_in_step(const fc_collective *collective)
{
    return !collective->rooted && collective->before != FC_NOBODY &&
           fc_collective_id_of(collective) != FC_SCAN;
}

/* Bus bandwidth divided by algorithm bandwidth. */
double fc_collective_bus_factor(const fc_collective *collective, int ranks);

/* The bytes that must leave the busiest node or, on one node, the busiest rank. `bytes` is the size
 * as MPI counts it. */
double fc_collective_least_bytes(const fc_collective *collective, int ranks, int nodes,
                                 double bytes);
