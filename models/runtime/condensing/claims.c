/* Watches whether condensed calls really have their links to themselves. */
#include "models/runtime/condensing/claims.h"

/* Demands that exceed a capacity by less than this share are rounding. */
static const double ROUNDING = 1e-6;

typedef struct {
    fc_claim *claims;
    bool has_rivals; /* its claims have been those of more than one call */
    int messages;    /* on it now */
    double capacity_Bps, demand_Bps;
    fc_ticks message_load;  /* how long it takes for those messages */
    fc_ticks used_until;    /* the latest end of a message */
    fc_ticks overloaded_at; /* when something last left it overloaded */
    fc_ticks released_at;   /* when a claim last left it to messages */
    double released_connections;
} link_state;

struct fc_claims {
    const fc_program *program;
    fc_fabric *fabric;
    bool shares_links, routes_follow_demand;
    link_state *links; /* the fabric's, and then the one that stands for all between switches */
    fc_route route;
};

int fc_claims_link(const fc_claims *self, int link)
{
    return self->routes_follow_demand && link < self->fabric->first_port_link
               ? self->fabric->link_count
               : link;
}

static link_state *state_of(fc_claims *self, int link)
{
    link_state *state = &self->links[link];
    if (state->capacity_Bps == 0)
        state->capacity_Bps = link < self->fabric->link_count
                                  ? fc_fabric_capacity(self->fabric, link)
                                  : self->fabric->platform->link->bandwidth_Bps;
    return state;
}

/* Under LogGP messages take turns, and so delay one another even on a link that has room. */
static bool is_overloaded(const fc_claims *self, const link_state *link)
{
    return !self->shares_links || link == &self->links[self->fabric->link_count] ||
           link->demand_Bps > link->capacity_Bps * (1 + ROUNDING);
}

static bool was_overloaded(const fc_claims *self, const link_state *link, fc_ticks since)
{
    return is_overloaded(self, link) || link->overloaded_at > since;
}

static void withdraw(const fc_claims *self, link_state *link, double peak_Bps, fc_ticks now)
{
    if (is_overloaded(self, link))
        link->overloaded_at = now;
    link->demand_Bps = link->claims || link->messages ? link->demand_Bps - peak_Bps : 0;
}

/* The call may have been held up for `length`, in a stretch of time that lasts until `end`. */
static void disturb(fc_claimant *call, fc_ticks length, fc_ticks end)
{
    fc_ticks fresh = call->disturbance > 0 ? MIN(length, end - call->disturbed_until) : length;
    if (fresh <= 0)
        return;
    call->disturbance += fresh;
    call->disturbed_until = end;
}

/* It must be inlined, or GCC drops the call as having no effect. */
__attribute__((always_inline)) static inline void prefetch_link(const fc_claims *self, int link)
{
    __builtin_prefetch(&self->links[link]);
    __builtin_prefetch((const char *)&self->links[link + 1] - 1);
}

void fc_claims_prefetch(const fc_claims *self, const fc_claim *first, int count)
{
    for (int i = 0; i < count; i++)
        prefetch_link(self, first[i].link);
}

void fc_claim_hold(fc_claims *self, fc_claim *claim, fc_claimant *claimant, fc_ticks since)
{
    link_state *link = state_of(self, claim->link);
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
        disturb(claimant, link->used_until - since, link->used_until);
}

/* Calls on a link that is asked for k times its capacity take k times as long, and so overlap
 * for longer too. */
static void meet_rivals(const link_state *link, const fc_claim *claim, fc_ticks now)
{
    double stretch = MAX(link->demand_Bps / link->capacity_Bps, 2);
    for (const fc_claim *other = link->claims; other; other = other->next) {
        fc_ticks overlap = now - MAX(claim->since, other->since);
        if (other->claimant != claim->claimant && overlap > 0) {
            disturb(claim->claimant, stretch * overlap, now);
            disturb(other->claimant, stretch * overlap, now);
        }
    }
}

void fc_claim_release(fc_claims *self, fc_claim *claim, fc_ticks now)
{
    link_state *link = &self->links[claim->link];
    if ((link->has_rivals || link->messages) && was_overloaded(self, link, claim->since)) {
        if (link->has_rivals)
            meet_rivals(link, claim, now);
        if (link->messages) {
            disturb(claim->claimant,
                    MIN(link->message_load, claim->busy * link->messages / claim->connections),
                    now);
            link->released_connections =
                claim->connections + (link->released_at == now ? link->released_connections : 0);
            link->released_at = now;
        }
    }
    *(claim->previous ? &claim->previous->next : &link->claims) = claim->next;
    if (claim->next)
        claim->next->previous = claim->previous;
    claim->claimant = NULL;
    withdraw(self, link, claim->peak_Bps, now);
}

/* A simulated message, and what the claims that it met mean for it. */
typedef struct {
    fc_claims *claims;
    fc_ticks start, end;
    fc_ticks delay, uncertainty;
} passage;

/* What one subflow of a message asks of one link of its route. */
typedef struct {
    link_state *link;
    double peak_Bps;
    fc_ticks load;
} crossing;

static crossing cross(fc_claims *self, fc_hop hop, double bottleneck_Bps, double wire_bytes)
{
    link_state *link = state_of(self, fc_claims_link(self, hop.link));
    double share = (double)hop.units / self->fabric->units;
    return (crossing){link, bottleneck_Bps * share,
                      fc_to_ticks(wire_bytes * share / link->capacity_Bps)};
}

/* Routes that follow the demand change while a message is under way, and so does the number of
 * their hops. The link that stands for those hops is therefore crossed once. */
static bool is_repeated(const fc_claims *self, const fc_route *route, int index)
{
    return index > 0 && fc_claims_link(self, route->hops[index].link) ==
                            fc_claims_link(self, route->hops[index - 1].link);
}

static void enter_links(void *context, const fc_route *route, double wire_bytes)
{
    fc_claims *self = context;
    for (int i = 0; i < route->count; i++)
        prefetch_link(self, route->hops[i].link);
    double bottleneck_Bps = fc_fabric_bottleneck(self->fabric, route);
    for (int i = 0; i < route->count; i++) {
        if (is_repeated(self, route, i))
            continue;
        crossing own = cross(self, route->hops[i], bottleneck_Bps, wire_bytes);
        own.link->messages++;
        own.link->demand_Bps += own.peak_Bps;
        own.link->message_load += own.load;
    }
}

/* Estimates how much the claims on one link delay a simulated message.
 * Beside c busy connections a message takes 1 + c times as long, and beside idle ones no longer
 * than alone. It is delayed as if they were busy for their usual share of the time, or half of it
 * where that is not known yet. The truth lies between the two, and where the connections are never
 * idle, within a quarter of their distance. */
static void meet_claims(passage *self, crossing own)
{
    const link_state *link = own.link;
    bool takes_turns = !self->claims->shares_links;
    fc_ticks duration = MAX(self->end - self->start, 1), most = 0;
    double busy_share = 0;
    for (const fc_claim *claim = link->claims; claim; claim = claim->next) {
        fc_ticks overlap = self->end - MAX(self->start, claim->since);
        if (overlap <= 0)
            continue;
        fc_claimant *call = claim->claimant;
        disturb(call, overlap, self->end);
        most += takes_turns ? claim->busy
                            : MIN(claim->connections * own.load * overlap / duration, claim->busy);
        busy_share =
            call->duration > 0 ? busy_share + claim->busy / call->duration : MAX(busy_share, 0.5);
    }
    fc_ticks expected = takes_turns ? 0 : most * MIN(busy_share, 1);
    if (link->released_at > self->start)
        most +=
            link->released_connections * own.load * (link->released_at - self->start) / duration;
    self->delay = MAX(self->delay, expected);
    self->uncertainty = MAX(self->uncertainty, MAX(most - expected, most / 4));
}

static void leave_links(void *context, const fc_route *route, double wire_bytes)
{
    passage *self = context;
    for (int i = 0; i < route->count; i++)
        prefetch_link(self->claims, route->hops[i].link);
    double bottleneck_Bps = fc_fabric_bottleneck(self->claims->fabric, route);
    for (int i = 0; i < route->count; i++) {
        if (is_repeated(self->claims, route, i))
            continue;
        crossing own = cross(self->claims, route->hops[i], bottleneck_Bps, wire_bytes);
        link_state *link = own.link;
        if (was_overloaded(self->claims, link, self->start))
            meet_claims(self, own);
        link->messages--;
        link->message_load = link->messages ? MAX(link->message_load - own.load, 0) : 0;
        link->used_until = MAX(link->used_until, self->end);
        withdraw(self->claims, link, own.peak_Bps, self->end);
    }
}

void fc_claims_admit(fc_claims *self, const fc_op *send)
{
    fc_send_visit_subflows(self->program, self->fabric, send, &self->route, enter_links, self);
}

fc_interference fc_claims_dismiss(fc_claims *self, const fc_op *send, fc_ticks start, fc_ticks end)
{
    passage message = {self, start, end, 0, 0};
    fc_send_visit_subflows(self->program, self->fabric, send, &self->route, leave_links, &message);
    return (fc_interference){fc_whole_ticks(message.delay), message.uncertainty};
}

fc_claims *fc_claims_new(const fc_program *program, fc_fabric *fabric, bool shares_links)
{
    fc_claims *self = g_new(fc_claims, 1);
    *self = (fc_claims){.program = program,
                        .fabric = fabric,
                        .shares_links = shares_links,
                        .routes_follow_demand = fc_router_follows_demand(fabric->router),
                        .links = g_new0(link_state, fabric->link_count + 1)};
    return self;
}

void fc_claims_free(fc_claims *self)
{
    fc_route_clear(&self->route);
    g_free(self->links);
    g_free(self);
}
