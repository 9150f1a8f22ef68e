/* The C face of SimGrid: its kernel, which owns the clock, its solver for sharing links, and its
 * disks. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#include "sim/engine/resources.h"
#include "sim/network/solver.h"

/* Creates the process's one engine. Call it once, before forking or running. */
void fc_simgrid_init(void);

/* Runs `step` as a model in SimGrid's kernel, from time 0 until neither it nor SimGrid has any more
 * to do. `step` handles one instant and returns the next, or FC_NEVER. */
void fc_simgrid_run(fc_ticks (*step)(void *model, fc_ticks now), void *model);

fc_solver_new fc_simgrid_solver_new;
fc_resources_new fc_simgrid_resources_new;

G_END_DECLS
