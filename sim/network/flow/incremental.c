/* The incremental solver: follows each flow's bytes at the rates that sharing.c gives it, and says
 * when it ends.
 *
 * Where many flows are given new rates again and again, it gathers them into bundles; see
 * bundles.h. That changes no rate.
 *
 * Within a tolerance, an update that proved costly is put off, so that one serves many changes.
 * Meanwhile new flows on full links wait and freed capacity lies idle, each for at most a small
 * share of the flow's own duration. No link is ever overloaded. */
#include <string.h>

#include "sim/core/events.h"
#include "sim/network/flow/bundles.h"

/* An update is costly when it decides this many flows, and this many for each change. */
enum { COSTLY_FLOWS = 2048, COSTLY_RATIO = 8, SIZE_CLASSES = 17 };

/* Only flows whose bottleneck holds at least CROWD flows are bundled. What an update decides beyond
 * FAIR_WORK shares for each change is wasted work. New bundles are searched for once the waste is
 * `patience` times the cost of a search. The patience doubles with each search that finds nothing.
 */
enum { CROWD = 8, FAIR_WORK = 4, LEAST_PATIENCE = 4, MOST_PATIENCE = 256 };

/* A flow's entry in the queue of ends. When the flow slows down it keeps the ticket, and is queued
 * again once that comes up. When it speeds up it needs an earlier ticket, and abandons this one. */
typedef struct fc_ticket {
    fc_event event;
    fc_progress *flow; /* NULL once it is abandoned */
} ticket;

typedef struct {
    fc_solver solver;
    fc_solver_setup setup;
    fc_sharing *sharing;
    fc_events ends;
    fc_pool tickets, flows[SIZE_CLASSES]; /* pool i is for routes of up to 2^i links */
    uint64_t order;
    size_t live, abandoned; /* counts of flows, and of tickets */
    size_t changes;         /* flows that have come or gone and need the next update */
    bool costly;            /* the last update was costly, so the next may be put off */
    fc_ticks update_due;
    fc_bundles bundles;
    size_t waste, patience;
    /* What an update leaves to do: */
    GPtrArray *outgrown; /* bundles that are faster than their members' reservations */
    GPtrArray *leaving;  /* members that must become lone flows */
    GPtrArray *joining;  /* lone flows that may become members */
} incremental;

/* A lone flow without a rate. The caller fills in its share's limit and crossings. */
static inline fc_progress *new_flow(incremental *self, void *owner, double bytes, int crossings)
{
    guint size_class = g_bit_storage(MAX(crossings - 1, 1));
    fc_progress *flow = fc_pool_take(&self->flows[size_class]);
    *flow = (fc_progress){.owner = owner, .end = bytes, .size_class = (uint8_t)size_class};
    *fc_progress_share(flow) = (fc_share){.crossing_count = (uint16_t)crossings};
    return flow;
}

static void free_flow(incremental *self, fc_progress *flow)
{
    fc_pool_release(&self->flows[flow->size_class], flow);
}

static void enqueue(incremental *self, fc_progress *flow, ticket *own)
{
    *own = (ticket){.event.order = self->order++, .flow = flow};
    flow->ticket = own;
    flow->due = flow->end;
    fc_events_add(&self->ends, &own->event, flow->end);
}

static void abandon_ticket(incremental *self, fc_progress *flow)
{
    if (flow->ticket) {
        flow->ticket->flow = NULL;
        flow->ticket = NULL;
        self->abandoned++;
    }
}

static inline void set_end(incremental *self, fc_progress *flow, fc_ticks end)
{
    flow->end = end;
    if (flow->ticket && flow->due <= end)
        return;
    abandon_ticket(self, flow);
    enqueue(self, flow, fc_pool_take(&self->tickets));
}

/* Lets a lone flow go on at the rate that the sharing has decided. */
static void take_rate(incremental *self, fc_progress *flow, fc_ticks now)
{
    double rate_Bps = fc_progress_share(flow)->rate_Bps;
    if (rate_Bps == flow->rate_Bps)
        return;
    double left =
        flow->rate_Bps > 0 ? (flow->end - now) * flow->rate_Bps : flow->end * FC_TICKS_PER_S;
    flow->rate_Bps = rate_Bps;
    set_end(self, flow, now + fc_whole_ticks(left / rate_Bps));
}

/* The member that ends first, or NULL. Frees the former members that come before it. */
static fc_progress *first_member(incremental *self, fc_bundle *bundle)
{
    while (bundle->members.count) {
        fc_progress *first = bundle->members.entries[0].item;
        if (first->kind != FC_FORMER_MEMBER)
            return first;
        free_flow(self, fc_heap_pop(&bundle->members).item);
    }
    return NULL;
}

/* Queues a bundle for the end of its first member, or frees it if it has none. */
static void schedule_bundle(incremental *self, fc_bundle *bundle, fc_ticks now)
{
    if (first_member(self, bundle)) {
        fc_ticks end = fc_bundle_first_end(bundle);
        set_end(self, &bundle->progress, MAX(end, now));
    } else {
        abandon_ticket(self, &bundle->progress);
        fc_bundles_drop(&self->bundles, bundle);
    }
}

/* The rates must be updated, after at most a quarter of the tolerance times the `duration` of the
 * flow that has come or gone. */
static void note_change(incremental *self, fc_ticks now, fc_ticks duration)
{
    self->changes++;
    self->update_due =
        MIN(self->update_due, now + fc_whole_ticks(duration * self->setup.tolerance / 4));
}

static void start(fc_solver *solver, const fc_flow *flow, fc_ticks now)
{
    incremental *self = (incremental *)solver;
    const fc_route *route = flow->route;
    fc_progress *own = new_flow(self, flow->owner, flow->bytes, route->count);
    own->start = (float)now;
    fc_share *share = fc_progress_share(own);
    share->limit_Bps = flow->limit_Bps;
    share->limited = flow->limited;
    for (int i = 0; i < route->count; i++)
        share->crossings[i] =
            (fc_crossing){.link = route->hops[i].link, .units = route->hops[i].units};
    self->live++;
    if (fc_sharing_add(self->sharing, share))
        take_rate(self, own, now);
    else
        note_change(self, now,
                    self->costly ? flow->bytes / fc_sharing_equal_share(self->sharing, share) *
                                       FC_TICKS_PER_S
                                 : 0);
}

/* Reports a flow that has been taken out of the sharing. */
static inline void end_flow(incremental *self, fc_progress *flow, bool frees_others, fc_ticks now)
{
    self->live--;
    if (frees_others)
        note_change(self, now, self->costly ? MAX(now - flow->start, 0) : 0);
    self->setup.ended(self->setup.listener, flow->owner, now);
    free_flow(self, flow);
}

static void end_members(incremental *self, fc_bundle *bundle, fc_ticks now)
{
    bundle->progress.ticket = NULL;
    while (first_member(self, bundle) && fc_bundle_first_end(bundle) <= now) {
        fc_progress *member = fc_heap_pop(&bundle->members).item;
        end_flow(self, member, fc_bundles_leave(&self->bundles, member), now);
    }
    schedule_bundle(self, bundle, now);
}

static void advance(fc_solver *solver, fc_ticks now)
{
    incremental *self = (incremental *)solver;
    fc_events_move_to(&self->ends, now);
    for (ticket *own; (own = (ticket *)fc_events_take(&self->ends));) {
        fc_progress *flow = own->flow;
        if (flow && flow->end > now) {
            enqueue(self, flow, own);
            continue;
        }
        fc_pool_release(&self->tickets, own);
        self->abandoned -= !flow;
        if (flow && flow->kind == FC_BUNDLE)
            end_members(self, flow->owner, now);
        else if (flow)
            end_flow(self, flow, fc_sharing_remove(self->sharing, fc_progress_share(flow)), now);
    }
}

static void requeue(void *solver, fc_share *share)
{
    incremental *self = solver;
    if (!share->reservation && fc_share_progress(share)->ticket)
        enqueue(self, fc_share_progress(share), fc_pool_take(&self->tickets));
}

/* Builds the queue anew from the live flows, so that abandoned tickets do not pile up. */
static void drop_abandoned(incremental *self)
{
    fc_events_clear(&self->ends);
    fc_events_init(&self->ends);
    fc_pool_clear(&self->tickets);
    self->tickets = (fc_pool){.record_bytes = sizeof(ticket)};
    self->abandoned = 0;
    fc_sharing_each(self->sharing, requeue, self);
}

static void must_leave(void *solver, fc_share *reservation)
{
    incremental *self = solver;
    fc_progress *member = fc_share_progress(reservation);
    if (member->kind == FC_MEMBER)
        g_ptr_array_add(self->leaving, member);
    member->kind = FC_LEAVING_MEMBER;
}

/* Starts the rest of a member's bytes as a lone flow, on its whole route. */
static void leave_bundle(incremental *self, fc_progress *member, fc_ticks now)
{
    fc_bundle *bundle = member->bundle;
    const fc_share *own = fc_progress_share(member), *common = fc_progress_share(&bundle->progress);
    fc_progress *flow = new_flow(self, member->owner, fc_member_bytes_left(member, now),
                                 own->crossing_count + common->crossing_count);
    flow->start = member->start;
    flow->was_member = true;
    fc_share *share = fc_progress_share(flow);
    share->limit_Bps = common->limit_Bps;
    share->limited = true;
    memcpy(share->crossings, own->crossings, own->crossing_count * sizeof(fc_crossing));
    memcpy(share->crossings + own->crossing_count, common->crossings,
           common->crossing_count * sizeof(fc_crossing));
    fc_bundles_leave(&self->bundles, member);
    member->kind = FC_FORMER_MEMBER;
    schedule_bundle(self, bundle, now);
    if (fc_sharing_add(self->sharing, share))
        take_rate(self, flow, now);
}

/* Returns whether there was a bundle for the flow. If not, it goes on alone. */
static bool try_to_join(incremental *self, fc_progress *flow, fc_ticks now)
{
    fc_bundle *bundle = fc_bundles_find(&self->bundles, fc_progress_share(flow));
    if (!bundle) {
        take_rate(self, flow, now);
        return false;
    }
    abandon_ticket(self, flow);
    fc_bundles_join(&self->bundles, bundle, flow, now);
    schedule_bundle(self, bundle, now);
    return true;
}

/* Acts on a share's new rate, or notes what must be done about it. A flow looks for a bundle when
 * it gets its first rate, and after that only in a search. */
static void review(incremental *self, fc_share *share, bool searching, fc_ticks now)
{
    fc_progress *flow = fc_share_progress(share);
    bool held = share->bottleneck != FC_NO_BOTTLENECK;
    if (held)
        fc_sharing_cancel_reservations(self->sharing, share->bottleneck, must_leave, self);
    if (flow->kind == FC_BUNDLE) {
        fc_bundle *bundle = flow->owner;
        fc_bundle_take_rate(bundle, now);
        schedule_bundle(self, bundle, now);
        if (share->rate_Bps > bundle->reserved_Bps)
            g_ptr_array_add(self->outgrown, bundle);
    } else if (flow->kind == FC_LONE_FLOW) {
        bool is_new = flow->rate_Bps == 0 && !flow->was_member;
        if (held && (searching || is_new) &&
            fc_sharing_held(self->sharing, share->bottleneck) >= CROWD)
            g_ptr_array_add(self->joining, flow);
        else
            take_rate(self, flow, now);
    }
}

/* Does what `review` has noted. Returns how many flows joined a bundle. */
static size_t regroup(incremental *self, fc_ticks now)
{
    size_t joined = 0;
    for (guint i = 0; i < self->outgrown->len; i++)
        fc_bundles_reserve_more(&self->bundles, self->outgrown->pdata[i], self->leaving);
    for (guint i = 0; i < self->leaving->len; i++)
        leave_bundle(self, self->leaving->pdata[i], now);
    for (guint i = 0; i < self->joining->len; i++)
        joined += try_to_join(self, self->joining->pdata[i], now);
    self->outgrown->len = self->leaving->len = self->joining->len = 0;
    return joined;
}

/* Counts the waste of an update that decided `count` shares, and says whether to search them. */
static bool search_is_due(incremental *self, size_t count)
{
    size_t work = self->waste + count, fair_work = FAIR_WORK * self->changes;
    self->waste = work > fair_work ? work - fair_work : 0;
    return count >= CROWD && count > fair_work && self->waste >= self->patience * count;
}

/* Applies an update's rates where there are bundles, or may be. Returns how many flows it decided.
 */
static size_t apply_with_bundles(incremental *self, fc_share **decided, size_t count,
                                 bool searching, fc_ticks now)
{
    size_t flows = 0;
    for (size_t i = 0; i < count; i++) {
        flows += decided[i]->weight;
        review(self, decided[i], searching, now);
    }
    if (!searching) {
        regroup(self, now);
        return flows;
    }
    fc_bundles_begin_search(&self->bundles);
    bool found = regroup(self, now) > count / 8;
    fc_bundles_end_search(&self->bundles);
    self->patience = found ? LEAST_PATIENCE : MIN(2 * self->patience, MOST_PATIENCE);
    self->waste = 0;
    return flows;
}

/* Makes the rates fair again. Returns how many flows the changes affected. */
static size_t update(incremental *self, fc_ticks now)
{
    size_t count = 0;
    fc_share **decided = fc_sharing_update(self->sharing, &count);
    bool searching = search_is_due(self, count);
    if (!searching && self->bundles.count == 0) {
        for (size_t i = 0; i < count; i++)
            take_rate(self, fc_share_progress(decided[i]), now);
        return count;
    }
    size_t flows = apply_with_bundles(self, decided, count, searching, now);
    /* Members that left their bundles need rates. This ends, since none of them joins again. */
    while (!fc_sharing_is_fair(self->sharing)) {
        decided = fc_sharing_update(self->sharing, &count);
        apply_with_bundles(self, decided, count, false, now);
    }
    return flows;
}

static fc_ticks settle(fc_solver *solver, fc_ticks now)
{
    incremental *self = (incremental *)solver;
    if (self->update_due <= now) {
        size_t count = update(self, now);
        /* An update that was put off serves many changes, so the ratio is not tested again. */
        self->costly =
            count >= COSTLY_FLOWS && (self->costly || count >= COSTLY_RATIO * self->changes);
        self->changes = 0;
        self->update_due = FC_NEVER;
        if (self->abandoned > self->live + 65536)
            drop_abandoned(self);
    }
    /* While no flow is live, abandoned tickets stay in the queue, and their times pass. */
    fc_ticks next_end = self->live ? fc_events_next_time(&self->ends) : FC_NEVER;
    return MIN(self->update_due, MAX(next_end, now));
}

static void free_solver(fc_solver *solver)
{
    incremental *self = (incremental *)solver;
    fc_bundles_clear(&self->bundles);
    g_ptr_array_unref(self->outgrown);
    g_ptr_array_unref(self->leaving);
    g_ptr_array_unref(self->joining);
    fc_sharing_free(self->sharing);
    fc_events_clear(&self->ends);
    fc_pool_clear(&self->tickets);
    for (int i = 0; i < SIZE_CLASSES; i++)
        fc_pool_clear(&self->flows[i]);
    g_free(self);
}

fc_solver *fc_incremental_solver_new(const fc_solver_setup *setup)
{
    incremental *self = g_new(incremental, 1);
    *self = (incremental){.solver = {start, settle, advance, free_solver},
                          .setup = *setup,
                          .sharing = fc_sharing_new(setup),
                          .tickets.record_bytes = sizeof(ticket),
                          .update_due = FC_NEVER,
                          .patience = LEAST_PATIENCE,
                          .outgrown = g_ptr_array_new(),
                          .leaving = g_ptr_array_new(),
                          .joining = g_ptr_array_new()};
    self->bundles.sharing = self->sharing;
    fc_events_init(&self->ends);
    for (int i = 0; i < SIZE_CLASSES; i++)
        self->flows[i].record_bytes =
            sizeof(fc_progress) + sizeof(fc_share) + (sizeof(fc_crossing) << i);
    return &self->solver;
}
