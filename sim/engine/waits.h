/* Finishes the operations that only wait, whatever the link model: pauses, reads from disks, and
 * those whose end is known before it comes. */
#pragma once

#include "models/runtime/program.h"
#include "sim/engine/resources.h"

struct fc_executor;
typedef struct fc_waits fc_waits;

/* `new_resources` may be NULL unless the program reads. */
fc_waits *fc_waits_new(struct fc_executor *executor, fc_resources_new *new_resources);
void fc_waits_free(fc_waits *waits);

/* Starts a pause or a read. */
void fc_waits_post(fc_waits *waits, const fc_op *op);

/* Has an operation finish at `end`. */
void fc_waits_defer(fc_waits *waits, const fc_op *op, fc_ticks end);

/* Finishes all that ends now. */
void fc_waits_run(fc_waits *waits);

fc_ticks fc_waits_next_time(const fc_waits *waits);
