/* Reads a host file, and places ranks on its hosts as the program that launches the job would. */
#pragma once

#include "models/platform/topology/topology.h"

typedef enum { FC_OPEN_MPI, FC_HYDRA, FC_SLURM, FC_ANY_LAUNCHER } fc_launcher;

#define FC_LAUNCHER_NAMES "openmpi mpich slurm"

typedef struct {
    fc_launcher named;      /* FC_ANY_LAUNCHER where the scenario names none */
    fc_launcher of_library; /* the library's launcher, for a file whose syntax fits several */
    int ranks_per_node;     /* the most that a node takes */
    bool is_per_node_given; /* as with Hydra's -ppn */
    bool is_inline;         /* the name is no file's, but the one line of such a file */
} fc_launch;

typedef struct {
    GArray *nodes;   /* of int: the node of each rank in turn, for as many ranks as fit */
    int usual_ranks; /* how many are started when the scenario gives no number */
    fc_launcher launcher;
} fc_hosts;

/* After an error, `nodes` is empty. */
fc_hosts fc_hostfile_read(fc_diagnostics *diagnostics, const fc_value *name,
                          const fc_topology *topology, fc_launch launch);

static inline void fc_hosts_clear(fc_hosts *hosts)
{
    g_clear_pointer(&hosts->nodes, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_hosts, fc_hosts_clear)
