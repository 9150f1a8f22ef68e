/* What stands for a platform's settings in SimGrid and SMPI, and what has no counterpart there. */
#pragma once

#include "sim/study/allocation.h"

/* The value of smpi/coll-selector for the platform's MPI library. */
const char *fc_smpi_selector(const fc_platform *platform);

/* The size from which SMPI makes a send wait for its receive. It has only one such limit, so this
 * is the network's eager limit, unless the ranks do not use the network. */
int fc_smpi_detached_bytes(const fc_allocation *allocation);

/* In flops a second. */
double fc_simgrid_host_speed(const fc_platform *platform);

/* Who runs on the platform. */
typedef struct {
    bool is_smpi;
    bool is_mpirun;            /* `fabricast mpirun` */
    bool has_smpi_collectives; /* SMPI times some of the blocking ones itself */
} fc_simgrid_user;

/* Warns of each thing that does not carry over. `scenario` has the settings of the run. */
void fc_simgrid_warn(fc_diagnostics *diagnostics, const fc_allocation *allocation,
                     const fc_value *scenario, fc_simgrid_user user);
