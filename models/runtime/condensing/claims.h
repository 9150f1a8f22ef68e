/* Watches whether condensed calls really have their links to themselves.
 *
 * A condensed call puts no message on the links. Instead, each of its ranks claims the links that
 * it sends on, from its entry to its exit. Where a link cannot carry all that its claims and the
 * simulated messages ask of it, they would have slowed one another. The call is then disturbed, and
 * the most that this could have cost it, or the message, counts as uncertainty. */
#pragma once

#include "models/runtime/sends.h"

/* One call by one group, as the links see it. */
typedef struct {
    fc_ticks began,
        duration;         /* its last rank's launch, and from then to the last exit; 0 at first */
    fc_ticks disturbance; /* the longest that other traffic may have held it up */
    fc_ticks disturbed_until; /* so that disturbances at the same time count once */
    fc_ticks put_off;         /* how much later it may have begun, behind a call that was held up */
} fc_claimant;

/* What one rank of a call puts on one link. */
typedef struct fc_claim {
    int link;
    float
        connections; /* which each get a fair share; one that is spread over paths counts in part */
    float at_once;   /* the most connections of the whole call that are busy on the link together */
    double peak_Bps; /* the most that they can ask for together */
    fc_ticks busy;   /* how long the link takes for their bytes */
    /* While it is held: */
    fc_claimant *claimant;
    fc_ticks since;
    struct fc_claim *previous, *next; /* on the link */
} fc_claim;

typedef struct fc_claims fc_claims;

/* Hears that a message, which is still held back until `end`, may leave that much later. */
typedef struct fc_doubt_listener {
    void (*doubted)(struct fc_doubt_listener *self, const fc_op *send, fc_ticks end,
                    fc_ticks uncertainty);
} fc_doubt_listener;

/* With `shares_links` false, messages take turns. `is_contended` may be NULL. */
fc_claims *fc_claims_new(const fc_program *program, fc_fabric *fabric, bool shares_links,
                         const bool *is_contended, fc_doubt_listener *listener);
void fc_claims_free(fc_claims *claims);

/* False for a link that nothing can overload, and which need not be claimed. */
bool fc_claims_watch(const fc_claims *claims, int link);

/* The link that is claimed for one of a route. Where routes follow the demand, any traffic between
 * switches can affect any other, so one link stands for all of those. */
int fc_claims_link(const fc_claims *claims, int link);

/* In a large job each link's state is a cache miss, so it pays to ask for several at once. */
void fc_claims_prefetch(const fc_claims *claims, const fc_claim *first, int count);

/* `since` may lie ahead, since a rank sends nothing until it has launched the call. */
void fc_claim_hold(fc_claims *claims, fc_claim *claim, fc_claimant *claimant, fc_ticks since);
void fc_claim_release(fc_claims *claims, fc_claim *claim, fc_ticks now);

/* What the claims that a simulated message met mean for it. */
typedef struct {
    fc_ticks delay, uncertainty;
} fc_interference;

/* A simulated message goes on its links, and has left them. */
void fc_claims_admit(fc_claims *claims, const fc_op *send);
fc_interference fc_claims_dismiss(fc_claims *claims, const fc_op *send, fc_ticks start,
                                  fc_ticks end);
