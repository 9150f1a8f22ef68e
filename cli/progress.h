/* Shows a long sweep's progress on a terminal, and turns Ctrl-C or SIGTERM into a request to stop.
 */
#pragma once

#include <signal.h>

#include "cli/command.h"

typedef struct {
    fc_sweep_options options; /* to run the sweep with */
    fc_invocation *invocation;
    struct sigaction earlier[2]; /* of the two signals */
    gint64 start_us, shown_us;
} fc_progress;

/* Until fc_progress_end, the command must call fc_sweep_goes_on every few seconds, as a sweep does.
 * If it fails to notice a signal in that time, it is ended at once, and every file stays as it was.
 */
void fc_progress_begin(fc_progress *progress, fc_invocation *invocation);

/* After a signal, the invocation has `stopped_by` and has ended early. */
void fc_progress_end(fc_progress *progress);
