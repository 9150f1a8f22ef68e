/* Follows simulated messages over claimed links, and estimates how they and the calls delay each
 * other. */
#include "models/runtime/condensing/link_state.h"

/* A simulated message, and what the claims that it met mean for it. */
typedef struct {
    const fc_op *send;
    fc_ticks start, end;
    fc_ticks delay, uncertainty;
} passage;

/* What a message asks of one link. */
typedef struct {
    fc_claimed_link *link;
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
    const fc_hop *hops = found->route.hops;
    fc_prefetch_record(found->uses, found->route.count * sizeof *found->uses);
    for (int i = 0; i < found->route.count; i++)
        fc_prefetch_link(self, hops[i].link);
    const fc_connection_profile *profile = fc_send_profile(self->program, self->fabric, send);
    double unit_bytes = fc_send_wire_correction(self->program, self->fabric, send) *
                        fc_profile_wire_bytes(profile, send->bytes) /
                        (found->subflows * self->fabric->units);
    bool has_crossed_all = false;
    for (int i = 0; i < found->route.count; i++) {
        int link = fc_claims_link(self, hops[i].link);
        if (!fc_claims_watch(self, hops[i].link) || (link != hops[i].link && has_crossed_all))
            continue;
        has_crossed_all |= link != hops[i].link;
        fc_claimed_link *state = fc_claimed_link_of(self, link);
        visit(self,
              (crossing){state, found->uses[i].most_Bps,
                         fc_to_ticks(unit_bytes * hops[i].units / state->capacity_Bps),
                         found->uses[i].subflows},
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
static void add_rival(rivalry *sum, const fc_rival *call, crossing own, const passage *message)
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
    const fc_claimed_link *link = own.link;
    fc_ticks duration = MAX(message->end - message->start, 1),
             occupied = self->shares_links && link != &self->links[self->fabric->link_count]
                            ? MIN(link->most_message_load, duration)
                            : duration;
    rivalry sum = {0};
    for (const fc_claim *next = link->claims; next;) {
        fc_claimant *claimant = next->claimant;
        fc_rival call = {0};
        for (; next && next->claimant == claimant; next = next->next)
            if (next->since < message->end)
                fc_merge_claim(&call, next, message->end);
        if (call.connections == 0)
            continue;
        fc_disturb(claimant, MIN(message->end - MAX(message->start, call.since), occupied),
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
    fc_claimed_link *link = own.link;
    const fc_rival *released = link->released;
    if ((link->claims && fc_was_overloaded(self, link, message->start)) ||
        (released && released->until + released->lateness > message->start))
        meet_claims(self, own, message);
    link->messages -= own.subflows;
    link->message_load = link->messages ? MAX(link->message_load - own.load, 0) : 0;
    link->most_message_load = link->messages ? link->most_message_load : 0;
    if (released && link->messages == 0 && released->until + released->lateness <= message->end)
        fc_pool_release(&self->rivals, g_steal_pointer(&link->released));
    link->used_until = MAX(link->used_until, message->end);
    fc_withdraw_demand(self, link, own.peak_Bps, message->end);
}

static inline void note_held_message(fc_claims *self, crossing own, passage *message)
{
    fc_claimed_link *link = own.link;
    fc_ticks until = message->end + message->delay;
    if (link->held && link->held->until >= until)
        return;
    link->held = link->held ? link->held : fc_pool_take(&self->held_messages);
    *link->held = (fc_held_message){*message->send, until, message->delay + message->uncertainty,
                                    own.load / own.subflows,
                                    MAX(message->end - message->start - own.load, 0)};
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
