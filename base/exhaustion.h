/* What a program of the project does when memory runs out. The library leaves that to its host. */
#pragma once

/* From here on, a failed allocation of GLib or Jansson ends the process with a line on standard
 * error and FC_ERROR_SYSTEM. Jansson would otherwise leave a value out and go on. */
void fc_end_when_memory_runs_out(void);
