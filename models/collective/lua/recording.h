/* Runs an algorithm's Lua file for each rank, and keeps the messages that it posts.
 * docs/teaching.md describes what the file may call. */
#pragma once

#include "base/sandbox.h"
#include "models/collective/algorithm.h"
#include "models/collective/check/fault.h"

/* Consecutive blocks or, in an all-to-all, parcels. */
typedef struct {
    int first, count;
} fc_block_run;

/* Its runs end where those of the next begin. */
typedef struct {
    fc_action action;
    int peer, line;
    guint first_run;
} fc_posting;

/* Each array of starts, and that of the postings, has one more entry to mark its end. */
typedef struct {
    GArray *rank_starts; /* of guint, into step_starts */
    GArray *step_starts; /* of guint, into postings */
    GArray *postings, *runs;
} fc_recording;

/* What the file says of itself in its call of `collective`. The last two may be NULL. */
typedef struct {
    const fc_collective *collective;
    char *needs, *idea;
    int line;
} fc_declaration;

/* Runs the file up to that call. Returns NULL after an error. */
fc_sandbox *fc_recording_open(fc_diagnostics *diagnostics, const char *path,
                              fc_declaration *declared);

/* After an error in the file there is a fault, and no recording. */
fc_recording *fc_recording_new(fc_sandbox *sandbox, const fc_collective *collective, int ranks,
                               int root, fc_fault *fault);
void fc_recording_free(void *recording); /* takes NULL */

/* The postings of a rank's step, counted from 0. Returns how many; 0 past its last step. */
int fc_recording_step(const fc_recording *recording, int rank, int64_t step,
                      const fc_posting **first);

static inline const fc_block_run *fc_posting_runs(const fc_recording *recording,
                                                  const fc_posting *posting)
{
    return &g_array_index(recording->runs, fc_block_run, posting->first_run);
}

/* Adds to the checker's words what usually mends such a fault. */
void fc_recording_advise(const fc_recording *recording, fc_fault *fault);
