/* Finds the steady state of balance.h by iteration. Each iteration
 *
 *  - gives the flows the rates that the levels allow, and sums them over each turn;
 *  - going downstream, finds what each link's inputs would bring if it had no wait;
 *  - going upstream, moves each wait towards that at which the inputs bring what the link can take,
 *    and gives each NIC the level at which it sends what its buffer allows. */
#include "sim/network/lossless/balance.h"

#include <math.h>

#include "sim/network/lossless/shares.h"

/* Nine problems in ten need fewer than 30 iterations. Where two links are almost equally full, the
 * wait creeps from one to the other, so the iteration goes on for as long as its error falls. */
enum { USUAL_ITERATIONS = 100, ITERATIONS_TO_IMPROVE = 50, MOST_ITERATIONS = 500 };

/* Sums the flows' rates into each queue's load and onward wait, and each turn's part. */
static void sum_loads(fc_balance *self)
{
    fc_queue *queues = FC_ITEMS(self->queues, fc_queue), *end = queues + self->queues->len;
    fc_turn *turns = FC_ITEMS(self->turns, fc_turn);
    const fc_demand *flows = FC_ITEMS(self->flows, fc_demand);
    const fc_passage *passages = FC_ITEMS(self->passages, fc_passage);
    const fc_draw *draws = FC_ITEMS(self->draws, fc_draw);
    for (fc_queue *queue = queues; queue < end; queue++)
        queue->load_Bps = queue->onward_wait_s = 0;
    for (guint i = 0; i < self->turns->len; i++)
        turns[i].part = 0;
    for (guint i = 0; i < self->draws->len; i++)
        queues[draws[i].queue].load_Bps += draws[i].share * flows[draws[i].flow].rate_Bps;
    for (guint i = 0; i < self->passages->len; i++)
        turns[passages[i].turn].part += passages[i].share * flows[passages[i].flow].rate_Bps;
    for (fc_queue *queue = queues; queue < end; queue++)
        for (int i = 0; queue->is_output && i < queue->count; i++)
            queue->load_Bps += turns[queue->first + i].part;
    for (const fc_queue *queue = queues; queue < end; queue++)
        for (int i = 0; queue->is_output && i < queue->count; i++) {
            fc_turn *turn = &turns[queue->first + i];
            turn->part /= queues[turn->from].load_Bps;
            queues[turn->from].onward_wait_s += turn->part * queue->wait_s;
        }
    self->steps += self->draws->len + self->passages->len;
}

/* The load of a queue's link, with all its lanes, over the link's capacity. */
static double use_of_link(const fc_balance *self, const fc_queue *queue)
{
    double load_Bps = queue->load_Bps;
    for (const fc_queue *lane = queue; (lane = fc_balance_queue(self, lane->sibling)) != queue;)
        load_Bps += lane->load_Bps;
    return load_Bps / queue->capacity_Bps;
}

/* By what share a queue breaks the first two rules. A wait counts only as far as it fills a buffer.
 */
static double error_of(const fc_balance *self, const fc_queue *queue)
{
    double use =
        MAX(use_of_link(self, queue), queue->load_Bps * queue->onward_wait_s / queue->buffer_bytes);
    if (use >= 1)
        return use - 1;
    if (!queue->is_output)
        return isinf(queue->level_Bps) ? 0 : 1 - use;
    double fullest = 0;
    for (int i = 0; queue->wait_s > 0 && i < queue->count; i++) {
        const fc_turn *turn = &FC_ITEMS(self->turns, fc_turn)[queue->first + i];
        const fc_queue *input = fc_balance_queue(self, turn->from);
        double filled = turn->part * input->load_Bps * queue->wait_s / input->buffer_bytes;
        fullest = MAX(fullest, filled);
    }
    return MIN(1 - use, fullest);
}

static double largest_error(const fc_balance *self)
{
    double largest = 0;
    for (guint i = 0; i < self->queues->len; i++) {
        double error = error_of(self, fc_balance_queue(self, (int)i));
        if (!(error <= largest))
            largest = isnan(error) ? INFINITY : error;
    }
    return largest;
}

/* What the inputs of an output bring if it has the wait `wait_s`. Sets `slope` to the derivative of
 * that by 1 / wait. */
static double inflow_Bps(const fc_balance *self, const fc_queue *output, double wait_s,
                         double *slope)
{
    const fc_turn *turns = FC_ITEMS(self->turns, fc_turn) + output->first;
    double sum_Bps = 0;
    *slope = 0;
    for (int i = 0; i < output->count; i++) {
        const fc_queue *input = fc_balance_queue(self, turns[i].from);
        double part = turns[i].part,
               onward_s = input->onward_wait_s + part * (wait_s - output->wait_s);
        if (input->demand_Bps * onward_s <= input->buffer_bytes) {
            sum_Bps += part * input->demand_Bps;
            continue;
        }
        double per_s = part / onward_s;
        sum_Bps += input->buffer_bytes * per_s;
        *slope += input->buffer_bytes * (per_s * wait_s) * (per_s * wait_s);
    }
    return sum_Bps;
}

static void find_demand(const fc_balance *self, int index)
{
    fc_queue *queue = fc_balance_queue(self, index);
    double unused, wanted_Bps = queue->is_output ? inflow_Bps(self, queue, 0, &unused)
                                                 : fc_drawn_Bps(self, index, INFINITY, &unused);
    double capacity_Bps = fc_capacity_of_lane(self, queue);
    queue->demand_Bps = MIN(wanted_Bps, capacity_Bps);
}

/* The inflow is concave in 1 / wait, so Newton's method approaches that from below too. */
static double wait_for(const fc_balance *self, const fc_queue *output, double target_Bps,
                       double precision)
{
    enum { MOST_NEWTON_STEPS = 30 };
    double slope, buffers_bytes = 0;
    if (inflow_Bps(self, output, 0, &slope) <= target_Bps * (1 + precision))
        return 0;
    for (int i = 0; i < output->count; i++) {
        int input = FC_ITEMS(self->turns, fc_turn)[output->first + i].from;
        buffers_bytes += fc_balance_queue(self, input)->buffer_bytes;
    }
    double least = target_Bps / buffers_bytes,
           inverse = output->wait_s > 0 ? 1 / output->wait_s : least;
    for (int i = 0; i < MOST_NEWTON_STEPS; i++) {
        double missing_Bps = target_Bps - inflow_Bps(self, output, 1 / inverse, &slope);
        if (fabs(missing_Bps) <= target_Bps * precision)
            return i == 0 && output->wait_s > 0 ? output->wait_s : 1 / inverse;
        inverse = slope > 0 ? MAX(inverse + missing_Bps / slope, least) : least;
    }
    return 1 / inverse;
}

/* A wait takes a share of its step, its stride. That shrinks whenever the wait turns back, and
 * grows while it does not (as in Rprop; Riedmiller and Braun, 1993), which ends oscillations. */
static void move_wait(const fc_balance *self, fc_queue *output, double wanted_s)
{
    static const double SHRINKING = 0.5, GROWTH = 1.2, LEAST_STRIDE = 0.02;
    int direction = (wanted_s > output->wait_s) - (wanted_s < output->wait_s);
    if (direction == 0)
        return;
    output->stride *= direction == -output->direction ? SHRINKING : GROWTH;
    output->stride = CLAMP(output->stride, LEAST_STRIDE, 1);
    output->direction = direction;
    double step_s = output->stride * (wanted_s - output->wait_s);
    output->wait_s += step_s;
    const fc_turn *turns = FC_ITEMS(self->turns, fc_turn) + output->first;
    for (int i = 0; i < output->count; i++)
        fc_balance_queue(self, turns[i].from)->onward_wait_s += turns[i].part * step_s;
}

static void push_back(const fc_balance *self, int index, double precision)
{
    fc_queue *queue = fc_balance_queue(self, index);
    double target_Bps =
        fc_allowed_by_buffer(queue, fc_capacity_of_lane(self, queue), queue->onward_wait_s);
    if (queue->is_output)
        move_wait(self, queue, wait_for(self, queue, target_Bps, precision / 4));
    else
        queue->level_Bps = fc_level_for(self, index, target_Bps);
}

/* Scales each flow by the use of its fullest link, which removes the last of the error there. */
static void fit_to_links(fc_balance *self, double precision)
{
    fc_demand *flows = FC_ITEMS(self->flows, fc_demand);
    const fc_passage *passage = FC_ITEMS(self->passages, fc_passage);
    guint passed = 0;
    for (guint i = 0; i < self->queues->len; i++) {
        fc_queue *queue = fc_balance_queue(self, (int)i);
        queue->demand_Bps = use_of_link(self, queue);
    }
    for (int i = 0; i < (int)self->flows->len; i++) {
        const fc_draw *draws = FC_ITEMS(self->draws, fc_draw) + flows[i].first_draw;
        double use = flows[i].rate_Bps / flows[i].limit_Bps;
        for (int j = 0; j < flows[i].draws; j++)
            use = MAX(use, fc_balance_queue(self, draws[j].queue)->demand_Bps);
        for (; passed < self->passages->len && passage[passed].flow == i; passed++)
            use = MAX(use, fc_balance_queue(self, passage[passed].to)->demand_Bps);
        if (use >= 1 - precision)
            flows[i].rate_Bps /= use;
    }
    sum_loads(self);
}

static void find_next_outputs(fc_balance *self)
{
    for (guint i = 0; i < self->queues->len; i++) {
        const fc_queue *output = fc_balance_queue(self, (int)i);
        for (int j = 0; output->is_output && j < output->count; j++) {
            const fc_turn *turn = &FC_ITEMS(self->turns, fc_turn)[output->first + j];
            fc_queue *input = fc_balance_queue(self, turn->from);
            double bytes = turn->part * input->load_Bps * output->wait_s;
            if (bytes > input->next_bytes) {
                input->next = (int)i;
                input->next_bytes = bytes;
            }
        }
    }
}

/* Waits that circle round their steady state come nearer to it by starting again from their mean.
 */
static void restart_from_mean(fc_balance *self, int iteration)
{
    enum { PERIOD = 10 };
    if (iteration < PERIOD)
        return;
    bool is_due = iteration % PERIOD == PERIOD - 1;
    for (guint i = 0; i < self->queues->len; i++) {
        fc_queue *queue = fc_balance_queue(self, (int)i);
        queue->summed_waits_s = (iteration % PERIOD ? queue->summed_waits_s : 0) + queue->wait_s;
        queue->wait_s = is_due ? queue->summed_waits_s / PERIOD : queue->wait_s;
    }
    if (is_due)
        sum_loads(self);
}

static bool iterate(fc_balance *self, double precision)
{
    /* In a cycle of full buffers the waits grow without end. */
    static const double ENDLESS_WAIT_S = 1e30;
    const int *order = FC_ITEMS(self->order, int);
    fc_demand *flows = FC_ITEMS(self->flows, fc_demand);
    static const double IMPROVEMENT = 0.9;
    double least_error = INFINITY;
    for (int iteration = 0, last = USUAL_ITERATIONS;; iteration++) {
        for (guint i = 0; i < self->flows->len; i++)
            flows[i].rate_Bps = fc_rate_without(self, &flows[i], FC_NO_QUEUE);
        sum_loads(self);
        double error = iteration > 0 ? largest_error(self) : INFINITY;
        if (error <= precision)
            return true;
        if (error < IMPROVEMENT * least_error) {
            least_error = error;
            last = CLAMP(iteration + ITERATIONS_TO_IMPROVE, last, MOST_ITERATIONS);
        }
        if (iteration == last || self->steps > self->most_steps)
            return false;
        restart_from_mean(self, iteration);
        for (int i = (int)self->order->len - 1; i >= 0; i--)
            find_demand(self, order[i]);
        for (guint i = 0; i < self->order->len; i++) {
            push_back(self, order[i], precision);
            if (fc_balance_queue(self, order[i])->wait_s > ENDLESS_WAIT_S)
                return false;
        }
    }
}

bool fc_balance_solve(fc_balance *self, double precision)
{
    fc_balance_connect(self);
    for (guint i = 0; i < self->queues->len; i++) {
        fc_queue *queue = fc_balance_queue(self, (int)i);
        queue->stride = 1;
        queue->direction = 0;
        queue->demand_Bps = queue->capacity_Bps;
        queue->next = FC_NO_QUEUE;
        queue->next_bytes = 0;
    }
    bool has_converged = iterate(self, precision);
    if (!has_converged && (has_converged = fc_balance_run_fluid(self, precision)))
        sum_loads(self);
    if (has_converged)
        fit_to_links(self, precision);
    find_next_outputs(self);
    return has_converged;
}
