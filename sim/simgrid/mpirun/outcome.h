/* What `fabricast mpirun` and its helper fabricast-smpi tell each other. */
#pragma once

#include <stdbool.h>

/* The environment variable that names a folder for a trace. It is set only if one is wanted. */
#define FC_TRACE_FOLDER_VARIABLE "FABRICAST_RUN_TRACE"

/* The one that has the program's name as it was given. */
#define FC_PROGRAM_VARIABLE "FABRICAST_RUN_PROGRAM"

/* SimGrid drops each "--" from a program's arguments, so this stands for it until SimGrid has read
 * them. */
#define FC_MASKED_DASHES "-\x01"

/* When the simulation has ended, the helper writes these bytes to the file that
 * FC_OUTCOME_VARIABLE names. */
typedef struct {
    double time_s;
    bool is_deadlocked, is_aborted, has_trace;
    int abort_code;
} fc_outcome_of_run;

#define FC_OUTCOME_VARIABLE "FABRICAST_RUN_OUTCOME"

/* The helper's own, in libfc-smpi.so. */
extern fc_outcome_of_run fc_smpi_outcome;
