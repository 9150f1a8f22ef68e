/* Proves an algorithm right by running it on symbols in place of data. Every rank must end with
 * exactly the right blocks, with each contribution added once. No send ends before its receive is
 * posted, so an algorithm that relies on buffering deadlocks here. */
#pragma once

#include "models/collective/check/ledger.h"

/* Where a rank posted a send or a receive. A lane posts a step when its last one has ended. */
typedef struct {
    int lane, step;
} fc_lane_step;

/* A send that has met its receive. Its `round` is the length of the longest chain of messages that
 * ends with it: 1 if neither rank had an earlier step, and else one more than the latest round in
 * the two ranks' previous steps. */
typedef struct {
    int to, round;
    fc_message received; /* whose peer is the sender */
    const fc_piece *pieces;
    int piece_count;
    const GArray *payload; /* as fc_ledger_read gives it */
    fc_lane_step send, receive;
} fc_matched_message;

/* Follows a check. Without `begun` it gets only the order of the messages, and then no data moves
 * and none is checked. */
typedef struct fc_check_listener {
    void (*begun)(struct fc_check_listener *self, const fc_ledger *ledger);
    void (*matched)(struct fc_check_listener *self, const fc_ledger *ledger,
                    const fc_matched_message *transfer);
} fc_check_listener;

/* Leaves the call's first fault in `fault`. A call that is too large to check is an error. The
 * listener may be NULL. */
void fc_check_call(fc_diagnostics *diagnostics, const fc_call *call, fc_check_listener *listener,
                   fc_fault *fault);
