/* Every parser of the project behind one call, for the fuzzer and for the tests that replay its
 * seeds and findings. Each reads a file in the current folder, as a command would. */
#pragma once

#include "base/diagnostics.h"

typedef struct fc_fuzzed {
    const char *name;
    const char *file; /* that the input is saved as */
    void (*read)(fc_diagnostics *diagnostics, const struct fc_fuzzed *self);
    const char *scenario; /* that names the file, where it is read through one */
} fc_fuzzed;

/* Ends with an empty row. */
extern const fc_fuzzed fc_fuzzed_parsers[];

/* Saves the bytes and has them read. */
void fc_fuzzed_feed(fc_diagnostics *diagnostics, const fc_fuzzed *parser, const char *bytes,
                    size_t count);
