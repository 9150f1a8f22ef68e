/* The records of the incremental solver's flows, and the queue of the times at which they end. */
#pragma once

#include "sim/core/events.h"
#include "sim/network/flow/progress.h"

enum { FC_SIZE_CLASSES = 17 };

/* A flow's entry in the queue of ends. When the flow slows down it keeps the ticket, and is queued
 * again once that comes up. When it speeds up it needs an earlier ticket, and abandons this one. */
typedef struct fc_ticket {
    fc_event event;
    fc_progress *flow; /* NULL once it is abandoned */
} fc_ticket;

typedef struct {
    fc_events queue;                         /* of tickets */
    fc_pool tickets, flows[FC_SIZE_CLASSES]; /* pool i is for routes of up to 2^i links */
    uint64_t order;
    size_t abandoned; /* how many abandoned tickets the queue has */
} fc_ends;

void fc_ends_init(fc_ends *self);
void fc_ends_clear(fc_ends *self);

/* Builds the queue anew from the live flows, so that abandoned tickets do not pile up. */
void fc_ends_drop_abandoned(fc_ends *self, const fc_sharing *sharing);

/* A lone flow without a rate. The caller fills in its share's limit and crossings. */
static inline fc_progress *fc_ends_new_flow(fc_ends *self, void *owner, double bytes, int crossings)
{
    guint size_class = g_bit_storage(MAX(crossings - 1, 1));
    fc_progress *flow = fc_pool_take(&self->flows[size_class]);
    *flow = (fc_progress){.owner = owner, .bytes = bytes, .size_class = (uint8_t)size_class};
    *fc_progress_share(flow) = (fc_share){.crossing_count = (uint16_t)crossings};
    return flow;
}

static inline void fc_ends_free_flow(fc_ends *self, fc_progress *flow)
{
    fc_pool_release(&self->flows[flow->size_class], flow);
}

static inline void fc_ends_enqueue(fc_ends *self, fc_progress *flow, fc_ticket *own)
{
    *own = (fc_ticket){.event.order = self->order++, .flow = flow};
    flow->ticket = own;
    flow->due = flow->end;
    fc_events_add(&self->queue, &own->event, flow->end);
}

static inline void fc_ends_abandon(fc_ends *self, fc_progress *flow)
{
    if (flow->ticket) {
        flow->ticket->flow = NULL;
        flow->ticket = NULL;
        self->abandoned++;
    }
}

static inline void fc_ends_set(fc_ends *self, fc_progress *flow, fc_ticks end)
{
    flow->end = end;
    if (flow->ticket && flow->due <= end)
        return;
    fc_ends_abandon(self, flow);
    fc_ends_enqueue(self, flow, fc_pool_take(&self->tickets));
}

/* Lets a lone flow go on at the rate that the sharing has decided. */
static inline void fc_ends_take_rate(fc_ends *self, fc_progress *flow, fc_ticks now)
{
    double rate_Bps = fc_progress_share(flow)->rate_Bps;
    if (rate_Bps == flow->rate_Bps)
        return;
    flow->bytes = fc_progress_bytes_left(flow, now);
    flow->rate_Bps = rate_Bps;
    fc_ends_set(self, flow, now + fc_flow_duration(flow->bytes, rate_Bps));
}
