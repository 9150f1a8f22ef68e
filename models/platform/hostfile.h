/* Reads a host file as Open MPI, MPICH or Slurm write it. */
#pragma once

#include "models/platform/topology.h"

/* The node of each rank in turn, as an array of int; empty after an error. */
GArray *fc_hostfile_read(fc_reader *reader, const fc_value *name, const fc_topology *topology,
                         int ranks_per_node);
