/* The C interface to SimGrid: its kernel, which owns the clock, its solver for sharing links, and
 * its disks, which stand for all that the ranks of a node share. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#include "sim/engine/kernel.h"

/* Creates the process's one SimGrid engine. Call it once, before forking or running. */
void fc_simgrid_init(void);

extern const fc_kernel fc_simgrid_kernel;

G_END_DECLS
