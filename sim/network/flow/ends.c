/* Makes, rebuilds and frees the queue of the times at which flows end. */
#include "sim/network/flow/ends.h"

static void init_queue(fc_ends *self)
{
    fc_events_init(&self->queue);
    self->tickets = (fc_pool){.record_bytes = sizeof(fc_ticket)};
    self->abandoned = 0;
}

static void clear_queue(fc_ends *self)
{
    fc_events_clear(&self->queue);
    fc_pool_clear(&self->tickets);
}

void fc_ends_init(fc_ends *self)
{
    *self = (fc_ends){0};
    init_queue(self);
    for (int i = 0; i < FC_SIZE_CLASSES; i++)
        self->flows[i].record_bytes =
            sizeof(fc_progress) + sizeof(fc_share) + (sizeof(fc_crossing) << i);
}

void fc_ends_clear(fc_ends *self)
{
    clear_queue(self);
    for (int i = 0; i < FC_SIZE_CLASSES; i++)
        fc_pool_clear(&self->flows[i]);
}

static void requeue(void *ends, fc_share *share)
{
    fc_ends *self = ends;
    if (!share->reservation && fc_share_progress(share)->ticket)
        fc_ends_enqueue(self, fc_share_progress(share), fc_pool_take(&self->tickets));
}

void fc_ends_drop_abandoned(fc_ends *self, const fc_sharing *sharing)
{
    clear_queue(self);
    init_queue(self);
    fc_sharing_each(sharing, requeue, self);
}

bool fc_ends_would_round(fc_progress *flow, fc_ticks now)
{
    static const double NEARLY_WHOLE = 0.01;
    const fc_share *share = fc_progress_share(flow);
    bool keeps_limit = share->rate_Bps == share->limit_Bps &&
                       (flow->rate_Bps == 0 || flow->rate_Bps == share->limit_Bps);
    double ticks = fc_progress_bytes_left(flow, now) / share->rate_Bps * FC_TICKS_PER_S;
    return !keeps_limit && fabs(ticks - fc_whole_ticks(ticks)) > NEARLY_WHOLE;
}
