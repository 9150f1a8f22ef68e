/* Bundles: flows that are sure to have the same rate, kept as one share with a weight.
 *
 * A bundle's clock counts the bytes that each member has been served, and a member ends at a fixed
 * reading of that clock. So a new rate costs the same for any number of members.
 *
 * The members have the same limit, and one of two things in common:
 * - Their whole route, as when the ranks of one node send to those of another.
 * - Only their bottleneck, as when all messages inside a node cross its memory. The bundle crosses
 *   just that link. On its other links each member reserves more than it uses, so that these need
 *   not hear of each new rate. That is exact as long as the bundle is no faster than the
 *   reservations, and no reserved link is a bottleneck. Otherwise the member must leave. */
#pragma once

#include "base/heap.h"
#include "sim/network/flow/progress.h"

typedef struct fc_bundle {
    fc_heap members;     /* of fc_progress, by the reading of the clock at which each ends */
    double served_bytes; /* the reading of the clock at `since` */
    fc_ticks since;
    double reserved_Bps;  /* no member has reserved less */
    fc_progress progress; /* last, because its fc_share follows */
} fc_bundle;

typedef struct {
    fc_sharing *sharing;
    GHashTable *shares;    /* the set of the bundles' shares, by route and limit; NULL at first */
    GHashTable *sightings; /* during a search: how many flows had each hash of route and limit */
    fc_share *one_link;    /* room for a share that crosses only one link, to look it up */
    size_t count;
} fc_bundles;

/* Frees the bundles, but not their members. */
void fc_bundles_clear(fc_bundles *bundles);

/* Only during a search are new bundles made: one for each kind of flow that comes up repeatedly. */
void fc_bundles_begin_search(fc_bundles *bundles);
void fc_bundles_end_search(fc_bundles *bundles);

/* The bundle that a lone flow with a bottleneck can join, or NULL. A new one must be joined. */
fc_bundle *fc_bundles_find(fc_bundles *bundles, const fc_share *flow);

/* Makes a lone flow without a ticket a member. The sharing may then need an update. */
void fc_bundles_join(fc_bundles *bundles, fc_bundle *bundle, fc_progress *flow, fc_ticks now);

/* Takes a member out of the sharing. Returns true when others can now go faster. */
bool fc_bundles_leave(fc_bundles *bundles, fc_progress *member);

/* Raises the members' reservations above the bundle's rate. Those for which there is no room must
 * leave, and are marked so and added to `leaving`. */
void fc_bundles_reserve_more(fc_bundles *bundles, fc_bundle *bundle, GPtrArray *leaving);

/* Frees a bundle whose heap is empty. */
void fc_bundles_drop(fc_bundles *bundles, fc_bundle *bundle);

/* Lets the clock run from `now` at the rate that the sharing has decided. */
void fc_bundle_take_rate(fc_bundle *bundle, fc_ticks now);

/* When the first of the heap ends, if the rate stays. */
fc_ticks fc_bundle_first_end(const fc_bundle *bundle);

/* The bytes that a member has still to send. */
double fc_member_bytes_left(const fc_progress *member, fc_ticks now);
