/* The symbolic data of a call: for each rank and each part of the array, whose contributions it
 * holds. Each function that can find a fault describes it in `fault` and returns false. */
#pragma once

#include "models/collective/algorithm.h"

typedef struct fc_ledger fc_ledger;

/* `cuts` are all the offsets at which a message's piece starts or ends; the ledger takes them.
 * NULL when it would be too large. */
fc_ledger *fc_ledger_new(const fc_call *call, int endpoints, GArray *cuts);
void fc_ledger_free(fc_ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_ledger, fc_ledger_free)

/* Copies into `load` what `rank` holds of the pieces. */
bool fc_ledger_read(const fc_ledger *ledger, int rank, const fc_piece *pieces, int count,
                    GArray *load, GString *fault);

/* Gives `rank` a load that was read from the same pieces. */
bool fc_ledger_write(fc_ledger *ledger, int rank, int step, fc_action action,
                     const fc_piece *pieces, int count, const GArray *load, GString *fault);

/* Whether every rank holds exactly what the collective promises. */
bool fc_ledger_settle(const fc_ledger *ledger, GString *fault);

/* Appends "block 3", or the like, for the block that an offset is in. */
void fc_ledger_name_block(const fc_ledger *ledger, uint64_t offset, GString *text);
