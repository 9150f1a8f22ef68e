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

/* A send or a receive that the file has posted. Its blocks are the runs from `first_run` up to the
 * next posting's. */
typedef struct {
    fc_action action;
    int peer, line;
    guint first_run;
} fc_posting;

/* The postings of all ranks, step by step. All arrays but `runs` have one more entry to mark their
 * end. */
typedef struct {
    GArray *rank_starts; /* of guint, into step_starts */
    GArray *step_starts; /* of guint, into postings */
    GArray *postings, *runs;
} fc_recording;

/* What the file declares in its call of `collective`. `needs` and `idea` may be NULL. */
typedef struct {
    const fc_collective *collective;
    char *needs, *idea;
    int line;
} fc_declaration;

/* Runs the file up to that call. Returns NULL after an error. */
fc_sandbox *fc_recording_open(fc_diagnostics *diagnostics, const char *path,
                              fc_declaration *declared);

/* Runs the file once for each rank. After an error in the file it sets `fault` and returns NULL. */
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

/* Appends to the text of a fault the usual way to fix it. */
void fc_recording_advise(const fc_recording *recording, fc_fault *fault);
