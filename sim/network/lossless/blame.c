/* Follows full buffers downstream, to the root of their tree or round a cycle. */
#include "sim/network/lossless/blame.h"

/* A buffer or a link is full if it is within this share of its limit. */
static const double NEARLY = 0.97;

static void end_pause(fc_wire_lane *lane, fc_pause_listener *listener, fc_ticks now)
{
    if (lane->pause.next && now > lane->pause.since)
        listener->paused(listener, lane->wire->link, lane->pause.next->wire->link,
                         lane->pause.root->wire->link,
                         lane->pause.share * (now - lane->pause.since));
    lane->pause.next = NULL;
}

/* The lanes downstream have been seen before. */
static void begin_pause(const fc_region *region, int index, fc_ticks now)
{
    const fc_queue *queue = fc_balance_queue(&region->balance, index);
    fc_wire_lane *lane = region->lanes->pdata[index];
    double use = queue->load_Bps / queue->capacity_Bps;
    if (lane->wire->counted || queue->next == FC_NO_QUEUE || use >= NEARLY ||
        queue->load_Bps * queue->onward_wait_s < NEARLY * queue->buffer_bytes)
        return;
    const fc_wire_lane *next = region->lanes->pdata[queue->next];
    lane->pause.root = next->pause.next ? next->pause.root : next;
    lane->pause.next = next;
    lane->pause.share = 1 - use;
    lane->pause.since = now;
}

static bool crosses(const fc_lossless_flow *flow, const fc_wire *wire)
{
    for (int i = 0; i < flow->step_count; i++)
        if (flow->steps[i].lane->wire == wire)
            return true;
    return false;
}

/* A flow's NIC is paused by whatever holds the flow up. */
static void find_culprit(fc_lossless_flow *flow)
{
    for (int i = 0; i < flow->step_count; i++) {
        const fc_wire_lane *lane = flow->steps[i].lane;
        if (!lane->pause.next)
            continue;
        if (!crosses(flow, lane->pause.root->wire))
            flow->held_up_by = lane->pause.root;
        return;
    }
}

void fc_blame_pauses(const fc_region *region, fc_pause_listener *listener, fc_ticks now)
{
    for (guint i = 0; i < region->touched->len; i++)
        for (fc_wire_lane *lane = &((fc_wire *)region->touched->pdata[i])->first_lane; lane;
             lane = lane->next)
            end_pause(lane, listener, now);
    for (guint i = 0; i < region->balance.order->len; i++)
        begin_pause(region, g_array_index(region->balance.order, int, i), now);
    for (guint i = 0; i < region->flows->len; i++)
        find_culprit(region->flows->pdata[i]);
}

GArray *fc_blame_cycle(const fc_region *region, bool has_converged)
{
    const fc_balance *balance = &region->balance;
    if (!balance->has_cycle)
        return NULL;
    g_autofree int *walk_of = g_new0(int, balance->queues->len);
    for (int start = 0; start < (int)balance->queues->len; start++) {
        int at = start;
        while (at != FC_NO_QUEUE && !walk_of[at]) {
            const fc_queue *queue = fc_balance_queue(balance, at);
            bool is_stopped = !has_converged || queue->next_bytes >= NEARLY * queue->buffer_bytes;
            walk_of[at] = start + 1;
            at = is_stopped ? queue->next : FC_NO_QUEUE;
        }
        if (at == FC_NO_QUEUE || walk_of[at] != start + 1)
            continue;
        GArray *links = g_array_new(FALSE, FALSE, sizeof(int));
        for (int member = at; links->len == 0 || member != at;
             member = fc_balance_queue(balance, member)->next)
            g_array_append_val(links,
                               ((const fc_wire_lane *)region->lanes->pdata[member])->wire->link);
        return links;
    }
    return NULL;
}
