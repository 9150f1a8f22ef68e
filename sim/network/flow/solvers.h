/* What switching.c needs from the two solvers of fair shares, to go from one to the other. */
#pragma once

#include "sim/network/solver.h"

/* With fewer flows, the incremental solver is never given up. */
enum { FC_LEAST_STEPPED_FLOWS = 4096 };

fc_solver_new fc_stepping_solver_new;

/* Into how many steps the stepping solver divides the usual duration of so many flows. */
double fc_steps_in_flow(size_t flows, double tolerance);

/* After `settle`: whether the other solver would now be faster. */
bool fc_incremental_solver_should_stop(const fc_solver *solver);
bool fc_stepping_solver_should_stop(const fc_solver *solver, fc_ticks now);

/* These start the rest of each flow in the successor, and free the solver. */
void fc_incremental_solver_hand_over(fc_solver *solver, fc_solver *successor, fc_ticks now);
void fc_stepping_solver_hand_over(fc_solver *solver, fc_solver *successor, fc_ticks now);
