/* Gives flows the rates that the sharing decides, and moves them into and out of bundles.
 *
 * Bundles are made only where updates keep deciding the same flows anew, so other runs do not pay
 * for them. They change no rate. */
#pragma once

#include "sim/network/flow/bundles.h"
#include "sim/network/flow/ends.h"

typedef struct {
    fc_sharing *sharing;
    fc_ends *ends;
    fc_bundles bundles;
    size_t waste, patience; /* they say when to search for new bundles */
    /* What an update leaves to do: */
    GPtrArray *outgrown; /* bundles that are faster than their members' reservations */
    GPtrArray *leaving;  /* members that must become lone flows */
    GPtrArray *joining;  /* lone flows that may become members */
    GPtrArray *parting;  /* of FC_PARTING_FLOW, for the caller of an update to take */
    int route_units;
    size_t decided; /* shares, counted for the caller */
} fc_rates;

void fc_rates_init(fc_rates *self, fc_sharing *sharing, fc_ends *ends, int route_units);
void fc_rates_clear(fc_rates *self);

/* Makes the rates fair again after `changes` flows have come or gone. Returns how many flows it
 * decided anew. */
size_t fc_rates_update(fc_rates *self, size_t changes, fc_ticks now);

/* Removes and returns a member that has ended by `now`, or NULL. */
fc_progress *fc_rates_take_ended(fc_rates *self, fc_bundle *bundle, fc_ticks now);

/* Queues a bundle for the end of its first member, or frees it if it has none. */
void fc_rates_schedule(fc_rates *self, fc_bundle *bundle, fc_ticks now);
