/* Where paths part and merge again, as sprayed ones do, a steady state can be unstable: queues take
 * turns to fill and drain, in the packet model too. The flows then get their mean rates. This finds
 * those by moving their bytes through the buffers as a fluid, in small steps of time. It takes the
 * means over ever longer windows, until two in a row agree. */
#include <math.h>

#include "sim/network/lossless/shares.h"

enum {
    STEPS_TO_FILL = 8, /* the buffer that fills the soonest */
    FIRST_WINDOW_STEPS = 256,
    LAST_WINDOW_STEPS = 1 << 15,
};

/* A place is one flow's part of one queue. */
typedef struct {
    int from, to; /* places */
    double bytes; /* that wait in the buffer of `from` */
    double part;  /* of what reaches that place */
} passage_state;

typedef struct {
    double waiting_bytes;               /* for this output */
    double held_bytes;                  /* in the buffer at its far end */
    double served;                      /* the share of `waiting_bytes` that leaves in this step */
    double left_over_bytes, sent_bytes; /* summed over the window */
} queue_state;

typedef struct {
    fc_balance *balance;
    double step_s;
    passage_state *passages;
    queue_state *queues;
    double *turn_bytes;
    double *arrived_bytes; /* at each place in this step. The first places are those of the draws */
    double *sent_bytes;    /* by each flow in this window */
} fluid;

static void find_places(const fluid *self)
{
    const fc_balance *balance = self->balance;
    const fc_passage *passages = FC_ITEMS(balance->passages, fc_passage);
    const fc_draw *draws = FC_ITEMS(balance->draws, fc_draw);
    int places = (int)balance->draws->len, count = (int)balance->passages->len;
    g_autofree int *place_of = g_new(int, balance->queues->len);
    g_autofree double *shares = g_new0(double, places + count);
    for (int flow = 0, first = 0, end = 0; flow < (int)balance->flows->len; flow++, first = end) {
        const fc_demand *demand = &FC_ITEMS(balance->flows, fc_demand)[flow];
        for (int i = demand->first_draw; i < demand->first_draw + demand->draws; i++)
            place_of[draws[i].queue] = i;
        for (; end < count && passages[end].flow == flow; end++)
            place_of[passages[end].to] = places + end;
        for (int i = first; i < end; i++) {
            self->passages[i] =
                (passage_state){.from = place_of[passages[i].from], .to = place_of[passages[i].to]};
            shares[self->passages[i].from] += passages[i].share;
        }
    }
    for (int i = 0; i < count; i++)
        self->passages[i].part = passages[i].share / shares[self->passages[i].from];
}

/* Going upstream, so that a buffer's room includes what leaves it in this step. */
static void serve(const fluid *self, int index)
{
    fc_queue *queue = fc_balance_queue(self->balance, index);
    queue_state *own = &self->queues[index];
    double room_Bps = MAX(queue->buffer_bytes - own->held_bytes, 0) / self->step_s,
           capacity_Bps = fc_capacity_of_lane(self->balance, queue);
    if (!queue->is_output) {
        queue->level_Bps = fc_level_for(self->balance, index, MIN(room_Bps, capacity_Bps));
        return;
    }
    queue->demand_Bps = MIN(room_Bps, own->waiting_bytes / self->step_s);
    double bytes = MIN(MIN(room_Bps, capacity_Bps) * self->step_s, own->waiting_bytes);
    own->served = bytes > 0 ? bytes / own->waiting_bytes : 0;
    own->sent_bytes += bytes;
    own->left_over_bytes += own->waiting_bytes - bytes;
    for (int i = queue->first; i < queue->first + queue->count; i++)
        self->queues[FC_ITEMS(self->balance->turns, fc_turn)[i].from].held_bytes -=
            own->served * self->turn_bytes[i];
}

static void send(const fluid *self)
{
    const fc_balance *balance = self->balance;
    const fc_draw *draws = FC_ITEMS(balance->draws, fc_draw);
    for (guint flow = 0; flow < balance->flows->len; flow++) {
        const fc_demand *demand = &FC_ITEMS(balance->flows, fc_demand)[flow];
        double bytes = fc_rate_without(balance, demand, FC_NO_QUEUE) * self->step_s;
        self->sent_bytes[flow] += bytes;
        for (int i = demand->first_draw; i < demand->first_draw + demand->draws; i++)
            self->arrived_bytes[i] = draws[i].share * bytes;
    }
}

/* An output takes the same share of all that waits for it. */
static void forward(const fluid *self)
{
    const fc_balance *balance = self->balance;
    const fc_passage *passages = FC_ITEMS(balance->passages, fc_passage);
    guint count = balance->passages->len;
    memset(self->arrived_bytes + balance->draws->len, 0, count * sizeof(double));
    memset(self->turn_bytes, 0, balance->turns->len * sizeof(double));
    for (guint i = 0; i < count; i++) {
        double bytes = self->passages[i].bytes * self->queues[passages[i].to].served;
        self->passages[i].bytes -= bytes;
        self->arrived_bytes[self->passages[i].to] += bytes;
    }
    for (guint i = 0; i < count; i++) {
        passage_state *own = &self->passages[i];
        own->bytes += own->part * self->arrived_bytes[own->from];
        self->turn_bytes[passages[i].turn] += own->bytes;
    }
    for (guint i = 0; i < balance->queues->len; i++)
        self->queues[i].waiting_bytes = self->queues[i].held_bytes = 0;
    for (guint i = 0; i < balance->queues->len; i++) {
        const fc_queue *queue = fc_balance_queue(balance, (int)i);
        for (int j = queue->first; queue->is_output && j < queue->first + queue->count; j++) {
            self->queues[i].waiting_bytes += self->turn_bytes[j];
            self->queues[FC_ITEMS(balance->turns, fc_turn)[j].from].held_bytes +=
                self->turn_bytes[j];
        }
    }
}

/* Gives the flows their mean rates over a window. Returns the share by which those have moved since
 * the last window, on average. */
static double run_window(const fluid *self, int steps)
{
    fc_balance *balance = self->balance;
    for (guint i = 0; i < balance->queues->len; i++)
        self->queues[i].left_over_bytes = self->queues[i].sent_bytes = 0;
    for (int step = 0; step < steps; step++) {
        if ((balance->steps += balance->draws->len + balance->passages->len) > balance->most_steps)
            return INFINITY;
        for (guint i = 0; i < balance->order->len; i++)
            serve(self, FC_ITEMS(balance->order, int)[i]);
        send(self);
        forward(self);
    }
    double moved_Bps = 0, all_Bps = 0;
    for (guint i = 0; i < balance->flows->len; i++) {
        fc_demand *flow = &FC_ITEMS(balance->flows, fc_demand)[i];
        double rate_Bps = self->sent_bytes[i] / (steps * self->step_s);
        moved_Bps += rate_Bps > 0 ? fabs(flow->rate_Bps - rate_Bps) : INFINITY;
        all_Bps += rate_Bps;
        flow->rate_Bps = rate_Bps;
        self->sent_bytes[i] = 0;
    }
    return moved_Bps / all_Bps;
}

/* Little's law gives an output's wait. A NIC's level is the rate of its fastest flow. */
static void take_waits(const fluid *self)
{
    const fc_balance *balance = self->balance;
    for (guint i = 0; i < balance->queues->len; i++) {
        fc_queue *queue = fc_balance_queue(balance, (int)i);
        const queue_state *own = &self->queues[i];
        queue->wait_s =
            own->sent_bytes > 0 ? own->left_over_bytes / own->sent_bytes * self->step_s : 0;
        queue->level_Bps = queue->is_output ? INFINITY : 0;
    }
    for (guint i = 0; i < balance->draws->len; i++) {
        const fc_draw *draw = &FC_ITEMS(balance->draws, fc_draw)[i];
        fc_queue *queue = fc_balance_queue(balance, draw->queue);
        queue->level_Bps =
            MAX(queue->level_Bps, FC_ITEMS(balance->flows, fc_demand)[draw->flow].rate_Bps);
    }
}

bool fc_balance_run_fluid(fc_balance *self, double precision)
{
    /* The means of a swinging network settle slowly, and it has no one answer to be finer about. */
    static const double FINEST_PRECISION = 0.02;
    g_autofree passage_state *passages = g_new0(passage_state, self->passages->len);
    g_autofree queue_state *queues = g_new0(queue_state, self->queues->len);
    g_autofree double *turn_bytes = g_new0(double, self->turns->len);
    g_autofree double *arrived_bytes = g_new0(double, self->draws->len + self->passages->len);
    g_autofree double *sent_bytes = g_new0(double, self->flows->len);
    fluid run = {self, INFINITY, passages, queues, turn_bytes, arrived_bytes, sent_bytes};
    for (guint i = 0; i < self->queues->len; i++) {
        fc_queue *queue = fc_balance_queue(self, (int)i);
        run.step_s = MIN(run.step_s, queue->buffer_bytes / queue->capacity_Bps / STEPS_TO_FILL);
        queue->onward_wait_s = 0;
    }
    if (self->passages->len == 0)
        return false;
    find_places(&run);
    run_window(&run, FIRST_WINDOW_STEPS);
    for (int steps = FIRST_WINDOW_STEPS; steps <= LAST_WINDOW_STEPS; steps *= 2)
        if (run_window(&run, steps) <= MAX(precision, FINEST_PRECISION)) {
            take_waits(&run);
            return true;
        }
    return false;
}
