/* What claims.c and interference.c know of each link. */
#pragma once

#include "base/pool.h"
#include "models/runtime/condensing/claims.h"
#include "models/runtime/route_cache.h"

/* All the claims of one call on one link. */
typedef struct {
    double connections;
    fc_ticks busy, since, until;
    fc_ticks began, duration; /* as in fc_claimant */
    fc_ticks lateness;        /* by which other traffic may have put off `until` */
} fc_rival;

/* A message that has left its links, but is still being held back for the calls that it met. */
typedef struct {
    fc_op send;
    fc_ticks until, delay; /* when it is let go, and the most delay that has been allowed for */
    fc_ticks load, idle;   /* a subflow's time on the link, and the link's idle time meanwhile */
} fc_held_message;

typedef struct {
    fc_claim *claims;
    bool has_rivals; /* its claims have been those of more than one call */
    int messages;    /* their subflows on it now */
    double capacity_Bps, demand_Bps;
    fc_ticks message_load;      /* how long it takes for those messages */
    fc_ticks most_message_load; /* since it last had none */
    fc_ticks used_until;        /* the latest end of a message */
    fc_ticks overloaded_at;     /* when something last left it overloaded */
    fc_rival
        *released; /* the last call that left it, while that can matter to a message; or NULL */
    fc_held_message *held; /* the one that is held longest; or NULL */
} fc_claimed_link;

struct fc_claims {
    const fc_program *program;
    fc_fabric *fabric;
    bool shares_links, routes_follow_demand;
    const bool *is_contended;
    fc_claimed_link
        *links; /* the fabric's, and then the one that stands for all between switches */
    fc_route_cache *routes;
    fc_pool rivals, held_messages;
    fc_doubt_listener *listener;
};

static inline fc_claimed_link *fc_claimed_link_of(fc_claims *self, int link)
{
    fc_claimed_link *state = &self->links[link];
    if (state->capacity_Bps == 0)
        state->capacity_Bps = link < self->fabric->link_count
                                  ? fc_fabric_capacity(self->fabric, link)
                                  : self->fabric->platform->link->bandwidth_Bps;
    return state;
}

/* Under LogGP messages take turns, and so delay one another even on a link that has room. */
static inline bool fc_is_overloaded(const fc_claims *self, const fc_claimed_link *link)
{
    static const double ROUNDING = 1e-6;
    return !self->shares_links || link == &self->links[self->fabric->link_count] ||
           link->demand_Bps > link->capacity_Bps * (1 + ROUNDING);
}

static inline bool fc_was_overloaded(const fc_claims *self, const fc_claimed_link *link,
                                     fc_ticks since)
{
    return fc_is_overloaded(self, link) || link->overloaded_at > since;
}

static inline void fc_withdraw_demand(const fc_claims *self, fc_claimed_link *link, double peak_Bps,
                                      fc_ticks now)
{
    if (fc_is_overloaded(self, link))
        link->overloaded_at = now;
    link->demand_Bps = link->claims || link->messages ? link->demand_Bps - peak_Bps : 0;
}

/* The call may have been held up for `length`, in a stretch of time that lasts until `end`. */
static inline void fc_disturb(fc_claimant *call, fc_ticks length, fc_ticks end)
{
    fc_ticks fresh = call->disturbance > 0 ? MIN(length, end - call->disturbed_until) : length;
    if (fresh <= 0)
        return;
    call->disturbance += fresh;
    call->disturbed_until = end;
}

FC_PREFETCHING void fc_prefetch_link(const fc_claims *self, int link)
{
    fc_prefetch_record(&self->links[link], sizeof *self->links);
}

/* The call holds the link at least until `now`. */
static inline void fc_merge_claim(fc_rival *all, const fc_claim *claim, fc_ticks now)
{
    const fc_claimant *call = claim->claimant;
    *all = (fc_rival){MIN(all->connections + claim->connections, claim->at_once),
                      all->busy + claim->busy,
                      all->connections > 0 ? MIN(all->since, claim->since) : claim->since,
                      call->duration > 0 ? MAX(call->began + call->duration, now) : FC_NEVER,
                      call->began,
                      call->duration,
                      call->put_off + call->disturbance};
}
