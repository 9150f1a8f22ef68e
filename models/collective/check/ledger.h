/* The ledger is the symbolic data of a call. The array is cut into cells that no message divides,
 * and the ledger says for each rank and each cell whose contributions the rank holds. A function
 * that finds a fault describes it in `fault` and returns false. */
#pragma once

#include "models/collective/algorithm.h"
#include "models/collective/check/fault.h"

typedef struct fc_ledger fc_ledger;

/* `cuts` are all the offsets at which a message's piece starts or ends; the ledger takes them.
 * NULL when it would be too large. */
fc_ledger *fc_ledger_new(const fc_call *call, int endpoints, GArray *cuts);
void fc_ledger_free(fc_ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_ledger, fc_ledger_free)

/* Appends to `payload` what the sender holds of the pieces, cell by cell. */
bool fc_ledger_read(const fc_ledger *ledger, fc_message_place sender, const fc_piece *pieces,
                    int count, GArray *payload, fc_fault *fault);

/* Gives the receiver a payload that was read from the same pieces. */
bool fc_ledger_write(fc_ledger *ledger, fc_message_place receiver, fc_action action,
                     const fc_piece *pieces, int count, const GArray *payload, fc_fault *fault);

/* Whether every rank holds exactly what the collective promises. */
bool fc_ledger_check_result(const fc_ledger *ledger, fc_fault *fault);

/* Appends "block 3", "blocks 0 to 3" or the like, for those that a span touches. */
void fc_ledger_name_span(const fc_ledger *ledger, fc_span span, GString *text);

size_t fc_ledger_cells(const fc_ledger *ledger);

/* The cell that starts at an offset or, at the array's end, the number of cells. */
size_t fc_ledger_cell_at(const fc_ledger *ledger, uint64_t offset);

/* A cell at one rank, in a call of up to 64 ranks. `held` and `wanted` have a bit for each rank's
 * contribution or, where nothing is reduced, only bit 0. */
typedef struct {
    uint64_t block, bytes;
    uint64_t held;   /* now */
    uint64_t wanted; /* at the end; 0 where the collective promises nothing */
} fc_cell;

fc_cell fc_ledger_cell(const fc_ledger *ledger, int rank, size_t cell);
