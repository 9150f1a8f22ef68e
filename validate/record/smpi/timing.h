/* Hands the program's blocking collectives to the platform library. record.h has the hooks. */
#pragma once

#include "sim/simgrid/platform/timer.h"
#include "validate/record/record.h"

/* SMPI takes the real time between two calls for computation. What lies between these two is left
 * out of that. SMPI itself forgets to do so where it makes a communicator, and would count what all
 * the other ranks do meanwhile. */
#define fc_computation_ends() smpi_execute_benched(0)
#define fc_computation_resumes() smpi_bench_begin()

/* Every rank calls these, after MPI_Init and before MPI_Finalize. */
FC_HIDDEN void fc_timing_start(int ranks);
FC_HIDDEN void fc_timing_finish(void);
