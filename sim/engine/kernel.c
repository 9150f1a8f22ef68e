/* The plain kernel, for rehearsals and for the search of a fit. */
#include "sim/engine/kernel.h"

static void run(fc_instant_handler *step, void *context)
{
    for (fc_ticks now = 0; now < FC_NEVER;)
        now = step(context, now);
}

const fc_kernel fc_plain_kernel = {.run = run};
