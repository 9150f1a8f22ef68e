/* Follows the bytes of each message over the links, and splits the time that it takes to leave.
 *
 * Serialisation is the part that the sender's own egress link explains. That is the longest of: the
 * message's time alone, its time with an equal share of that link, and the time that the link
 * needed for all the messages that finished meanwhile. Where the CPU's copying set that pace, it is
 * overhead instead. The rest is congestion, caused by other senders further along the route. */
#include "sim/engine/observe/observing.h"

#include "models/runtime/sends.h"

enum { NO_EGRESS = -1 };

/* Traffic that a shortcut has left out has no times, so a timeline cannot show it. */
#define NO_MESSAGE G_MAXUINT

static double bytes_on(const fc_observer *self, fc_hop hop, double bytes)
{
    return bytes * hop.units / self->run.fabric->units;
}

static void count(fc_observer *self, const fc_route *route, double bytes, guint message)
{
    for (const fc_hop *hop = route->hops; hop < route->hops + route->count; hop++) {
        self->link_bytes[hop->link] += bytes_on(self, *hop, bytes);
        if (self->timeline && message != NO_MESSAGE)
            fc_timeline_carry(self->timeline, message, hop->link, bytes_on(self, *hop, bytes));
    }
}

typedef struct {
    fc_observer *observer;
    double times;
    guint message;
} carried_send;

static void carry_subflow(void *context, const fc_route *route, double wire_bytes)
{
    const carried_send *self = context;
    count(self->observer, route, self->times * wire_bytes, self->message);
}

static void carry(fc_observer *self, const fc_op *send, double times, guint message)
{
    fc_send_visit_subflows(self->run.program, self->run.fabric, send, &self->route, carry_subflow,
                           &(carried_send){self, times, message});
}

void fc_observer_carry(fc_observer *self, const fc_op *send, double times)
{
    carry(self, send, times, NO_MESSAGE);
}

void fc_observe_message(fc_observer *self, const fc_op *send, fc_ticks left, fc_ticks arrival)
{
    guint message = self->timeline ? fc_timeline_send(self->timeline, send, *self->run.now) : 0;
    carry(self, send, 1, message);
    if (self->timeline)
        fc_timeline_deliver(self->timeline, message, left, arrival);
}

void fc_observe_admit(fc_observer *self, fc_request *send)
{
    fc_request_notes *notes = fc_notes_of(self, send);
    *notes = (fc_request_notes){
        .event = self->now, .ready = self->now, .held_up_by = -1, .egress = NO_EGRESS};
    if (self->timeline)
        notes->message = fc_timeline_send(self->timeline, &send->op, *self->run.now);
}

/* The hop of the sender's NIC or, inside a node, the first hop. NULL for an empty route. */
static const fc_hop *egress_of(const fc_fabric *fabric, const fc_route *route)
{
    for (const fc_hop *hop = route->hops; hop < route->hops + route->count; hop++)
        if (hop->link >= fabric->first_port_link && hop->link < fabric->first_internal_link)
            return hop;
    return route->count ? route->hops : NULL;
}

/* Brings a link's `share_bytes` up to now, and then counts a message in (1) or out (-1). */
static fc_egress *count_at_egress(fc_observer *self, int link, int change)
{
    fc_egress *egress = &self->egresses[link];
    if (egress->messages)
        egress->share_bytes += fc_to_seconds(*self->run.now - egress->since) *
                               fc_fabric_capacity(self->run.fabric, link) / egress->messages;
    egress->since = *self->run.now;
    egress->messages += change;
    return egress;
}

void fc_observe_subflow(fc_observer *self, fc_request *send, const fc_route *route, double bytes)
{
    fc_request_notes *notes = fc_notes_of(self, send);
    count(self, route, bytes, notes->message);
    const fc_hop *egress = egress_of(self->run.fabric, route);
    if (egress && notes->egress == NO_EGRESS) {
        notes->egress = egress->link;
        notes->done_bytes_before = self->egresses[egress->link].done_bytes;
        notes->share_bytes_before = count_at_egress(self, egress->link, 1)->share_bytes;
    }
    if (egress && notes->egress == egress->link)
        notes->egress_bytes += bytes_on(self, *egress, bytes);
}

void fc_observe_alone(fc_observer *self, fc_request *send, fc_ticks alone, fc_ticks copying)
{
    fc_notes_of(self, send)->copying = copying;
    fc_notes_of(self, send)->alone = alone;
}

void fc_observe_sent(fc_observer *self, fc_request *send)
{
    const fc_request_notes *notes = fc_notes_of(self, send);
    if (notes->alone > 0 && notes->egress != NO_EGRESS)
        self->egresses[notes->egress].done_bytes += notes->egress_bytes;
}

void fc_observe_left(fc_observer *self, fc_request *send)
{
    static const double ROUNDING_TICKS = 2, ROUNDING_SHARE = 1e-6;
    fc_request_notes *notes = fc_notes_of(self, send);
    fc_ticks taken = *self->run.now - notes->ready.end, needed = notes->alone;
    if (notes->egress != NO_EGRESS) {
        const fc_egress *egress = count_at_egress(self, notes->egress, -1);
        double share_bytes = egress->share_bytes - notes->share_bytes_before;
        needed = MAX(needed, fc_to_ticks((egress->done_bytes - notes->done_bytes_before) /
                                         fc_fabric_capacity(self->run.fabric, notes->egress)));
        needed =
            MAX(needed,
                share_bytes > 0 ? fc_whole_ticks(taken * notes->egress_bytes / share_bytes) : 0);
    }
    if (needed + ROUNDING_TICKS > taken * (1 - ROUNDING_SHARE))
        needed = taken;
    bool copying_limits =
        notes->copying > 0 && notes->copying + ROUNDING_TICKS > needed * (1 - ROUNDING_SHARE);
    fc_trail uncongested = fc_trail_extend(
        notes->ready, needed, copying_limits ? FC_CAUSE_OVERHEAD : FC_CAUSE_SERIALISATION);
    notes->congested = taken - needed;
    notes->event = self->now = fc_trail_extend(uncongested, notes->congested, FC_CAUSE_CONGESTION);
}

static fc_observer *observer_of(fc_pause_listener *pauses)
{
    return (fc_observer *)(void *)((char *)pauses - offsetof(fc_observer, pauses));
}

static void paused(fc_pause_listener *pauses, int link, int next, int root, fc_ticks duration)
{
    fc_trees_add_pause(observer_of(pauses)->run.trees, link, next, root, duration);
}

static void held_up(fc_pause_listener *pauses, fc_network_message *victim, int root)
{
    fc_notes_of(observer_of(pauses), &victim->request)->held_up_by = root;
}

fc_pause_listener *fc_observer_pauses(fc_observer *self)
{
    self->pauses = (fc_pause_listener){paused, held_up};
    return self->run.trees ? &self->pauses : NULL;
}

/* A rehearsal's ranks have other numbers in the run. A switch that reduces is no rank. */
static void add_victim(fc_observer *self, fc_request *send, fc_ticks taken, fc_ticks queued)
{
    const fc_request_notes *notes = fc_notes_of(self, send);
    const fc_fabric *fabric = self->run.fabric;
    int from = send->op.rank, to = send->op.peer;
    if (MAX(from, to) >= self->run.program->ranks)
        return;
    fc_ticks lost = notes->congested + queued;
    fc_trees_add_victim(self->run.trees, notes->held_up_by,
                        (fc_victim){fabric->outer_ranks ? fabric->outer_ranks[from] : from,
                                    fabric->outer_ranks ? fabric->outer_ranks[to] : to,
                                    fabric->locations[from].node, fabric->locations[to].node,
                                    notes->egress, MAX(taken - lost, 1), lost});
}

/* From here on the send's `ready` trail ends when its first byte arrives. */
void fc_observe_delivery(fc_observer *self, fc_request *send, fc_ticks left, fc_ticks latency,
                         fc_ticks queued)
{
    fc_request_notes *notes = fc_notes_of(self, send);
    if (notes->held_up_by >= 0)
        add_victim(self, send, left + latency - notes->ready.end, queued);
    notes->event = fc_trail_extend(fc_trail_extend(notes->event, queued, FC_CAUSE_CONGESTION),
                                   latency - queued, FC_CAUSE_LATENCY);
    notes->ready = fc_trail_extend(fc_trail_extend(notes->ready, queued, FC_CAUSE_CONGESTION),
                                   latency - queued, FC_CAUSE_LATENCY);
    if (self->timeline)
        fc_timeline_deliver(self->timeline, notes->message, left, left + latency);
}
