/* The rehearsals of one call on groups that are alike, and the choice of one to replay.
 *
 * A rehearsal simulates the call alone, message by message, with the ranks entering as they did in
 * the run. A later call whose ranks enter in the same way ends in the same way, and one that is
 * entered nearly so ends nearly so. That fails under noise, and for a chaotic call, whose messages
 * share links so that a tiny change grows. There the rehearsals are a sample to draw from. */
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
    /* The call may be off by this share of its duration or of `interval`, whichever is longer. The
     * latter is about the run's time over the calls that one group makes. */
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
    bool is_estimate;              /* insisting would have done better */
} fc_replay;

/* Rehearses the call if no rehearsal at hand will do. */
fc_replay fc_rehearsals_choose(fc_rehearsals *rehearsals, const fc_rehearsal_request *request);
