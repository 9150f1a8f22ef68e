/* Proves an algorithm right by running it on symbols: every rank must end with exactly the right
 * blocks, each contribution reduced once, even when no send ends before its receive is posted. */
#pragma once

#include "models/collective/check/ledger.h"
#include "models/library/plan.h"

/* Where a rank posted a send or a receive. A lane posts a step when its last one has ended. */
typedef struct {
    int lane, step;
} fc_lane_step;

/* A send that has met its receive. Its round, from 1, is the one after those in which both ranks
 * finished their previous steps. */
typedef struct {
    int to, round;
    fc_message received; /* whose peer is the sender */
    const fc_piece *pieces;
    int piece_count;
    const GArray *load; /* as fc_ledger_read gives it */
    fc_lane_step send, receive;
} fc_transfer;

/* One without `begun` wants only the order of the messages, so no data moves and none is checked.
 */
typedef struct fc_check_listener {
    void (*begun)(struct fc_check_listener *self, const fc_ledger *ledger);
    void (*matched)(struct fc_check_listener *self, const fc_ledger *ledger,
                    const fc_transfer *transfer);
} fc_check_listener;

/* Leaves the plan's first fault in `fault`. A plan that is too large to check is an error. The
 * listener may be NULL. */
void fc_check_plan(fc_diagnostics *diagnostics, const fc_plan *plan, fc_check_listener *listener,
                   fc_fault *fault);

/* Checks an algorithm on each of a list of rank counts (NULL for 1 to 33, 64 and 100), in every
 * placement, root, size and parameter of a standard set; `request` may fix some of those.
 * Returns {"collective", "algorithm", "cases", "passed"} and, after a fault, "fault" and the keys
 * that place it. */
json_t *fc_check_algorithm(fc_diagnostics *diagnostics, const fc_algorithm *algorithm,
                           const fc_value *ranks, const fc_value *request);
