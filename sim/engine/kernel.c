/* The kernel for small runs inside a larger one, or inside a fit. */
#include "sim/engine/kernel.h"

static void run(fc_ticks (*step)(void *model, fc_ticks now), void *model)
{
    for (fc_ticks now = 0; now < FC_NEVER;)
        now = step(model, now);
}

const fc_kernel fc_plain_kernel = {.run = run, .new_simgrid_solver = fc_incremental_solver_new};
