/* The queue of operations that only wait, and use neither a CPU nor the network: pauses, work on a
 * shared disk or GPU, and completions that are known ahead but must be reported in time order. */
#pragma once

#include "sim/core/request.h"
#include "sim/engine/resources.h"

typedef struct fc_waits fc_waits;

/* `new_resources` is NULL for a program that shares no resources. */
fc_waits *fc_waits_new(fc_resources_new *new_resources);
void fc_waits_free(fc_waits *waits);

/* The request's wait is over at `end`. */
void fc_waits_add(fc_waits *waits, fc_request *request, fc_ticks end);

/* Starts an FC_OP_SHARE on a resource of `node`. Its wait is over when the resource has done it. */
void fc_waits_add_shared(fc_waits *waits, fc_request *request, int node);

/* After moving to `now`, take the requests whose wait is over until there is NULL. */
void fc_waits_move_to(fc_waits *waits, fc_ticks now);
fc_request *fc_waits_take(fc_waits *waits);

/* The earliest end that is known, or FC_NEVER. */
fc_ticks fc_waits_next_time(const fc_waits *waits);
