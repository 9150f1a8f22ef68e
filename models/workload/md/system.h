/* Molecular dynamics as LAMMPS runs it: a periodic box that is cut into bricks, one for each rank.
 * docs/molecular-dynamics.md has the keys. */
#pragma once

#include "models/workload/gpus.h"

#define FC_SYSTEM_FOLDER "scenarios/systems"
#define FC_MD_SYSTEM_KEYS                                                                          \
    "density cutoff skin rebuild pair_time neighbour_time other_time pack_time"
#define FC_MD_KEYS                                                                                 \
    "atoms box grid steps thermo check newton setup " FC_MD_SYSTEM_KEYS " " FC_GPU_KEYS

typedef struct {
    int grid[3];
    double brick[3];             /* the lengths of a rank's part */
    double density, reach, skin; /* `reach` is how far a rank's ghost atoms lie from its brick */
    int steps, rebuild, thermo;
    bool checks, newton, sets_up;
    double pair_s, neighbour_s, other_s, pack_s; /* of one rank, each time */
    fc_gpus gpus;
} fc_md;

/* Adds what describes the run to `result`. */
fc_md fc_md_read(fc_diagnostics *diagnostics, const fc_value *workload,
                 const fc_environment *environment, json_t *result);

/* How often ghosts are passed on along an axis, to get as far as they must. */
static inline int fc_md_hops(const fc_md *md, int axis)
{
    return (int)(md->reach / md->brick[axis]) + 1;
}

/* The atoms that a rank passes to one side in a hop. They include its ghosts of earlier axes. */
double fc_md_slab_atoms(const fc_md *md, int axis, int hop);

/* The messages that all the ranks send to one another in the whole run, outside collectives. */
typedef struct {
    double messages, bytes;
} fc_md_traffic;

fc_md_traffic fc_md_count_traffic(const fc_md *md, int ranks);

/* A routine whose one step is the whole run. NULL after an error. */
fc_routine *fc_md_routine(fc_diagnostics *diagnostics, const fc_md *md,
                          const fc_environment *environment);
