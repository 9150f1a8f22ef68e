/* Molecular dynamics as LAMMPS runs it: a periodic box that is cut into bricks, one for each rank.
 * A ghost atom is a copy of a nearby atom from another brick. docs/molecular-dynamics.md has the
 * model. */
#pragma once

#include "models/workload/gpus.h"

#define FC_SYSTEM_FOLDER "scenarios/systems"

extern const fc_key_table fc_md_keys;        /* the workload's */
extern const fc_key_table fc_md_system_keys; /* those that the platform's `md` may give too */

typedef struct {
    int grid[3];     /* the ranks along each axis */
    double brick[3]; /* the side lengths of a rank's part of the box */
    double density, skin;
    double reach; /* the cutoff and the skin: a rank's ghost atoms lie within this of its brick */
    int steps;
    int rebuild,
        thermo; /* the steps between rebuilds of the neighbour lists, and between outputs */
    bool checks, newton, sets_up;
    /* The times of one rank: `neighbour_s` in each rebuild, and the others in each step. */
    double pair_s, neighbour_s, other_s, pack_s;
    fc_gpus gpus;
} fc_md;

/* Reads the workload, and describes the run in `result`. */
fc_md fc_md_read(fc_diagnostics *diagnostics, const fc_value *workload,
                 const fc_environment *environment, json_t *result);

/* How many ranks along an axis need ghosts from this one. It is 1 unless the cutoff exceeds a
 * brick.
 */
static inline int fc_md_hops(const fc_md *md, int axis)
{
    return (int)(md->reach / md->brick[axis]) + 1;
}

/* The atoms that a rank sends to one neighbour in one hop. They include the ghosts that it has
 * received along earlier axes, which is how ghosts cross edges and corners. */
double fc_md_slab_atoms(const fc_md *md, int axis, int hop);

/* The messages that all the ranks send to one another in the whole run, outside collectives. */
typedef struct {
    double messages, bytes;
} fc_md_traffic;

fc_md_traffic fc_md_count_traffic(const fc_md *md, int ranks);

/* A routine whose one step is the whole run. NULL after an error. */
fc_routine *fc_md_routine(fc_diagnostics *diagnostics, const fc_md *md,
                          const fc_environment *environment);
