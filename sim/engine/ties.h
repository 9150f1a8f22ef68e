/* Notices when the order of simultaneous events decides something.
 *
 * Events of one instant are handled in the order in which they were queued, and that differs
 * between the blocks of a symmetric call. It matters only if two of them use one clock, such as a
 * CPU's, and one of the two moves it. Without such a tie, the blocks keep exactly in step. */
#pragma once

#include <stdbool.h>

#include "base/ticks.h"

typedef struct fc_ties fc_ties;

fc_ties *fc_ties_new(void);
void fc_ties_free(fc_ties *ties);

/* The uses that follow are by another event. */
void fc_ties_next_event(fc_ties *ties);

/* The present event is about to read a clock, and may move it. */
void fc_ties_note_use(fc_ties *ties, fc_ticks *clock, fc_ticks now);

/* After the run. The clocks must still exist. */
bool fc_ties_were_found(const fc_ties *ties);
