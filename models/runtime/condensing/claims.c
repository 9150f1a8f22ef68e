/* Holds and releases the claims of condensed calls, and notes where they meet one another. */
#include "models/runtime/condensing/link_state.h"

bool fc_claims_watch(const fc_claims *self, int link)
{
    return !self->is_contended || self->is_contended[link];
}

int fc_claims_link(const fc_claims *self, int link)
{
    return self->routes_follow_demand && link < self->fabric->first_port_link
               ? self->fabric->link_count
               : link;
}

void fc_claims_prefetch(const fc_claims *self, const fc_claim *first, int count)
{
    for (int i = 0; i < count; i++)
        fc_prefetch_link(self, first[i].link);
}

/* The message would really still be on the link, and so be delayed further. */
static void meet_held_message(fc_claims *self, fc_claimed_link *link, const fc_claim *claim)
{
    const fc_held_message *held = link->held;
    fc_ticks rest = held->until - claim->since;
    if (rest <= 0)
        return;
    double connections = MIN(claim->connections, claim->at_once);
    fc_ticks further = MIN(connections * held->load - held->idle - held->delay, connections * rest);
    fc_disturb(claim->claimant, rest, held->until);
    if (further > 0) {
        self->listener->doubted(self->listener, &held->send, held->until, further);
        link->held->delay += further;
    }
}

void fc_claim_hold(fc_claims *self, fc_claim *claim, fc_claimant *claimant, fc_ticks since)
{
    fc_claimed_link *link = fc_claimed_link_of(self, claim->link);
    g_assert(!claim->claimant);
    link->has_rivals = link->claims && (link->has_rivals || link->claims->claimant != claimant);
    claim->claimant = claimant;
    claim->since = since;
    claim->previous = NULL;
    claim->next = link->claims;
    if (link->claims)
        link->claims->previous = claim;
    link->claims = claim;
    link->demand_Bps += claim->peak_Bps;
    if (link->used_until > since)
        fc_disturb(claimant, link->used_until - since, link->used_until);
    if (link->held)
        meet_held_message(self, link, claim);
    if (link->released)
        claimant->put_off =
            MAX(claimant->put_off, link->released->until + link->released->lateness - since);
}

/* Calls on a link that is asked for k times its capacity take k times as long, and so overlap
 * for longer too. */
static void meet_rivals(const fc_claimed_link *link, const fc_claim *claim, fc_ticks now)
{
    double stretch = MAX(link->demand_Bps / link->capacity_Bps, 2);
    for (const fc_claim *other = link->claims; other; other = other->next) {
        fc_ticks overlap = now - MAX(claim->since, other->since);
        if (other->claimant != claim->claimant && overlap > 0) {
            fc_disturb(claim->claimant, stretch * overlap, now);
            fc_disturb(other->claimant, stretch * overlap, now);
        }
    }
}

static void note_release(fc_claims *self, fc_claimed_link *link, const fc_claim *claim,
                         fc_ticks now)
{
    bool is_same_call = link->released && link->released->began == claim->claimant->began;
    link->released = link->released ? link->released : fc_pool_take(&self->rivals);
    if (!is_same_call)
        *link->released = (fc_rival){0};
    fc_merge_claim(link->released, claim, now);
    link->released->until = now;
}

void fc_claim_release(fc_claims *self, fc_claim *claim, fc_ticks now)
{
    fc_claimed_link *link = &self->links[claim->link];
    bool is_late = claim->claimant->put_off + claim->claimant->disturbance > 0,
         is_overrun =
             (link->has_rivals || link->messages) && fc_was_overloaded(self, link, claim->since);
    if (is_late || (is_overrun && link->messages))
        note_release(self, link, claim, now);
    if (is_overrun) {
        if (link->has_rivals)
            meet_rivals(link, claim, now);
        if (link->messages)
            fc_disturb(claim->claimant,
                       MIN(link->message_load, claim->busy * link->messages / claim->connections),
                       now);
    }
    *(claim->previous ? &claim->previous->next : &link->claims) = claim->next;
    if (claim->next)
        claim->next->previous = claim->previous;
    claim->claimant = NULL;
    fc_withdraw_demand(self, link, claim->peak_Bps, now);
}

fc_claims *fc_claims_new(const fc_program *program, fc_fabric *fabric, bool shares_links,
                         const bool *is_contended, fc_doubt_listener *listener)
{
    fc_claims *self = g_new(fc_claims, 1);
    *self = (fc_claims){.program = program,
                        .fabric = fabric,
                        .shares_links = shares_links,
                        .is_contended = is_contended,
                        .routes_follow_demand = fc_router_follows_demand(fabric->router),
                        .rivals.record_bytes = sizeof(fc_rival),
                        .held_messages.record_bytes = sizeof(fc_held_message),
                        .listener = listener,
                        .routes = fc_route_cache_new(program, fabric),
                        .links = g_new0(fc_claimed_link, fabric->link_count + 1)};
    return self;
}

void fc_claims_free(fc_claims *self)
{
    fc_route_cache_free(self->routes);
    fc_pool_clear(&self->rivals);
    fc_pool_clear(&self->held_messages);
    g_free(self->links);
    g_free(self);
}
