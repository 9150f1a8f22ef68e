/* The back-pressure solver: starts and ends flows, and says when their region is solved.
 *
 * A flow that meets no congestion needs no solve. Otherwise each change is solved at once, while
 * that is cheap. Where it is not, and the tolerance allows, a solve is put off for a small share of
 * the changed flows' durations, so that one serves many changes. Its rates then hold from when
 * those happened, so the delay makes flows neither faster nor slower on average. */
#include "sim/network/lossless/back_pressure.h"

#include "sim/network/credit_cycle.h"
#include "sim/network/lossless/blame.h"
#include "sim/network/lossless/deadlines.h"

/* The steps of iteration that count as cheap: so many in all, and so many more for each flow. */
static const double FREE_STEPS = 2e5, FREE_STEPS_A_FLOW = 20;

/* What making and ending a flow costs, in steps of iteration for each of its own. */
static const double STEPS_TO_PLACE = 10;

/* In tolerances: the share of a flow's duration for which a solve may be put off. */
static const double DELAY = 4;

/* A solve is as precise as the tolerance, within these bounds. */
static const double FINEST_PRECISION = 1e-3, COARSEST_PRECISION = 0.02;

typedef struct {
    fc_solver solver;
    fc_solver_setup setup;
    const fc_network_setup *network;
    fc_traffic traffic;
    fc_region region;
    fc_heap ends;
    GPtrArray *new_flows, *changed_wires; /* that wait for the next solve */
    double changes, sum_of_times;         /* of those changes */
    fc_ticks solve_due;
    double free_steps, delay;
} back_pressure;

static void spend(const back_pressure *self, double steps)
{
    fc_early_end *end = self->network->early_end;
    if (end && (end->steps_left -= steps) < 0)
        fc_fail(self->network->diagnostics, FC_NOWHERE, "the solver has used up its steps");
}

/* A flow has come to or gone from a congested link. One that is much shorter than the buffer hardly
 * moves the longer ones, so it counts as long as the buffer. */
static void note_change(back_pressure *self, const fc_lossless_flow *flow, const fc_wire *wire,
                        fc_ticks now)
{
    double buffer_bytes = (double)self->network->fabric->platform->buffer_bytes;
    double bytes = MAX(flow->bytes, MIN(buffer_bytes, wire->flow_bytes));
    double duration_s = MIN(bytes / flow->rate_Bps, wire->flow_bytes / wire->load_Bps);
    fc_ticks delay = self->free_steps > 0 ? 0 : fc_to_ticks(duration_s * self->delay);
    self->solve_due = MIN(self->solve_due, now + delay);
    self->changes++;
    self->sum_of_times += now;
}

static bool is_congested_by(const fc_lossless_flow *flow, const fc_lane_use *step)
{
    const fc_wire *wire = step->lane->wire;
    return wire->is_tight ||
           wire->load_Bps + step->share * flow->limit_Bps > wire->capacity_Bps * (1 + 1e-9);
}

/* Until the solve, a flow gets what is free of each link, or else an equal share of it. */
static double first_guess_Bps(const fc_lossless_flow *flow)
{
    double rate_Bps = flow->limit_Bps;
    for (const fc_lane_use *step = flow->steps; step < flow->steps + flow->step_count; step++) {
        const fc_wire *wire = step->lane->wire;
        double free_Bps =
            MAX(wire->capacity_Bps - wire->load_Bps, wire->capacity_Bps / (wire->counted + 1));
        rate_Bps = MIN(rate_Bps, MIN(free_Bps / step->share, step->lane->level_Bps));
    }
    return rate_Bps;
}

/* How long a packet that starts now waits behind others. A steady state's queues are full, but a
 * real one holds no more than has arrived since it began, nor more than its flows have left. */
static fc_ticks wait_in_queues(const fc_lossless_flow *flow, fc_ticks now)
{
    fc_ticks wait = 0;
    for (const fc_lane_use *step = flow->steps; step < flow->steps + flow->step_count; step++) {
        const fc_wire_lane *lane = step->lane;
        if (lane->wait_s > 0) {
            fc_ticks most = MIN(now - lane->fills_from, lane->drained_at - now - wait);
            wait += step->share * CLAMP(most, 0, fc_to_ticks(lane->wait_s));
        }
    }
    return wait;
}

static fc_ticks end_of(const fc_lossless_flow *flow)
{
    return flow->updated + fc_to_ticks(flow->bytes_left / flow->rate_Bps);
}

static void start(fc_solver *solver, const fc_flow *given, fc_ticks now)
{
    back_pressure *self = (back_pressure *)solver;
    fc_lossless_flow *flow = fc_traffic_add(&self->traffic, given);
    const fc_wire *congested = NULL;
    for (const fc_lane_use *step = flow->steps; step < flow->steps + flow->step_count; step++)
        if (is_congested_by(flow, step) &&
            (!congested || step->lane->wire->flow_bytes < congested->flow_bytes))
            congested = step->lane->wire;
    flow->updated = now;
    flow->rate_Bps = congested ? first_guess_Bps(flow) : flow->limit_Bps;
    fc_traffic_count(flow, 1);
    fc_deadlines_add(&self->ends, flow, end_of(flow));
    self->free_steps = MIN(self->free_steps + FREE_STEPS_A_FLOW, FREE_STEPS);
    spend(self, STEPS_TO_PLACE * flow->step_count);
    if (!congested)
        return;
    flow->queues_passed_at =
        now + wait_in_queues(flow, now) + fc_to_ticks(flow->bytes / flow->limit_Bps);
    flow->new_place = (int)self->new_flows->len;
    g_ptr_array_add(self->new_flows, flow);
    note_change(self, flow, congested, now);
}

/* A flow that no solve has seen leaves no gap. */
static void note_gap(back_pressure *self, const fc_lossless_flow *flow, fc_ticks now)
{
    if (flow->new_place >= 0) {
        ((fc_lossless_flow *)self->new_flows->pdata[self->new_flows->len - 1])->new_place =
            flow->new_place;
        g_ptr_array_remove_index_fast(self->new_flows, flow->new_place);
        return;
    }
    const fc_wire *lightest = NULL;
    for (int i = 0; i < flow->step_count; i++) {
        fc_wire *wire = flow->steps[i].lane->wire;
        if (!wire->is_tight)
            continue;
        if (!wire->is_changed)
            g_ptr_array_add(self->changed_wires, wire);
        wire->is_changed = true;
        lightest = lightest && lightest->flow_bytes <= wire->flow_bytes ? lightest : wire;
    }
    if (lightest)
        note_change(self, flow, lightest, now);
}

static void advance(fc_solver *solver, fc_ticks now)
{
    back_pressure *self = (back_pressure *)solver;
    fc_pause_listener *pauses = self->network->pauses;
    while (self->ends.count && self->ends.entries[0].key <= now) {
        fc_lossless_flow *flow = fc_deadlines_take(&self->ends);
        fc_network_message *message = flow->message;
        message->queued = MAX(message->queued, (float)fc_whole_ticks(flow->queues_passed_at - now));
        if (flow->held_up_by)
            pauses->held_up(pauses, message, flow->held_up_by->wire->link);
        note_gap(self, flow, now);
        fc_traffic_count(flow, -1);
        fc_traffic_remove(&self->traffic, flow);
        self->setup.ended(self->setup.listener, message, now);
    }
}

static void fail_to_converge(const back_pressure *self)
{
    const fc_wire *longest = NULL;
    double longest_s = -1;
    for (guint i = 0; i < self->region.lanes->len; i++)
        if (fc_balance_queue(&self->region.balance, (int)i)->wait_s > longest_s) {
            longest_s = fc_balance_queue(&self->region.balance, (int)i)->wait_s;
            longest = ((const fc_wire_lane *)self->region.lanes->pdata[i])->wire;
        }
    g_autofree char *name = fc_fabric_link_name(self->network->fabric, longest ? longest->link : 0);
    g_set_error(&self->network->diagnostics->error, FC_ERROR, FC_ERROR_STUCK,
                "the back-pressure solver did not converge on the %u flows around %s; use "
                "--link-model packet, which needs no steady state",
                self->region.flows->len, name);
}

/* A steady state has full buffers, but a real one holds no more than its flows have left to send.
 */
static void fail_in_cycle(const back_pressure *self, const GArray *links)
{
    for (guint i = 0; i < links->len; i++) {
        const fc_wire *wire = self->traffic.wires[g_array_index(links, int, i)];
        double bytes = 0;
        for (const fc_lane_use *step = wire->steps; step; step = step->next)
            bytes += step->share * step->flow->bytes_left;
        if (bytes >= wire->buffer_bytes)
            continue;
        g_autofree char *name = fc_fabric_link_name(self->network->fabric, wire->link);
        g_set_error(&self->network->diagnostics->error, FC_ERROR, FC_ERROR_STUCK,
                    "the messages around %s are too short for the back-pressure solver; use "
                    "--link-model packet, which needs no steady state",
                    name);
        return;
    }
    fc_fail_with_credit_cycle(self->network, links);
}

/* A new flow has had its rate since it began, and any other since the mean time of the changes. */
static void take_rates(back_pressure *self, fc_ticks now)
{
    fc_ticks changed_at = MIN(fc_whole_ticks(self->sum_of_times / self->changes), now);
    for (guint i = 0; i < self->region.flows->len; i++) {
        fc_lossless_flow *flow = self->region.flows->pdata[i];
        fc_ticks since = flow->new_place >= 0 ? flow->updated : MAX(changed_at, flow->updated);
        flow->bytes_left -= fc_to_seconds(since - flow->updated) * flow->rate_Bps;
        flow->rate_Bps = fc_region_rate(&self->region, i);
        flow->bytes_left = MAX(flow->bytes_left - fc_to_seconds(now - since) * flow->rate_Bps, 0);
        flow->updated = now;
        flow->new_place = -1;
        fc_deadlines_move(&self->ends, flow, end_of(flow));
    }
}

static bool has_folded_queue(const back_pressure *self)
{
    const fc_balance *balance = &self->region.balance;
    for (guint i = 0; self->network->fabric->stand_ins && i < balance->queues->len; i++)
        if (fc_balance_queue(balance, (int)i)->wait_s > 0)
            return true;
    return false;
}

static void solve(back_pressure *self, fc_ticks now)
{
    fc_region *region = &self->region;
    for (guint i = 0; i < self->new_flows->len; i++)
        fc_region_open_flow(region, self->new_flows->pdata[i]);
    for (guint i = 0; i < self->changed_wires->len; i++)
        fc_region_open_wire(region, self->changed_wires->pdata[i]);
    region->balance.steps = 0;
    if (self->network->early_end)
        region->balance.most_steps = self->network->early_end->steps_left;
    bool has_converged =
        fc_region_solve(region, CLAMP(self->setup.tolerance, FINEST_PRECISION, COARSEST_PRECISION));
    spend(self, region->balance.steps);
    if (!fc_is_ok(self->network->diagnostics))
        return;
    if (has_folded_queue(self)) {
        self->network->early_end->needs_unfolding = true;
        fc_fail(self->network->diagnostics, FC_NOWHERE, "a queue has formed in a folded run");
        return;
    }
    g_autoptr(GArray) cycle = fc_blame_cycle(region, has_converged);
    if (cycle)
        fail_in_cycle(self, cycle);
    else if (!has_converged)
        fail_to_converge(self);
    if (cycle || !has_converged)
        return;
    take_rates(self, now);
    if (self->network->pauses)
        fc_blame_pauses(region, self->network->pauses, now);
    fc_region_close(region, now);
    self->free_steps = MAX(self->free_steps - region->balance.steps, -FREE_STEPS);
}

static fc_ticks settle(fc_solver *solver, fc_ticks now)
{
    back_pressure *self = (back_pressure *)solver;
    if (self->solve_due <= now || (self->changes > 0 && self->ends.count == 0)) {
        if (fc_is_ok(self->network->diagnostics))
            solve(self, now);
        self->new_flows->len = self->changed_wires->len = 0;
        self->changes = self->sum_of_times = 0;
        self->solve_due = FC_NEVER;
    }
    return MIN(self->solve_due, self->ends.count ? self->ends.entries[0].key : FC_NEVER);
}

static void free_solver(fc_solver *solver)
{
    back_pressure *self = (back_pressure *)solver;
    for (size_t i = 0; i < self->ends.count; i++)
        fc_traffic_remove(&self->traffic, self->ends.entries[i].item);
    fc_heap_clear(&self->ends);
    fc_region_clear(&self->region);
    fc_traffic_clear(&self->traffic);
    g_ptr_array_unref(self->new_flows);
    g_ptr_array_unref(self->changed_wires);
    g_free(self);
}

fc_solver *fc_back_pressure_solver_new(const fc_solver_setup *setup,
                                       const fc_network_setup *network)
{
    back_pressure *self = g_new(back_pressure, 1);
    *self = (back_pressure){.solver = {start, settle, advance, free_solver},
                            .setup = *setup,
                            .network = network,
                            .new_flows = g_ptr_array_new(),
                            .changed_wires = g_ptr_array_new(),
                            .solve_due = FC_NEVER,
                            .free_steps = FREE_STEPS,
                            .delay = DELAY * setup->tolerance};
    fc_traffic_init(&self->traffic, network->fabric);
    fc_region_init(&self->region);
    return &self->solver;
}
