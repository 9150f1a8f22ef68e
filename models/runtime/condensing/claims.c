/* Watches whether condensed calls really have their links to themselves. */
#include "models/runtime/condensing/claims.h"

#include "base/pool.h"
#include "models/runtime/route_cache.h"

/* Demands that exceed a capacity by less than this share are rounding. */
static const double ROUNDING = 1e-6;

/* All the claims of one call on one link. */
typedef struct {
    double connections;
    fc_ticks busy, since, until;
    fc_ticks began, duration; /* as in fc_claimant */
    fc_ticks lateness;        /* by which other traffic may have put off `until` */
} rival;

/* A message that has left its links, but is still being held back for the calls that it met. */
typedef struct {
    fc_op send;
    fc_ticks until, delay; /* when it is let go, and the most delay that has been allowed for */
    fc_ticks load, idle;   /* a subflow's time on the link, and the link's idle time meanwhile */
} held_message;

typedef struct {
    fc_claim *claims;
    bool has_rivals; /* its claims have been those of more than one call */
    int messages;    /* their subflows on it now */
    double capacity_Bps, demand_Bps;
    fc_ticks message_load;      /* how long it takes for those messages */
    fc_ticks most_message_load; /* since it last had none */
    fc_ticks used_until;        /* the latest end of a message */
    fc_ticks overloaded_at;     /* when something last left it overloaded */
    rival *released; /* the last call that left it, while that can matter to a message; or NULL */
    held_message *held; /* the one that is held longest; or NULL */
} link_state;

struct fc_claims {
    const fc_program *program;
    fc_fabric *fabric;
    bool shares_links, routes_follow_demand;
    const bool *is_contended;
    link_state *links; /* the fabric's, and then the one that stands for all between switches */
    fc_route_cache *routes;
    fc_pool rivals, held_messages;
    fc_doubt_listener *listener;
};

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

/* The message would really still be on the link, and so be delayed further. */
static void meet_held_message(fc_claims *self, link_state *link, const fc_claim *claim)
{
    const held_message *held = link->held;
    fc_ticks rest = held->until - claim->since;
    if (rest <= 0)
        return;
    double connections = MIN(claim->connections, claim->at_once);
    fc_ticks further = MIN(connections * held->load - held->idle - held->delay, connections * rest);
    disturb(claim->claimant, rest, held->until);
    if (further > 0) {
        self->listener->doubted(self->listener, &held->send, held->until, further);
        link->held->delay += further;
    }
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
    if (link->held)
        meet_held_message(self, link, claim);
    if (link->released)
        claimant->put_off =
            MAX(claimant->put_off, link->released->until + link->released->lateness - since);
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

/* The call holds the link at least until `now`. */
static void merge_claim(rival *all, const fc_claim *claim, fc_ticks now)
{
    const fc_claimant *call = claim->claimant;
    *all = (rival){MIN(all->connections + claim->connections, claim->at_once),
                   all->busy + claim->busy,
                   all->connections > 0 ? MIN(all->since, claim->since) : claim->since,
                   call->duration > 0 ? MAX(call->began + call->duration, now) : FC_NEVER,
                   call->began,
                   call->duration,
                   call->put_off + call->disturbance};
}

static void note_release(fc_claims *self, link_state *link, const fc_claim *claim, fc_ticks now)
{
    bool is_same_call = link->released && link->released->began == claim->claimant->began;
    link->released = link->released ? link->released : fc_pool_take(&self->rivals);
    if (!is_same_call)
        *link->released = (rival){0};
    merge_claim(link->released, claim, now);
    link->released->until = now;
}

void fc_claim_release(fc_claims *self, fc_claim *claim, fc_ticks now)
{
    link_state *link = &self->links[claim->link];
    bool is_late = claim->claimant->put_off + claim->claimant->disturbance > 0,
         is_overrun =
             (link->has_rivals || link->messages) && was_overloaded(self, link, claim->since);
    if (is_late || (is_overrun && link->messages))
        note_release(self, link, claim, now);
    if (is_overrun) {
        if (link->has_rivals)
            meet_rivals(link, claim, now);
        if (link->messages)
            disturb(claim->claimant,
                    MIN(link->message_load, claim->busy * link->messages / claim->connections),
                    now);
    }
    *(claim->previous ? &claim->previous->next : &link->claims) = claim->next;
    if (claim->next)
        claim->next->previous = claim->previous;
    claim->claimant = NULL;
    withdraw(self, link, claim->peak_Bps, now);
}

/* A simulated message, and what the claims that it met mean for it. */
typedef struct {
    const fc_op *send;
    fc_ticks start, end;
    fc_ticks delay, uncertainty;
} passage;

/* What a message asks of one link. */
typedef struct {
    link_state *link;
    double peak_Bps;
    fc_ticks load;
    int subflows;
} crossing;

/* Visits the links of a message. Routes that follow the demand change while it is under way, and so
 * does the number of their hops. The link that stands for those hops is therefore crossed once. */
__attribute__((always_inline)) static inline void
cross_links(fc_claims *self, const fc_op *send, void (*visit)(fc_claims *, crossing, passage *),
            passage *message)
{
    const fc_message_links *found = fc_route_cache_find(self->routes, send);
    if (!found)
        return;
    for (int i = 0; i < found->link_count; i++)
        prefetch_link(self, found->links[i].link);
    const fc_connection_profile *profile = fc_send_profile(self->program, self->fabric, send);
    double unit_bytes = fc_send_wire_correction(self->program, self->fabric, send) *
                        fc_profile_wire_bytes(profile, send->bytes) /
                        (found->subflows * self->fabric->units);
    bool has_crossed_all = false;
    for (const fc_link_use *use = found->links; use < found->links + found->link_count; use++) {
        int link = fc_claims_link(self, use->link);
        if (!fc_claims_watch(self, use->link) || (link != use->link && has_crossed_all))
            continue;
        has_crossed_all |= link != use->link;
        link_state *state = state_of(self, link);
        visit(self,
              (crossing){state, use->most_Bps,
                         fc_to_ticks(unit_bytes * use->units / state->capacity_Bps), use->subflows},
              message);
    }
}

static inline void enter_link(fc_claims *self G_GNUC_UNUSED, crossing own,
                              passage *message G_GNUC_UNUSED)
{
    own.link->messages += own.subflows;
    own.link->demand_Bps += own.peak_Bps;
    own.link->message_load += own.load;
    own.link->most_message_load = MAX(own.link->most_message_load, own.link->message_load);
}

/* What the claims on a link could take of its time from a message, and are expected to. */
typedef struct {
    fc_ticks most, expected, doubt;
    double reach; /* the share of the message that meets them */
} rivalry;

/* Beside c busy connections, a subflow's link works for them c times as long as for it, or until
 * their call has no more to send, which is later if it was held up. They are taken to be busy for
 * their usual share of the time, or half of it while the call still waits for a rank. Connections
 * that pause together give way more than that, but those of a link that is the call's bottleneck
 * never pause. */
static void add_rival(rivalry *sum, const rival *call, crossing own, const passage *message)
{
    static const double LEAST_DOUBT = 1 / 64.0, MOST_DOUBT = 1 / 4.0;
    double each = call->connections / own.subflows;
    fc_ticks from = MAX(message->start, call->since), overlap = MAX(message->end - from, 1),
             whole = MAX(each * own.load, 1),
             met = MIN(whole * overlap / MAX(message->end - message->start, 1), call->busy),
             least = CLAMP(call->until - from, 0, met),
             most = CLAMP(call->until + call->lateness - from, 0, met), likely = (least + most) / 2;
    double waiting = call->duration > 0 ? CLAMP((call->began - from) / overlap, 0, 1) : 1,
           usual = MIN(call->busy / MAX(call->duration, 1), 1),
           busy_share = waiting / 2 + (1 - waiting) * usual;
    sum->most += most;
    sum->expected += likely * busy_share;
    sum->doubt += most - likely + most * MIN(LEAST_DOUBT + each * (1 - busy_share), MOST_DOUBT);
    sum->reach = MAX(sum->reach, likely / whole);
}

/* Estimates how much the claims on one link delay a simulated message, and it them. A message that
 * something else holds back leaves the link idle for a while, and its rivals get that time for
 * nothing. A call loses no more than the time that the link spends on messages. */
static void meet_claims(const fc_claims *self, crossing own, passage *message)
{
    const link_state *link = own.link;
    fc_ticks duration = MAX(message->end - message->start, 1),
             occupied = self->shares_links && link != &self->links[self->fabric->link_count]
                            ? MIN(link->most_message_load, duration)
                            : duration;
    rivalry sum = {0};
    for (const fc_claim *next = link->claims; next;) {
        fc_claimant *claimant = next->claimant;
        rival call = {0};
        for (; next && next->claimant == claimant; next = next->next)
            if (next->since < message->end)
                merge_claim(&call, next, message->end);
        if (call.connections == 0)
            continue;
        disturb(claimant, MIN(message->end - MAX(message->start, call.since), occupied),
                message->end);
        if (self->shares_links)
            add_rival(&sum, &call, own, message);
        else
            sum.most += call.busy;
    }
    if (link->released && link->released->until + link->released->lateness > message->start) {
        /* That call would really have ended later, and put off any that came after it. */
        sum.doubt += sum.most > 0 ? MAX(link->released->until - message->start, 0) : 0;
        add_rival(&sum, link->released, own, message);
    }
    fc_ticks idle = sum.reach * (duration - occupied), most = MAX(sum.most - idle, 0),
             expected = self->shares_links ? MAX(sum.expected - idle, 0) : 0;
    message->delay = MAX(message->delay, expected);
    message->uncertainty =
        MAX(message->uncertainty, MAX(most - expected, MIN(sum.doubt, expected)));
}

static inline void leave_link(fc_claims *self, crossing own, passage *message)
{
    link_state *link = own.link;
    const rival *released = link->released;
    if ((link->claims && was_overloaded(self, link, message->start)) ||
        (released && released->until + released->lateness > message->start))
        meet_claims(self, own, message);
    link->messages -= own.subflows;
    link->message_load = link->messages ? MAX(link->message_load - own.load, 0) : 0;
    link->most_message_load = link->messages ? link->most_message_load : 0;
    if (released && link->messages == 0 && released->until + released->lateness <= message->end)
        fc_pool_release(&self->rivals, g_steal_pointer(&link->released));
    link->used_until = MAX(link->used_until, message->end);
    withdraw(self, link, own.peak_Bps, message->end);
}

static inline void note_held_message(fc_claims *self, crossing own, passage *message)
{
    link_state *link = own.link;
    fc_ticks until = message->end + message->delay;
    if (link->held && link->held->until >= until)
        return;
    link->held = link->held ? link->held : fc_pool_take(&self->held_messages);
    *link->held =
        (held_message){*message->send, until, message->delay + message->uncertainty,
                       own.load / own.subflows, MAX(message->end - message->start - own.load, 0)};
}

void fc_claims_admit(fc_claims *self, const fc_op *send)
{
    cross_links(self, send, enter_link, NULL);
}

fc_interference fc_claims_dismiss(fc_claims *self, const fc_op *send, fc_ticks start, fc_ticks end)
{
    passage message = {send, start, end, 0, 0};
    cross_links(self, send, leave_link, &message);
    message.delay = fc_whole_ticks(message.delay);
    if (message.delay > 0)
        cross_links(self, send, note_held_message, &message);
    return (fc_interference){message.delay, message.uncertainty};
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
                        .rivals.record_bytes = sizeof(rival),
                        .held_messages.record_bytes = sizeof(held_message),
                        .listener = listener,
                        .routes = fc_route_cache_new(program, fabric),
                        .links = g_new0(link_state, fabric->link_count + 1)};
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
