/* Reads the bytes of a trace's file, plain or gzipped, within the stated limits. */
#pragma once

#include <zlib.h>

#include "base/diagnostics.h"

typedef struct {
    fc_diagnostics *diagnostics;
    fc_position at; /* the file, for messages */
    gzFile file;
    uint64_t bytes; /* that have been read so far, after decompression */
} fc_trace_input;

/* After an error, reading gives nothing. */
fc_trace_input fc_trace_input_open(fc_diagnostics *diagnostics, const char *path);
void fc_trace_input_close(fc_trace_input *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_trace_input, fc_trace_input_close)

/* Returns how many bytes it has read: fewer than `count` only at the end or after an error. */
size_t fc_trace_input_read(fc_trace_input *input, void *buffer, size_t count);

/* A name from a trace as a message can show it: short, valid UTF-8, and without control characters.
 * The caller frees it. */
char *fc_trace_printable(const char *name, size_t length);
