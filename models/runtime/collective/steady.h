/* Skips through the steady state of rings and pipelines. */
#pragma once

#include "models/runtime/collective/running.h"

/* Tells of the step that a lane has just issued, which is in `running->step`. May move every lane
 * on by many steps, and then adds what they stand for to the program's `skipped`. */
void fc_steady_note(fc_running *running, uint32_t token, int64_t step, fc_ticks time);

void fc_steady_free(struct fc_steady *steady);
