/* The source of `kind: collective` and `kind: calls`: a list of collectives and computations that
 * every rank goes through in order. */
#pragma once

#include "models/runtime/sources/source.h"

typedef struct fc_sequence fc_sequence;

fc_sequence *fc_sequence_new(int ranks);

void fc_sequence_add_compute(fc_sequence *sequence, double seconds);

/* `call` has a request's keys and perhaps a `group`. It must last until the program is built. */
void fc_sequence_add_call(fc_diagnostics *diagnostics, fc_sequence *sequence, const fc_value *call,
                          bool is_blocking);

/* The sequence is its own source, which frees it. */
fc_source *fc_sequence_source(fc_sequence *sequence);
