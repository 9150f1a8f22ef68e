/* The incremental solver: follows each flow's bytes at the rates that sharing.c gives it, and says
 * when it ends.
 *
 * Within a tolerance, an update that proved costly is put off, so that one serves many changes.
 * Meanwhile new flows on full links wait and freed capacity lies idle, each for at most a small
 * share of the flow's own duration. No link is ever overloaded. */
#include "sim/core/events.h"
#include "sim/network/flow/sharing.h"

/* An update is costly when it decides this many flows, and this many for each change. */
enum { COSTLY_FLOWS = 2048, COSTLY_RATIO = 8, SIZE_CLASSES = 17 };

typedef struct flow_progress flow_progress;

/* A flow's entry in the queue of ends. When the flow slows down it keeps the ticket, and is queued
 * again once that comes up. When it speeds up it needs an earlier ticket, and abandons this one. */
typedef struct {
    fc_event event;
    flow_progress *flow; /* NULL once it is abandoned */
} ticket;

/* The progress of one flow. Its fc_share follows it in memory. */
struct flow_progress {
    void *owner;
    ticket *ticket;
    fc_ticks due; /* when the ticket comes up */
    fc_ticks end; /* if it keeps its rate. Before it has one, this holds its bytes */
    double rate_Bps;
    float start; /* in ticks; only for the rough duration that note_change needs */
};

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
} incremental;

static fc_share *share_of(flow_progress *flow)
{
    return (fc_share *)(flow + 1);
}

static flow_progress *progress_of(fc_share *share)
{
    return (flow_progress *)(void *)share - 1;
}

static fc_pool *pool_for(incremental *self, int crossings)
{
    return &self->flows[g_bit_storage(MAX(crossings - 1, 1))];
}

static void enqueue(incremental *self, flow_progress *flow, ticket *own)
{
    *own = (ticket){.event.order = self->order++, .flow = flow};
    flow->ticket = own;
    flow->due = flow->end;
    fc_events_add(&self->ends, &own->event, flow->end);
}

static void set_rate(incremental *self, flow_progress *flow, double rate_Bps, fc_ticks now)
{
    double left =
        flow->rate_Bps > 0 ? (flow->end - now) * flow->rate_Bps : flow->end * FC_TICKS_PER_S;
    flow->rate_Bps = rate_Bps;
    flow->end = now + fc_whole_ticks(left / rate_Bps);
    if (flow->ticket && flow->due <= flow->end)
        return;
    if (flow->ticket) {
        flow->ticket->flow = NULL;
        self->abandoned++;
    }
    enqueue(self, flow, fc_pool_take(&self->tickets));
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
    flow_progress *own = fc_pool_take(pool_for(self, route->count));
    *own = (flow_progress){.owner = flow->owner, .end = flow->bytes, .start = (float)now};
    fc_share *share = share_of(own);
    share->limit_Bps = flow->limit_Bps;
    share->limited = flow->limited;
    share->crossing_count = (uint16_t)route->count;
    for (int i = 0; i < route->count; i++)
        share->crossings[i] =
            (fc_crossing){.link = route->hops[i].link, .units = route->hops[i].units};
    self->live++;
    if (fc_sharing_add(self->sharing, share))
        set_rate(self, own, share->rate_Bps, now);
    else
        note_change(self, now,
                    self->costly ? flow->bytes / fc_sharing_equal_share(self->sharing, share) *
                                       FC_TICKS_PER_S
                                 : 0);
}

static void advance(fc_solver *solver, fc_ticks now)
{
    incremental *self = (incremental *)solver;
    fc_events_move_to(&self->ends, now);
    for (ticket *own; (own = (ticket *)fc_events_take(&self->ends));) {
        flow_progress *flow = own->flow;
        if (flow && flow->end > now) {
            enqueue(self, flow, own);
            continue;
        }
        fc_pool_release(&self->tickets, own);
        self->abandoned -= !flow;
        if (!flow)
            continue;
        self->live--;
        if (fc_sharing_remove(self->sharing, share_of(flow)))
            note_change(self, now, self->costly ? MAX(now - flow->start, 0) : 0);
        self->setup.ended(self->setup.listener, flow->owner, now);
        fc_pool_release(pool_for(self, share_of(flow)->crossing_count), flow);
    }
}

static void requeue(void *solver, fc_share *share)
{
    incremental *self = solver;
    if (progress_of(share)->ticket)
        enqueue(self, progress_of(share), fc_pool_take(&self->tickets));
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

static fc_ticks settle(fc_solver *solver, fc_ticks now)
{
    incremental *self = (incremental *)solver;
    if (self->update_due <= now) {
        size_t count = 0;
        fc_share **decided = fc_sharing_update(self->sharing, &count);
        for (size_t i = 0; i < count; i++)
            if (decided[i]->rate_Bps != progress_of(decided[i])->rate_Bps)
                set_rate(self, progress_of(decided[i]), decided[i]->rate_Bps, now);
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
                          .update_due = FC_NEVER};
    fc_events_init(&self->ends);
    for (int i = 0; i < SIZE_CLASSES; i++)
        self->flows[i].record_bytes =
            sizeof(flow_progress) + sizeof(fc_share) + (sizeof(fc_crossing) << i);
    return &self->solver;
}
