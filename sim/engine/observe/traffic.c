/* Follows the bytes of each message over the links, and splits its time on the wire.
 *
 * A message is serialised for as long as it would take alone, or with an equal share of its door,
 * or as the door needs for all that it lets out meanwhile; where the CPU's copying sets that pace,
 * it is overhead. Whatever it takes beyond that, it has lost to others further on. */
#include "sim/engine/observe/observing.h"

enum { NO_DOOR = -1 };

static double bytes_on(const fc_observer *self, fc_hop hop, double bytes)
{
    return bytes * hop.units / self->executor->fabric->units;
}

static void count(fc_observer *self, const fc_route *route, double bytes, guint message)
{
    for (const fc_hop *hop = route->hops; hop < route->hops + route->count; hop++) {
        self->link_bytes[hop->link] += bytes_on(self, *hop, bytes);
        if (self->timeline)
            fc_timeline_carry(self->timeline, message, hop->link, bytes_on(self, *hop, bytes));
    }
}

typedef struct {
    fc_observer *observer;
    double times;
    guint message;
} carriage;

static void carry_subflow(void *context, const fc_route *route, double wire_bytes)
{
    const carriage *self = context;
    count(self->observer, route, self->times * wire_bytes, self->message);
}

static void carry(fc_observer *self, const fc_op *send, double times, guint message)
{
    fc_send_visit_subflows(self->executor->program, self->executor->fabric, send, &self->route,
                           carry_subflow, &(carriage){self, times, message});
}

void fc_observer_carry(fc_observer *self, const fc_op *send, double times)
{
    carry(self, send, times, 0);
}

void fc_observe_message(fc_observer *self, const fc_op *send, fc_ticks left, fc_ticks arrival)
{
    guint message =
        self->timeline ? fc_timeline_send(self->timeline, send, self->executor->now) : 0;
    carry(self, send, 1, message);
    if (self->timeline)
        fc_timeline_deliver(self->timeline, message, left, arrival);
}

void fc_observe_admit(fc_observer *self, fc_request *send)
{
    fc_notes *notes = fc_notes_of(self, send);
    *notes = (fc_notes){.event = self->now, .ready = self->now, .door = NO_DOOR};
    if (self->timeline)
        notes->message = fc_timeline_send(self->timeline, &send->op, self->executor->now);
}

/* The sender's NIC or, inside a node, the first link. */
static const fc_hop *door_of(const fc_fabric *fabric, const fc_route *route)
{
    for (const fc_hop *hop = route->hops; hop < route->hops + route->count; hop++)
        if (hop->link >= fabric->first_port_link && hop->link < fabric->first_internal_link)
            return hop;
    return route->count ? route->hops : NULL;
}

/* Brings a door's share up to now, and then counts a message in or out. */
static fc_door *pass_door(fc_observer *self, int link, int change)
{
    fc_door *door = &self->doors[link];
    if (door->messages)
        door->share_bytes += fc_to_seconds(self->executor->now - door->since) *
                             fc_fabric_capacity(self->executor->fabric, link) / door->messages;
    door->since = self->executor->now;
    door->messages += change;
    return door;
}

void fc_observe_subflow(fc_observer *self, fc_request *send, const fc_route *route, double bytes)
{
    fc_notes *notes = fc_notes_of(self, send);
    count(self, route, bytes, notes->message);
    const fc_hop *door = door_of(self->executor->fabric, route);
    if (door && notes->door == NO_DOOR) {
        notes->door = door->link;
        notes->door_done_bytes = self->doors[door->link].done_bytes;
        notes->door_share_bytes = pass_door(self, door->link, 1)->share_bytes;
    }
    if (door && notes->door == door->link)
        notes->door_bytes += bytes_on(self, *door, bytes);
}

void fc_observe_alone(fc_observer *self, fc_request *send, fc_ticks alone, fc_ticks copying)
{
    fc_notes_of(self, send)->copying = copying;
    fc_notes_of(self, send)->alone = alone;
}

void fc_observe_sent(fc_observer *self, fc_request *send)
{
    const fc_notes *notes = fc_notes_of(self, send);
    self->doors[notes->door].done_bytes += notes->door_bytes;
}

/* From here on the send's `ready` is the arrival of its first byte. */
void fc_observe_left(fc_observer *self, fc_request *send, fc_ticks latency)
{
    static const double ROUNDING_TICKS = 2, ROUNDING_SHARE = 1e-6;
    fc_notes *notes = fc_notes_of(self, send);
    fc_ticks now = self->executor->now, taken = now - notes->ready.end, needed = notes->alone;
    if (notes->door != NO_DOOR) {
        const fc_door *door = pass_door(self, notes->door, -1);
        double share_bytes = door->share_bytes - notes->door_share_bytes;
        needed = MAX(needed, fc_to_ticks((door->done_bytes - notes->door_done_bytes) /
                                         fc_fabric_capacity(self->executor->fabric, notes->door)));
        needed = MAX(needed,
                     share_bytes > 0 ? fc_whole_ticks(taken * notes->door_bytes / share_bytes) : 0);
    }
    if (needed + ROUNDING_TICKS > taken * (1 - ROUNDING_SHARE))
        needed = taken;
    self->now = fc_trail_extend(
        fc_trail_extend(notes->ready, needed,
                        notes->copying + ROUNDING_TICKS > needed * (1 - ROUNDING_SHARE) &&
                                notes->copying > 0
                            ? FC_CAUSE_OVERHEAD
                            : FC_CAUSE_SERIALISATION),
        taken - needed, FC_CAUSE_CONGESTION);
    notes->ready = fc_trail_extend(notes->ready, latency, FC_CAUSE_LATENCY);
    if (self->timeline)
        fc_timeline_deliver(self->timeline, notes->message, now, now + latency);
}
