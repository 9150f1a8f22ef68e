/* Grows a region, and carries it to and from its balance. */
#include "sim/network/lossless/region.h"

/* A link with less than this share of its capacity or buffer to spare is as good as tight. */
static const double LEAST_SPARE = 0.02;

/* After so many solves, a region that still grows takes in all the links that it touches. */
enum { PATIENT_ROUNDS = 3 };

void fc_region_init(fc_region *self)
{
    *self = (fc_region){
        .flows = g_ptr_array_new(), .touched = g_ptr_array_new(), .lanes = g_ptr_array_new()};
    fc_balance_init(&self->balance);
}

void fc_region_clear(fc_region *self)
{
    g_ptr_array_unref(self->flows);
    g_ptr_array_unref(self->touched);
    g_ptr_array_unref(self->lanes);
    fc_balance_clear(&self->balance);
}

void fc_region_open_flow(fc_region *self, fc_lossless_flow *flow)
{
    if (flow->is_open)
        return;
    flow->is_open = true;
    fc_traffic_count(flow, -1);
    g_ptr_array_add(self->flows, flow);
}

static void touch(fc_region *self, fc_wire *wire)
{
    if (!wire->is_touched)
        g_ptr_array_add(self->touched, wire);
    wire->is_touched = true;
}

void fc_region_open_wire(fc_region *self, fc_wire *wire)
{
    if (wire->is_open)
        return;
    wire->is_open = true;
    touch(self, wire);
    for (fc_lane_use *step = wire->steps; step; step = step->next)
        fc_region_open_flow(self, step->flow);
}

static void flood(fc_region *self, bool takes_all)
{
    for (; self->flooded < self->flows->len; self->flooded++) {
        const fc_lossless_flow *flow = self->flows->pdata[self->flooded];
        for (int i = 0; i < flow->step_count; i++) {
            fc_wire *wire = flow->steps[i].lane->wire;
            if (wire->is_tight || takes_all)
                fc_region_open_wire(self, wire);
            else
                touch(self, wire);
        }
    }
}

static bool has_room(const fc_wire *wire)
{
    for (const fc_wire_lane *lane = &wire->first_lane; lane; lane = lane->next)
        if (lane->held_bytes > (1 - LEAST_SPARE) * wire->buffer_bytes)
            return false;
    return wire->load_Bps < (1 - LEAST_SPARE) * wire->capacity_Bps;
}

static void grow(fc_region *self, bool takes_all)
{
    flood(self, takes_all);
    for (guint i = 0; i < self->touched->len; i++) {
        fc_wire *wire = self->touched->pdata[i];
        if (wire->counted && (takes_all || !has_room(wire))) {
            fc_region_open_wire(self, wire);
            flood(self, takes_all);
        }
    }
}

/* A lane gets a queue when a flow first needs it, in a ring with those of its wire. */
static int queue_of(fc_region *self, fc_wire_lane *lane)
{
    if (lane->queue != FC_NO_QUEUE)
        return lane->queue;
    const fc_wire *wire = lane->wire;
    int index = (int)self->lanes->len;
    fc_queue queue = {.is_output = wire->is_output,
                      .sibling = index,
                      .capacity_Bps = wire->capacity_Bps - wire->load_Bps,
                      .buffer_bytes = wire->buffer_bytes - (wire->counted ? lane->held_bytes : 0),
                      .wait_s = lane->wait_s,
                      .level_Bps = lane->level_Bps};
    for (const fc_wire_lane *other = &wire->first_lane; other && queue.sibling == index;
         other = other->next)
        if (other->queue != FC_NO_QUEUE) {
            queue.sibling = fc_balance_queue(&self->balance, other->queue)->sibling;
            fc_balance_queue(&self->balance, other->queue)->sibling = index;
        }
    g_array_append_val(self->balance.queues, queue);
    g_ptr_array_add(self->lanes, lane);
    return lane->queue = index;
}

static void describe(fc_region *self)
{
    fc_balance *balance = &self->balance;
    guint steps = 0, passages = 0, draws = 0;
    fc_balance_reset(balance);
    self->lanes->len = 0;
    for (guint i = 0; i < self->touched->len; i++)
        for (fc_wire_lane *lane = &((fc_wire *)self->touched->pdata[i])->first_lane; lane;
             lane = lane->next)
            lane->queue = FC_NO_QUEUE;
    for (guint i = 0; i < self->flows->len; i++)
        steps += ((const fc_lossless_flow *)self->flows->pdata[i])->step_count;
    g_array_set_size(balance->flows, self->flows->len);
    g_array_set_size(balance->passages, steps);
    g_array_set_size(balance->draws, steps);
    for (int i = 0; i < (int)self->flows->len; i++) {
        const fc_lossless_flow *flow = self->flows->pdata[i];
        int first_draw = (int)draws;
        for (const fc_lane_use *step = flow->steps; step < flow->steps + flow->step_count; step++) {
            int queue = queue_of(self, step->lane);
            if (step->from)
                FC_ITEMS(balance->passages, fc_passage)
            [passages++] = (fc_passage){i, queue_of(self, step->from), queue, .share = step->share};
            else FC_ITEMS(balance->draws, fc_draw)[draws++] = (fc_draw){i, queue, step->share};
        }
        FC_ITEMS(balance->flows, fc_demand)
        [i] = (fc_demand){flow->limit_Bps, .first_draw = first_draw,
                          .draws = (int)draws - first_draw};
    }
    balance->passages->len = passages;
    balance->draws->len = draws;
}

static bool is_tight(const fc_queue *queue)
{
    return queue->wait_s > 0 || isfinite(queue->level_Bps);
}

/* Opens the links that have become tight while flows outside the region cross them. */
static bool widen(fc_region *self)
{
    guint before = self->flows->len;
    for (guint i = 0; i < self->lanes->len; i++)
        if (is_tight(fc_balance_queue(&self->balance, (int)i)))
            fc_region_open_wire(self, ((fc_wire_lane *)self->lanes->pdata[i])->wire);
    return self->flows->len > before;
}

bool fc_region_solve(fc_region *self, double precision)
{
    for (int round = 0;; round++) {
        grow(self, round >= PATIENT_ROUNDS);
        describe(self);
        bool has_converged = fc_balance_solve(&self->balance, precision);
        if (!widen(self))
            return has_converged;
    }
}

static void close_wire(const fc_region *self, fc_wire *wire, fc_ticks now)
{
    wire->is_open = wire->is_touched = wire->is_tight = wire->is_changed = false;
    for (fc_wire_lane *lane = &wire->first_lane; lane; lane = lane->next) {
        const fc_queue *queue = lane->queue == FC_NO_QUEUE
                                    ? &(fc_queue){.level_Bps = INFINITY}
                                    : fc_balance_queue(&self->balance, lane->queue);
        lane->fills_from = lane->wait_s > 0 ? lane->fills_from : now;
        lane->drained_at = now;
        lane->wait_s = queue->wait_s;
        lane->level_Bps = queue->level_Bps;
        lane->held_bytes = wire->counted ? lane->held_bytes : 0;
        wire->is_tight |= is_tight(queue);
    }
}

void fc_region_close(fc_region *self, fc_ticks now)
{
    for (guint i = 0; i < self->touched->len; i++)
        close_wire(self, self->touched->pdata[i], now);
    for (guint i = 0; i < self->flows->len; i++) {
        fc_lossless_flow *flow = self->flows->pdata[i];
        flow->is_open = false;
        fc_traffic_count(flow, 1);
        for (const fc_lane_use *step = flow->steps; step < flow->steps + flow->step_count; step++)
            if (step->lane->wait_s > 0)
                step->lane->drained_at +=
                    FC_TICKS_PER_S * step->share * flow->bytes_left /
                    fc_balance_queue(&self->balance, step->lane->queue)->load_Bps;
    }
    self->flows->len = self->touched->len = self->flooded = 0;
}
