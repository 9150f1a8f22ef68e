/* The incremental solver: starts and ends flows, and says when their rates are updated. sharing.c
 * finds the fair rates, rates.c gives them to flows and bundles, and ends.h queues the ends.
 *
 * Within a tolerance, an update that proved costly is put off, so that one serves many changes.
 * Meanwhile new flows on full links wait and freed capacity lies idle, each for at most a small
 * share of the flow's own duration. No link is ever overloaded. */
#include "sim/network/flow/rates.h"
#include "sim/network/flow/solvers.h"

/* An update is costly when it decides this many flows, and this many for each change. */
enum { COSTLY_FLOWS = 2048, COSTLY_RATIO = 8 };

/* To decide a rate costs about as much as to take a flow through so many steps. */
static const double STEPS_IN_DECISION = 4;

typedef struct {
    fc_solver solver;
    fc_solver_setup setup;
    fc_sharing *sharing;
    fc_ends ends;
    fc_rates rates;
    size_t live;    /* how many flows there are */
    size_t changes; /* flows that have come or gone and need the next update */
    bool costly;    /* the last update was costly, so the next may be put off */
    fc_ticks update_due;
    size_t started; /* flows, since the last update */
    double excess; /* the shares that its updates have lately decided, beyond what stepping would */
} incremental;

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
    fc_progress *own = fc_ends_new_flow(&self->ends, flow->owner, flow->bytes, route->count);
    own->start = (float)now;
    own->subflows = (uint8_t)flow->subflows;
    fc_share *share = fc_progress_share(own);
    share->limit_Bps = flow->limit_Bps;
    share->limited = flow->limited;
    int common_units = flow->subflows * self->setup.route_units, listed = 0, unlisted = 0;
    for (const fc_hop *hop = route->hops; hop < route->hops + route->count; hop++)
        share->crossings[hop->units >= common_units ? listed++ : route->count - ++unlisted] =
            (fc_crossing){.link = hop->link, .units = hop->units};
    share->crossing_count = (uint16_t)listed;
    share->unlisted_count = (uint16_t)unlisted;
    self->live++;
    self->started++;
    if (fc_sharing_add(self->sharing, share))
        fc_ends_take_rate(&self->ends, own, now);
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
    fc_ends_free_flow(&self->ends, flow);
}

static void end_members(incremental *self, fc_bundle *bundle, fc_ticks now)
{
    bundle->progress.ticket = NULL;
    for (fc_progress *member; (member = fc_rates_take_ended(&self->rates, bundle, now));)
        end_flow(self, member, fc_bundles_leave(&self->rates.bundles, member), now);
    fc_rates_schedule(&self->rates, bundle, now);
}

static void advance(fc_solver *solver, fc_ticks now)
{
    incremental *self = (incremental *)solver;
    fc_events_move_to(&self->ends.queue, now);
    for (fc_ticket *own; (own = (fc_ticket *)fc_events_take(&self->ends.queue));) {
        fc_progress *flow = own->flow;
        if (flow && flow->end > now) {
            fc_ends_enqueue(&self->ends, flow, own);
            continue;
        }
        fc_prefetch_record(flow ? flow->owner : NULL, 2 * FC_CACHE_LINE_BYTES);
        fc_pool_release(&self->ends.tickets, own);
        self->ends.abandoned -= !flow;
        if (flow && flow->kind == FC_BUNDLE)
            end_members(self, flow->owner, now);
        else if (flow)
            end_flow(self, flow, fc_sharing_remove(self->sharing, fc_progress_share(flow)), now);
    }
}

/* Has the subflows of the joined flows that an update has listed started again, one by one. */
static void part_flows(incremental *self, fc_ticks now)
{
    while (self->rates.parting->len) {
        fc_progress *flow =
            g_ptr_array_steal_index_fast(self->rates.parting, self->rates.parting->len - 1);
        fc_sharing_remove(self->sharing, fc_progress_share(flow));
        fc_ends_abandon(&self->ends, flow);
        self->live--;
        self->setup.parted(self->setup.listener, flow->owner, fc_progress_bytes_left(flow, now),
                           now);
        fc_ends_free_flow(&self->ends, flow);
    }
}

static void count_excess(incremental *self)
{
    if (self->live >= FC_LEAST_STEPPED_FLOWS && self->setup.tolerance > 0) {
        double steps = (double)self->started * fc_steps_in_flow(self->live, self->setup.tolerance);
        self->excess =
            MAX(self->excess + (double)self->rates.decided - steps / STEPS_IN_DECISION, 0);
    } else {
        self->excess = 0;
    }
    self->started = self->rates.decided = 0;
}

static fc_ticks settle(fc_solver *solver, fc_ticks now)
{
    incremental *self = (incremental *)solver;
    if (self->update_due <= now) {
        size_t count = fc_rates_update(&self->rates, self->changes, now);
        while (self->rates.parting->len) {
            part_flows(self, now);
            count += fc_rates_update(&self->rates, self->changes, now);
        }
        /* An update that was put off serves many changes, so the ratio is not tested again. */
        self->costly =
            count >= COSTLY_FLOWS && (self->costly || count >= COSTLY_RATIO * self->changes);
        self->changes = 0;
        count_excess(self);
        if (self->setup.has_rounded) /* the ends in a bundle are not checked */
            *self->setup.has_rounded |= self->rates.bundles.count > 0;
        self->update_due = FC_NEVER;
        if (self->ends.abandoned > self->live + 65536)
            fc_ends_drop_abandoned(&self->ends, self->sharing);
    }
    const fc_ticket *next = (const fc_ticket *)fc_events_peek_later(&self->ends.queue);
    fc_prefetch_record(next ? next->flow : NULL, sizeof(fc_progress) + FC_CACHE_LINE_BYTES);
    /* While no flow is live, abandoned tickets stay in the queue, and their times pass. */
    fc_ticks next_end = self->live ? fc_events_next_time(&self->ends.queue) : FC_NEVER;
    return MIN(self->update_due, MAX(next_end, now));
}

static void free_solver(fc_solver *solver)
{
    incremental *self = (incremental *)solver;
    fc_rates_clear(&self->rates);
    fc_ends_clear(&self->ends);
    fc_sharing_free(self->sharing);
    g_free(self);
}

fc_solver *fc_incremental_solver_new(const fc_solver_setup *setup)
{
    incremental *self = g_new(incremental, 1);
    *self = (incremental){.solver = {start, settle, advance, free_solver, .joins_subflows = true},
                          .setup = *setup,
                          .sharing = fc_sharing_new(setup),
                          .update_due = FC_NEVER};
    fc_ends_init(&self->ends);
    self->ends.has_rounded = setup->has_rounded;
    fc_rates_init(&self->rates, self->sharing, &self->ends, setup->route_units);
    return &self->solver;
}

bool fc_incremental_solver_should_stop(const fc_solver *solver)
{
    const incremental *self = (const incremental *)solver;
    return self->excess > 0 && self->live >= FC_LEAST_STEPPED_FLOWS &&
           self->excess > (double)self->live * fc_steps_in_flow(self->live, self->setup.tolerance) /
                              STEPS_IN_DECISION;
}

typedef struct {
    const incremental *self;
    fc_solver *successor;
    fc_ticks now;
    fc_route route;
} handover;

static void add_crossings(fc_route *route, const fc_share *share)
{
    for (int i = 0; i < share->crossing_count; i++)
        fc_route_add(route, share->crossings[i].link, share->crossings[i].units);
}

/* A member crosses the links of its bundle, and those of its own reservation. */
static void hand_over_flow(handover *to, fc_progress *flow, const fc_share *common, double bytes)
{
    to->route.count = 0;
    add_crossings(&to->route, common);
    if (flow->kind == FC_MEMBER)
        add_crossings(&to->route, fc_progress_share(flow));
    if (flow->subflows)
        to->self->setup.parted(to->self->setup.listener, flow->owner, bytes, to->now);
    else
        to->successor->start(
            to->successor,
            &(fc_flow){&to->route, MAX(bytes, 1), common->limit_Bps, true, flow->owner, 0},
            to->now);
}

static void hand_over_share(void *context, fc_share *share)
{
    handover *to = context;
    fc_progress *flow = fc_share_progress(share);
    if (flow->kind == FC_LONE_FLOW)
        hand_over_flow(to, flow, share, fc_progress_bytes_left(flow, to->now));
    const fc_heap *members = flow->kind == FC_BUNDLE ? &((fc_bundle *)flow->owner)->members : NULL;
    for (size_t i = 0; members && i < members->count; i++) {
        fc_progress *member = members->entries[i].item;
        if (member->kind == FC_MEMBER)
            hand_over_flow(to, member, share, fc_member_bytes_left(member, to->now));
    }
}

void fc_incremental_solver_hand_over(fc_solver *solver, fc_solver *successor, fc_ticks now)
{
    incremental *self = (incremental *)solver;
    handover to = {self, successor, now, {0}};
    fc_sharing_each(self->sharing, hand_over_share, &to);
    fc_route_clear(&to.route);
    free_solver(solver);
}
