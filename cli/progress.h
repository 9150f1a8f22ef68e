/* Shows a long sweep's progress on a terminal, and turns Ctrl-C into a request to stop. */
#pragma once

#include "cli/command.h"

typedef struct {
    fc_sweep_options options; /* to run the sweep with */
    fc_invocation *invocation;
    int signals;
    gint64 start_us, shown_us;
} fc_progress;

void fc_progress_begin(fc_progress *progress, fc_invocation *invocation);
void fc_progress_end(fc_progress *progress);
