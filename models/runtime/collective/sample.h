/* What a call sends, estimated from some steps of some of its ranks. That takes milliseconds for a
 * call of any size, while dry_run.h visits every rank. */
#pragma once

#include "models/library/plan.h"

typedef struct {
    double messages;
    double network_messages, network_bytes; /* of those between nodes */
    double in_flight;                       /* messages, if every lane is in its widest step */
    /* The messages of the steps that are like the one before them (see `alike` in fc_step), and
     * those of one step from each run of such steps. */
    double repeated, in_round;
    double depth; /* the steps until a pipeline's first segment has reached its last rank */
} fc_call_sample;

fc_call_sample fc_plan_sample(const fc_plan *plan);
