/* The lines of a time-independent trace: simgrid_files.c finds and streams them, and
 * simgrid_actions.c turns each into acts. */
#pragma once

#include "models/workload/replay/buffer.h"

typedef struct {
    fc_diagnostics *diagnostics;
    fc_trace_buffer *buffer;
    int ranks;
    double flops_per_s;
    bool has_computed;
    struct fc_traced_rank *states;
    /* The current line. */
    fc_position at;
    int rank;
    GPtrArray *words; /* the rank, the action and its arguments */
} fc_action_reader;

void fc_actions_begin(fc_action_reader *self);
void fc_actions_read(fc_action_reader *self);
void fc_actions_end(fc_action_reader *self);
