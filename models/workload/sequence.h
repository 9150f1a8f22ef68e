/* Runs programs one after another. Each rank goes on to the next as soon as it has done its own
 * share of the one before. */
#pragma once

#include "base/json.h"
#include "models/platform/placement.h"
#include "models/program.h"

typedef struct fc_sequence fc_sequence;

/* An array that owns its programs. */
GPtrArray *fc_parts_new(void);

/* Takes at most 255 parts, which have the same ranks. Those that have styles or switches have the
 * same as the last. */
fc_program *fc_sequence_new(GPtrArray *parts, const fc_placement *placement);

/* NULL when the program is of another kind. */
const fc_sequence *fc_sequence_of(const fc_program *program);

int fc_sequence_length(const fc_sequence *sequence);

/* When a rank finished a part. */
fc_ticks fc_sequence_end(const fc_sequence *sequence, int rank, int part);

/* Sets a result's counts of messages and bytes to those of the last part. */
void fc_sequence_count_last(const fc_sequence *sequence, json_t *result);
