/* Which of a step's micro-batches are simulated. docs/shortcuts.md describes this shortcut. */
#pragma once

#include "models/workload/training/job/job.h"

/* A round is as many micro-batches as the pipeline has stages. */
typedef struct {
    int micro_batches; /* that are simulated */
    int warm_up;       /* the rounds of backward passes before those that are timed */
    fc_repeat repeat;  /* in rounds; its `left_out` is 0 where all are simulated */
} fc_rounds;

fc_rounds fc_rounds_of(const fc_training *job);
