/* Max-min fair rates, by progressive filling over the flows whose rate can change. */
#include "sim/network/flow/sharing.h"

#include "base/heap.h"
#include "base/prefetch.h"
#include "sim/network/flow/unlisted.h"

static const double SAME = FC_SAME_RATE;

/* A flow on a link, and which of its crossings that is. */
typedef struct {
    fc_share *share;
    fc_crossing *crossing;
} passage;

/* A capacity or a load is a rate in bytes a second, multiplied by units. A flow's units on a link
 * say what share of its bytes cross that link; see fc_hop. */
typedef struct {
    double capacity;
    double load; /* of the flows that are not open */
    passage *flows;
    uint32_t count, room;
    int64_t units; /* of all its flows */
    int held;      /* how many flows have it as their bottleneck */
    bool touched; /* the next update must look at it: an open flow crosses it, or a flow has left */
    bool reserved; /* it has had a reservation since they were last cancelled */
    /* While filling: */
    double spare, fastest_Bps;
    int64_t open_units, unfrozen_units;
} shared_link;

typedef struct {
    void **items;
    size_t count, room;
} list;

struct fc_sharing {
    fc_solver_setup setup;
    shared_link *links;
    list open;             /* of fc_share */
    list touched, used;    /* of shared_link; a used link has had a flow */
    fc_heap levels;        /* while filling: links by the rate at which they become full */
    fc_unlisted *unlisted; /* NULL until a flow has unlisted links */
};

static inline void push(list *items, void *item)
{
    if (items->count == items->room) {
        items->room = 2 * items->room + 64;
        items->items = g_renew(void *, items->items, items->room);
    }
    items->items[items->count++] = item;
}

fc_sharing *fc_sharing_new(const fc_solver_setup *setup)
{
    fc_sharing *self = g_new0(fc_sharing, 1);
    self->setup = *setup;
    self->links = g_new0(shared_link, setup->link_count);
    return self;
}

void fc_sharing_free(fc_sharing *self)
{
    for (size_t i = 0; i < self->used.count; i++)
        g_free(((shared_link *)self->used.items[i])->flows);
    g_free(self->links);
    g_free(self->open.items);
    g_free(self->touched.items);
    g_free(self->used.items);
    fc_heap_clear(&self->levels);
    g_clear_pointer(&self->unlisted, fc_unlisted_free);
    g_free(self);
}

static inline void touch(fc_sharing *self, shared_link *on)
{
    if (!on->touched)
        push(&self->touched, on);
    on->touched = true;
}

static void open_flow(fc_sharing *self, fc_share *flow)
{
    flow->open = true;
    push(&self->open, flow);
    if (flow->bottleneck != FC_NO_BOTTLENECK)
        self->links[flow->bottleneck].held -= flow->weight;
    for (int i = 0; i < flow->crossing_count; i++) {
        shared_link *on = &self->links[flow->crossings[i].link];
        int64_t units = (int64_t)flow->crossings[i].units * flow->weight;
        on->load -= flow->rate_Bps * (double)units;
        on->open_units += units;
        touch(self, on);
    }
}

static void make_room(fc_sharing *self, shared_link *on)
{
    if (on->room == 0) {
        on->capacity = self->setup.capacity_Bps(self->setup.links, (int)(on - self->links)) *
                       self->setup.route_units;
        push(&self->used, on);
    }
    on->room += on->room / 2 + 3;
    on->flows = g_renew(passage, on->flows, on->room);
}

static inline void enter_link(fc_sharing *self, fc_share *flow, fc_crossing *crossing)
{
    shared_link *on = &self->links[crossing->link];
    if (on->count == on->room)
        make_room(self, on);
    if (self->unlisted)
        self->unlisted->links[crossing->link].is_listed = true;
    crossing->place = on->count;
    on->flows[on->count++] = (passage){flow, crossing};
}

static inline void leave_link(fc_sharing *self, shared_link *on, fc_crossing crossing)
{
    if (self->unlisted && on->count == 1)
        self->unlisted->links[crossing.link].is_listed = false;
    if (crossing.place == --on->count)
        return;
    on->flows[crossing.place] = on->flows[on->count];
    on->flows[crossing.place].crossing->place = crossing.place;
}

static inline void unload(shared_link *on, fc_crossing crossing, double rate_Bps)
{
    on->units -= (int)crossing.units;
    on->load = on->units > on->open_units ? on->load - rate_Bps * (int)crossing.units : 0;
}

/* In a large fabric each link of a route is a cache miss. */
FC_PREFETCHING void prefetch_links(const fc_sharing *self, const fc_share *flow)
{
    enum { MOST_CACHED_LINKS = 2048 };
    for (int i = 0; self->used.count > MOST_CACHED_LINKS && i < flow->crossing_count; i++)
        fc_prefetch_record(&self->links[flow->crossings[i].link], sizeof(shared_link));
}

/* No rate changes, since the links have room. To find only the flows of one link would take a
 * search, which a crowded fabric would need for every start. */
static void list_all_flows(fc_sharing *self)
{
    for (GPtrArray *flows = self->unlisted->flows; flows->len;) {
        fc_share *flow = flows->pdata[flows->len - 1];
        fc_unlisted_remove(self->unlisted, flow);
        for (; flow->unlisted_count; flow->unlisted_count--) {
            fc_crossing *crossing = &flow->crossings[flow->crossing_count++];
            shared_link *on = &self->links[crossing->link];
            enter_link(self, flow, crossing);
            on->units += (int)crossing->units;
            if (flow->open) {
                on->open_units += (int)crossing->units;
                touch(self, on);
            } else {
                on->load += flow->rate_Bps * (int)crossing->units;
            }
        }
    }
}

/* Leaves a new flow off the lists of as many links as it can be. */
static void choose_lists(fc_sharing *self, fc_share *flow)
{
    if (!self->unlisted) {
        self->unlisted = fc_unlisted_new(&self->setup);
        for (size_t i = 0; i < self->used.count; i++) {
            const shared_link *on = self->used.items[i];
            self->unlisted->links[on - self->links].is_listed = on->count > 0;
        }
    }
    if (fc_unlisted_meets(self->unlisted, flow))
        list_all_flows(self);
    if (flow->unlisted_count == 0 ||
        (flow->crossing_count && fc_unlisted_add(self->unlisted, flow)))
        return;
    flow->crossing_count += flow->unlisted_count;
    flow->unlisted_count = 0;
    if (fc_unlisted_meets(self->unlisted, flow))
        list_all_flows(self);
}

bool fc_sharing_add(fc_sharing *self, fc_share *flow)
{
    bool fits = true;
    if (self->unlisted || flow->unlisted_count)
        choose_lists(self, flow);
    prefetch_links(self, flow);
    for (int i = 0; i < flow->crossing_count; i++) {
        fc_crossing *crossing = &flow->crossings[i];
        shared_link *on = &self->links[crossing->link];
        enter_link(self, flow, crossing);
        on->units += (int)crossing->units;
        on->load += flow->limit_Bps * (int)crossing->units;
        fits &= on->open_units == 0 && on->load <= on->capacity * (1 + SAME);
    }
    flow->rate_Bps = flow->limit_Bps;
    flow->bottleneck = FC_NO_BOTTLENECK;
    flow->weight = 1;
    flow->open = false;
    if (!fits) {
        open_flow(self, flow);
        flow->rate_Bps = 0;
    }
    return fits;
}

bool fc_sharing_remove(fc_sharing *self, fc_share *flow)
{
    bool frees = false, last = --flow->weight == 0;
    if (flow->unlisted_count)
        fc_unlisted_remove(self->unlisted, flow);
    prefetch_links(self, flow);
    if (flow->bottleneck != FC_NO_BOTTLENECK)
        self->links[flow->bottleneck].held--;
    for (int i = 0; i < flow->crossing_count; i++) {
        fc_crossing crossing = flow->crossings[i];
        shared_link *on = &self->links[crossing.link];
        if (last)
            leave_link(self, on, crossing);
        unload(on, crossing, flow->rate_Bps);
        if (on->held)
            touch(self, on);
        frees |= on->held > 0;
    }
    return frees;
}

void fc_sharing_merge(fc_sharing *self, fc_share *flow, fc_share *bundle)
{
    g_assert(!flow->open && !bundle->open && flow->weight == 1);
    if (flow->bottleneck != FC_NO_BOTTLENECK)
        self->links[flow->bottleneck].held--;
    for (int i = 0; i < flow->crossing_count; i++) {
        shared_link *on = &self->links[flow->crossings[i].link];
        leave_link(self, on, flow->crossings[i]);
        unload(on, flow->crossings[i], flow->rate_Bps);
    }
    if (bundle->bottleneck != FC_NO_BOTTLENECK)
        self->links[bundle->bottleneck].held++;
    for (int i = 0; i < bundle->crossing_count; i++) {
        fc_crossing *crossing = &bundle->crossings[i];
        shared_link *on = &self->links[crossing->link];
        if (bundle->weight == 0)
            enter_link(self, bundle, crossing);
        on->units += (int)crossing->units;
        on->load += bundle->rate_Bps * (int)crossing->units;
    }
    bundle->weight++;
}

/* Besides room for this flow, a link must have room for all its flows at that rate. Otherwise they
 * would soon fill it with reservations, which would all have to be cancelled. */
bool fc_sharing_can_reserve(const fc_sharing *self, const fc_share *flow, int except,
                            double rate_Bps)
{
    for (int i = 0; i < flow->crossing_count; i++) {
        const shared_link *on = &self->links[flow->crossings[i].link];
        double load = on->load + (rate_Bps - flow->rate_Bps) * (int)flow->crossings[i].units;
        if (i != except &&
            (on->held || MAX(load, rate_Bps * (double)on->units) > on->capacity * (1 + SAME)))
            return false;
    }
    return true;
}

void fc_sharing_reserve(fc_sharing *self, fc_share *reservation, double rate_Bps)
{
    reservation->limit_Bps = rate_Bps;
    reservation->limited = reservation->reservation = true;
    for (int i = 0; i < reservation->crossing_count; i++) {
        shared_link *on = &self->links[reservation->crossings[i].link];
        g_assert(on->held == 0);
        on->reserved = true;
    }
    fc_sharing_add(self, reservation);
}

void fc_sharing_cancel_reservations(fc_sharing *self, int link,
                                    void (*visit)(void *visitor, fc_share *reservation),
                                    void *visitor)
{
    shared_link *on = &self->links[link];
    for (uint32_t i = 0; on->reserved && i < on->count; i++)
        if (on->flows[i].share->reservation)
            visit(visitor, on->flows[i].share);
    on->reserved = false;
}

int fc_sharing_held(const fc_sharing *self, int link)
{
    return self->links[link].held;
}

bool fc_sharing_is_fair(const fc_sharing *self)
{
    return self->touched.count == 0;
}

double fc_sharing_equal_share(const fc_sharing *self, const fc_share *flow)
{
    double least_Bps = flow->limit_Bps;
    for (int i = 0; i < flow->crossing_count; i++) {
        const shared_link *on = &self->links[flow->crossings[i].link];
        least_Bps = MIN(least_Bps, on->capacity / (double)on->units);
    }
    return least_Bps;
}

/* Fixes an open flow's rate, and takes that from the spare capacity of its links. */
static void freeze(fc_sharing *self, fc_share *flow, double rate_Bps, int bottleneck)
{
    flow->frozen = true;
    flow->rate_Bps = rate_Bps;
    flow->bottleneck = rate_Bps < flow->limit_Bps * (1 - SAME) ? bottleneck : FC_NO_BOTTLENECK;
    for (int i = 0; i < flow->crossing_count; i++) {
        shared_link *on = &self->links[flow->crossings[i].link];
        int64_t units = (int64_t)flow->crossings[i].units * flow->weight;
        on->spare -= rate_Bps * (double)units;
        on->unfrozen_units -= units;
        on->fastest_Bps = rate_Bps;
    }
}

/* The rate at which the unfrozen flows would fill the link. */
static double level_of(const shared_link *on)
{
    return MAX(on->spare, 0) / (double)on->unfrozen_units;
}

/* Opens the flows on a link that are faster than `rate_Bps`. One that is no faster than an equal
 * share never has to give way there. */
static void open_faster(fc_sharing *self, shared_link *on, double rate_Bps)
{
    double least_Bps = MAX(rate_Bps, on->capacity / (double)on->units) * (1 + SAME);
    for (uint32_t i = 0; i < on->count; i++)
        if (!on->flows[i].share->open && on->flows[i].share->rate_Bps > least_Bps)
            open_flow(self, on->flows[i].share);
}

/* Opens the flows whose bottleneck is this link. */
static void open_held(fc_sharing *self, shared_link *on)
{
    for (uint32_t i = 0; on->held && i < on->count; i++)
        if (!on->flows[i].share->open && on->flows[i].share->bottleneck == on - self->links)
            open_flow(self, on->flows[i].share);
}

/* Raises the rates of all open flows together, and freezes them link by link as those fill. A
 * link's level only rises, so its place in the heap is corrected when it comes up. The heap also
 * holds the flows that have a limit of their own, marked by adding one to their address.
 */
static void fill(fc_sharing *self)
{
    double most_Bps = 0;
    for (size_t i = 0; i < self->open.count; i++) {
        fc_share *flow = self->open.items[i];
        flow->frozen = false;
        most_Bps = MAX(most_Bps, flow->limit_Bps);
        if (flow->limited)
            fc_heap_push(&self->levels, flow->limit_Bps, (char *)flow + 1);
    }
    for (size_t i = 0; i < self->touched.count; i++) {
        shared_link *on = self->touched.items[i];
        on->load = on->units > on->open_units ? on->load : 0;
        on->spare = on->capacity - on->load;
        on->unfrozen_units = on->open_units;
        on->fastest_Bps = 0;
        if (on->open_units && level_of(on) < most_Bps)
            fc_heap_push(&self->levels, level_of(on), on);
    }
    for (size_t left = self->open.count; left && self->levels.count;) {
        fc_heap_entry next = fc_heap_pop(&self->levels);
        if ((uintptr_t)next.item & 1) {
            fc_share *flow = (fc_share *)(void *)((char *)next.item - 1);
            left -= !flow->frozen;
            if (!flow->frozen)
                freeze(self, flow, flow->limit_Bps, FC_NO_BOTTLENECK);
            continue;
        }
        shared_link *on = next.item;
        double level_Bps = on->unfrozen_units ? level_of(on) : INFINITY;
        if (level_Bps > next.key * (1 + SAME) && level_Bps < most_Bps)
            fc_heap_push(&self->levels, level_Bps, on);
        for (uint32_t i = 0; level_Bps <= next.key * (1 + SAME) && on->unfrozen_units; i++)
            if (on->flows[i].share->open && !on->flows[i].share->frozen) {
                freeze(self, on->flows[i].share, level_Bps, (int)(on - self->links));
                left--;
            }
    }
    self->levels.count = 0;
    for (size_t i = 0; i < self->open.count; i++) {
        fc_share *flow = self->open.items[i];
        if (!flow->frozen)
            freeze(self, flow, flow->limit_Bps, FC_NO_BOTTLENECK);
    }
}

/* The rate of the flows whose bottleneck is this link. There must be one. */
static double held_rate(const fc_sharing *self, const shared_link *on)
{
    uint32_t i = 0;
    while (on->flows[i].share->open || on->flows[i].share->bottleneck != on - self->links)
        i++;
    return on->flows[i].share->rate_Bps;
}

/* Opens the flows that the filling has left without a bottleneck, and those that are faster than an
 * open flow on its bottleneck. Returns whether there were any. */
static bool widen(fc_sharing *self)
{
    size_t count = self->open.count;
    for (size_t i = 0, links = self->touched.count; i < links; i++) {
        shared_link *on = self->touched.items[i];
        if (on->units == on->open_units)
            continue;
        bool full = on->spare <= on->capacity * SAME;
        if (on->held && (!full || on->fastest_Bps > held_rate(self, on) * (1 + SAME)))
            open_held(self, on);
        if (full && on->open_units)
            open_faster(self, on, on->fastest_Bps);
    }
    return self->open.count > count;
}

fc_share **fc_sharing_update(fc_sharing *self, size_t *count)
{
    for (size_t i = 0, links = self->touched.count; i < links; i++) {
        shared_link *on = self->touched.items[i];
        open_held(self, on);
        if (on->open_units && on->units > on->open_units && on->load >= on->capacity * (1 - SAME))
            open_faster(self, on, 0);
    }
    do
        fill(self);
    while (widen(self));
    for (size_t i = 0; i < self->touched.count; i++) {
        shared_link *on = self->touched.items[i];
        on->load = on->capacity - on->spare;
        on->open_units = 0;
        on->touched = false;
    }
    for (size_t i = 0; i < self->open.count; i++) {
        fc_share *flow = self->open.items[i];
        flow->open = false;
        if (flow->bottleneck != FC_NO_BOTTLENECK)
            self->links[flow->bottleneck].held += flow->weight;
    }
    *count = self->open.count;
    self->open.count = self->touched.count = 0;
    return (fc_share **)self->open.items;
}

void fc_sharing_each(const fc_sharing *self, void (*visit)(void *visitor, fc_share *flow),
                     void *visitor)
{
    for (size_t i = 0; i < self->used.count; i++) {
        const shared_link *on = self->used.items[i];
        for (uint32_t j = 0; j < on->count; j++)
            if (on->flows[j].crossing == on->flows[j].share->crossings)
                visit(visitor, on->flows[j].share);
    }
}
