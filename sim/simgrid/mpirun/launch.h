/* Runs a program under SMPI, on a platform, in a process of its own. */
#pragma once

#include "sim/simgrid/mpirun/outcome.h"
#include "sim/study/allocation.h"

typedef struct {
    const fc_case *one;
    const fc_allocation *allocation; /* of that case */
    char **options;                  /* SimGrid's, such as --cfg=network/model:IB */
    char **command;                  /* the program and its arguments */
    const char *trace;               /* a folder that does not exist yet, or NULL */
    double compute_scale;
    bool has_smpi_collectives; /* those of its counterpart of the platform's library */
    /* Is called when all has been checked, before the program starts. */
    void (*starting)(void *context);
    void *context;
} fc_launch;

typedef struct {
    int status;     /* the program's exit status; 128 plus the number of a signal that ended it */
    bool has_ended; /* the simulation ran to its end; else `outcome` is empty */
    fc_outcome_of_run outcome;
} fc_launch_result;

/* The program shares this process's input and output. The trace is kept only if it is complete. */
fc_launch_result fc_launch_run(fc_diagnostics *diagnostics, const fc_launch *launch);
