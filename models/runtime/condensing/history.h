/* What the attempts at a run have learnt about its calls: their rehearsals, and which calls were
 * disturbed and must be simulated message by message. Calls and sites go by keys that are the same
 * in every attempt. */
#pragma once

#include "models/runtime/condensing/rehearsals.h"

typedef struct fc_call_history {
    GHashTable *rehearsals; /* by a site's key and a footprint's signature */
    GHashTable *in_full;    /* from a key to the first attempt that must not condense it */
    double rehearsed_messages;
    int first_exact_attempt; /* the first that condenses nothing at all */
    bool insists;            /* every new pattern of entries is to be rehearsed */
} fc_call_history;

/* The attempt's own, which is made if it has none yet. */
fc_call_history *fc_history_of(fc_attempt *attempt);

fc_rehearsals *fc_history_rehearsals(fc_call_history *history, uint64_t key, int ranks);

/* Whether this attempt may condense a call or a site. */
bool fc_history_allows(const fc_attempt *attempt, uint64_t key);

/* Keeps later attempts from condensing it. False when that was known. */
bool fc_history_forbid(fc_attempt *attempt, uint64_t key);
