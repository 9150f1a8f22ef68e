/* Keeps the tasks of a trace in a temporary file, and gives them back rank by rank. A trace is so
 * read once, in its own order, and checked before anything runs, in memory that does not grow with
 * its length. */
#pragma once

#include "models/runtime/graph/application.h"

typedef struct fc_trace_buffer fc_trace_buffer;

/* `files` has the name of each rank's, or one for all; it takes them. The `places` of their tasks
 * are "event", or NULL for lines. NULL after an error. */
fc_trace_buffer *fc_trace_buffer_new(fc_diagnostics *diagnostics, int ranks, GStrv files,
                                     const char *places);

/* Returns where the task lies. */
uint64_t fc_trace_buffer_add(fc_trace_buffer *buffer, int rank, fc_task task);
void fc_trace_buffer_replace(fc_trace_buffer *buffer, int rank, uint64_t where, fc_task task);

/* The spool is its own source, which frees it. Add to its communicators before the last of these.
 */
fc_source *fc_trace_buffer_source(fc_trace_buffer *buffer);

/* Makes it ready to give its tasks, and returns its source. After an error it frees it, and returns
 * NULL. */
fc_source *fc_trace_buffer_rewind(fc_trace_buffer *buffer);
