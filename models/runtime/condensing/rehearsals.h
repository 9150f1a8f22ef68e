/* The rehearsals of one call on groups that are alike, and the choice of one to replay.
 *
 * A rehearsal simulates the call alone, message by message, with the ranks entering as they did in
 * the run. A later call with the same entry times has the same exit times, and one with nearly the
 * same entries has nearly the same exits. That fails under noise. It also fails for a chaotic call,
 * in which a tiny change decides which message gets a link first, and then grows. In those two
 * cases the rehearsals are a random sample, from which each call draws one. */
#pragma once

#include "models/runtime/simulator.h"

/* Its times count from the entry of the last rank, so no entry is above 0. */
typedef struct {
    fc_rehearsal_notes notes;
    fc_ticks duration; /* until the last exit */
    fc_ticks *entries, *exits;
} fc_rehearsal;

/* A sample pays only where one group makes so many calls. */
enum { FC_LEAST_SAMPLED_CALLS = 64 };

typedef struct fc_rehearsals fc_rehearsals;

fc_rehearsals *fc_rehearsals_new(int ranks);
void fc_rehearsals_free(void *rehearsals);

typedef struct fc_rehearsal_request {
    const fc_rehearsal_group *group;
    const fc_ticks *entries;
    /* The call may be off by this share of its duration or of `interval`, whichever is longer.
     * `interval` is about the time from one call of a group to its next. */
    double tolerance;
    fc_ticks interval;
    /* Without noise, whether only a rehearsal of these very entries will do. */
    bool insists;
    bool is_for_fit; /* so that a few rehearsals stand for all, however the ranks enter */
    const fc_noise *noise;
    double calls; /* that one group makes in the whole run, over which its noise averages out */
    /* Fills in a rehearsal that has its entries. Different draws meet different noise. */
    void (*rehearse)(const struct fc_rehearsal_request *self, uint64_t draw, fc_rehearsal *out);
} fc_rehearsal_request;

typedef struct {
    const fc_rehearsal *rehearsal; /* valid until the next request */
    fc_ticks uncertainty;          /* of its exits */
    bool is_estimate;              /* a rehearsal of the very same entries would be closer */
} fc_replay;

/* Rehearses the call if no rehearsal at hand will do. */
fc_replay fc_rehearsals_choose(fc_rehearsals *rehearsals, const fc_rehearsal_request *request);
