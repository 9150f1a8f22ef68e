/* Keeps the tasks of a trace in a temporary file, and gives them back rank by rank. This way a
 * trace is read once, in its own order, and is checked before anything runs. Memory does not grow
 * with its length. */
#pragma once

#include "models/runtime/sources/source.h"

typedef struct fc_trace_buffer fc_trace_buffer;

/* Takes `files`, which names each rank's file, or one file for all. `places` is what a task's place
 * counts, for error messages: "event", or NULL for lines. NULL after an error. */
fc_trace_buffer *fc_trace_buffer_new(fc_diagnostics *diagnostics, int ranks, GStrv files,
                                     const char *places);

/* Returns the task's offset, by which it can be replaced later. */
uint64_t fc_trace_buffer_add(fc_trace_buffer *buffer, int rank, fc_task task);
void fc_trace_buffer_replace(fc_trace_buffer *buffer, int rank, uint64_t where, fc_task task);

/* The buffer as a source, for adding communicators before it is rewound.
 */
fc_source *fc_trace_buffer_source(fc_trace_buffer *buffer);

/* Ends the adding, and returns the source, which then owns the buffer. After an error it frees the
 * buffer and returns NULL. */
fc_source *fc_trace_buffer_rewind(fc_trace_buffer *buffer);
