/* Turns calls of collectives into operations, a step at a time. A lane's whole state is the number
 * of its step and how many of its operations are unfinished. */
#pragma once

#include "models/library/plan.h"
#include "models/runtime/program.h"

/* What every rank does in turn. */
typedef struct {
    GPtrArray *plans; /* on groups that have no rank in common; NULL to compute */
    double compute_s;
    bool blocking; /* the rank's next entry waits for it */
} fc_entry;

enum { FC_MOST_ENTRIES = 255 };

/* An array of fc_entry, which owns a reference to the plans of each. */
GArray *fc_entries_new(void);

/* Takes the entries. NULL after an error. */
fc_program *fc_entries_program(fc_diagnostics *diagnostics, GArray *entries, int ranks);

/* The program of one call on all the ranks. The plan stays the caller's. */
fc_program *fc_plan_program(fc_diagnostics *diagnostics, fc_plan *plan);

/* Makes each rank of such a program enter at its own time. The array stays the caller's. */
void fc_program_start_at(fc_program *program, const fc_ticks *starts);
