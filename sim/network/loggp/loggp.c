/* The loggp link model: LogGOPS timing with no contention inside the network.
 *
 * It keeps LogGOPSim's order of events, which decides who gets a contended CPU: by time, then by
 * when each was first queued. docs/link-models.md has the rules. */
#include "sim/engine/executor.h"

enum { ISSUE, ARRIVAL };

typedef struct {
    fc_request request;
    fc_ticks sender_end; /* of its work on the sender's CPU */
    double transfer_s;   /* of its bytes, on its route */
} message;

/* Events of one rank that wait for the same clocks. LogGOPSim queues each again every time that
 * another gets in first, which is quadratic; only the oldest can go next, so the rest wait here. */
typedef struct line {
    struct line *next;
    uint32_t kind;
    uint64_t leader; /* the order of the oldest, which is in the event queue */
    fc_instant parked;
} line;

typedef struct {
    fc_executor executor;
    int nics;
    bool routed;        /* whether a route can change a message's latency, or be missing */
    bool narrowed;      /* whether a route can be slower than the link */
    fc_ticks *nic_free; /* a send clock and a receive clock for each NIC, and for each rank's inner
                           port */
    size_t first_inner_clock;
    line **lines; /* of each rank; NULL until one is needed */
    fc_pool line_pool;
} loggp;

static void init(fc_executor *executor, fc_solver_new *new_solver G_GNUC_UNUSED)
{
    loggp *self = (loggp *)executor;
    const fc_platform *platform = executor->fabric->platform;
    const fc_graph *graph = platform->topology->graph;
    if (executor->program->switches)
        fc_fail(executor->diagnostics, FC_NOWHERE,
                "loggp has no switches to reduce in; use the flow link model, or name "
                "another algorithm");
    self->nics = MAX(platform->node.nics, executor->program->nics);
    self->first_inner_clock = 2 * (size_t)platform->nodes * self->nics;
    size_t inner_clocks = platform->node.internal || executor->program->profiles
                              ? 2 * (size_t)fc_program_endpoints(executor->program)
                              : 0;
    self->nic_free = g_new0(fc_ticks, self->first_inner_clock + inner_clocks);
    self->line_pool.record_bytes = sizeof(line);
    self->routed =
        platform->link->hop_latency_s > 0 || platform->topology->irregular || platform->node.staged;
    for (int i = 0; i < graph->arc_count; i++)
        self->routed |= graph->arcs[i].delay_s > 0;
    self->narrowed = fc_platform_has_narrow_cables(platform) && !platform->primitives.are_used;
    self->routed = (self->routed && !platform->primitives.are_used) || self->narrowed;
    /* Where no route is looked up, any message may pass between switches. */
    if (!self->routed && graph->arc_count > 0)
        executor->fabric->uses |= FC_USED_CABLES;
}

static void clear(fc_executor *executor)
{
    loggp *self = (loggp *)executor;
    g_free(self->nic_free);
    g_free(self->lines);
    fc_pool_clear(&self->line_pool);
}

/* The clock of the sender's NIC for an ISSUE, and of the receiver's for an ARRIVAL. */
static fc_ticks *nic_clock(const loggp *self, const fc_op *send,
                           const fc_connection_profile *profile, int stage)
{
    const fc_fabric *fabric = self->executor.fabric;
    int rank = stage == ISSUE ? send->rank : send->peer, nic = 0;
    bool inside = send->profile ? !fc_send_crosses_network(fabric, send)
                                : profile->link != fabric->platform->link;
    if (inside)
        return &self->nic_free[self->first_inner_clock + 2 * (size_t)rank + stage];
    fc_location location = fabric->locations[rank];
    if (send->flags & FC_OP_RELAYED)
        location.slot = fabric->locations[send->peer].slot;
    if (self->nics > 1 && fc_executor_subflow(&self->executor, send, profile).stripes < self->nics)
        nic = (fabric->platform->node.nic_of_slot[location.slot] + send->nic) % self->nics;
    return &self->nic_free[2 * ((size_t)location.node * self->nics + nic) + stage];
}

/* (s - 1)G, with the packets' headers. No message shares a cable, but none is faster than the
 * narrowest on its route. That of its first stripe is in `executor->route`. */
static double transfer_s(loggp *self, const fc_op *send, const fc_connection_profile *profile,
                         fc_subflow subflow)
{
    fc_executor *executor = &self->executor;
    double rate_Bps = fc_profile_costs(profile, send->bytes).bandwidth_Bps;
    for (bool found = self->narrowed && fc_is_ok(executor->diagnostics); found;) {
        rate_Bps = MIN(rate_Bps, fc_fabric_narrowest_cable(executor->fabric, &executor->route));
        found = ++subflow.stripe < subflow.stripes &&
                fc_executor_route(executor, &subflow, send->bytes);
    }
    return MAX(fc_profile_wire_bytes(profile, send->bytes) - 1, 0) / (rate_Bps * subflow.stripes);
}

/* (s - 1)O. */
static double copying_s(const fc_op *send, fc_link_range costs)
{
    return (double)(send->bytes - (send->bytes > 0)) * costs.overhead_s_per_byte;
}

static line **find_line(const loggp *self, int rank, uint32_t kind)
{
    line **place = &self->lines[rank];
    while (*place && (*place)->kind != kind)
        place = &(*place)->next;
    return place;
}

/* Tells apart the clocks that a rank's events wait for. `nic` is NULL for a computation. */
static uint32_t line_kind(const loggp *self, const fc_op *op, const fc_ticks *nic)
{
    size_t clock = nic ? (size_t)(nic - self->nic_free) : 0;
    size_t own = !nic                               ? 0
                 : clock >= self->first_inner_clock ? 1 + clock % 2
                                                    : 3 + clock % (2 * (size_t)self->nics);
    return (uint32_t)own << 8 | op->cpu;
}

/* Whether the request can go now. If not, it goes back to the queue or waits in its line. */
static bool may_go(loggp *self, fc_request *request, int rank, const fc_ticks *nic)
{
    fc_executor *executor = &self->executor;
    fc_ticks free_at = MAX(*fc_executor_cpu(executor, rank, request->op.cpu), nic ? *nic : 0);
    if (free_at <= executor->now)
        return true;
    if (!self->lines)
        self->lines = g_new0(line *, executor->program->ranks);
    uint32_t kind = line_kind(self, &request->op, nic);
    line **waiting = find_line(self, rank, kind);
    if (!*waiting) {
        *waiting = fc_pool_take(&self->line_pool);
        **waiting = (line){.kind = kind, .leader = UINT64_MAX};
    }
    if (request->event.order > (*waiting)->leader) {
        fc_instant_insert(&(*waiting)->parked, &request->event);
    } else {
        (*waiting)->leader = request->event.order;
        fc_events_add(&executor->events, &request->event, free_at);
    }
    return false;
}

/* After a request has gone and moved the clocks, queues the next in the line that it led. */
static void call_next(loggp *self, const fc_request *request, int rank, const fc_ticks *nic)
{
    if (!self->lines || !self->lines[rank])
        return;
    line **place = find_line(self, rank, line_kind(self, &request->op, nic)), *waiting = *place;
    if (!waiting || waiting->leader != request->event.order)
        return;
    fc_event *next = waiting->parked.first;
    if (!next) {
        *place = waiting->next;
        fc_pool_release(&self->line_pool, waiting);
        return;
    }
    waiting->parked.first = next->next;
    waiting->leader = next->order;
    fc_ticks cpu_free = *fc_executor_cpu(&self->executor, rank, request->op.cpu);
    fc_events_add(&self->executor.events, next, MAX(cpu_free, nic ? *nic : 0));
}

static void post(fc_executor *executor, fc_request *request)
{
    const fc_op *op = &request->op;
    fc_ticks time =
        MAX(MAX(executor->now, op->ready), *fc_executor_cpu(executor, op->rank, op->cpu));
    fc_ticks nic_free =
        op->kind == FC_OP_SEND
            ? *nic_clock((loggp *)executor, op, fc_executor_profile(executor, op), ISSUE)
            : 0;
    fc_executor_delay(executor, request, ISSUE, time, MAX(nic_free - time, 0),
                      FC_CAUSE_SERIALISATION);
}

/* Keeps a CPU for its own work, which a slow rank takes longer over, and then for the wire. */
static fc_ticks occupy(fc_executor *executor, const fc_op *op, int rank, double work_s,
                       double waiting_s)
{
    fc_ticks end =
        fc_executor_occupy(executor, op, rank, executor->now, work_s) + fc_to_ticks(waiting_s);
    FC_OBSERVE(executor, fc_observe_hold, op, rank, fc_to_ticks(waiting_s), FC_CAUSE_SERIALISATION);
    executor->rank_end[rank] = MAX(executor->rank_end[rank], end);
    return *fc_executor_cpu(executor, rank, op->cpu) = end;
}

static void compute(loggp *self, fc_request *request)
{
    fc_executor *executor = &self->executor;
    const fc_op *op = &request->op;
    if (!may_go(self, request, op->rank, NULL))
        return;
    fc_ticks end = occupy(executor, op, op->rank, fc_executor_work_s(executor, op), 0);
    call_next(self, request, op->rank, NULL);
    fc_executor_started(executor, op);
    fc_executor_finished(executor, op, end);
    fc_pool_release(&executor->requests, request);
}

static void send(loggp *self, fc_request *request)
{
    fc_executor *executor = &self->executor;
    const fc_op *op = &request->op;
    const fc_connection_profile *profile = fc_executor_profile(executor, op);
    fc_ticks *nic = nic_clock(self, op, profile, ISSUE);
    if (!may_go(self, request, op->rank, nic))
        return;
    fc_link_range costs = fc_profile_costs(profile, op->bytes);
    fc_ticks end = occupy(executor, op, op->rank, costs.send_overhead_s + copying_s(op, costs), 0);
    ((message *)request)->sender_end = end;
    fc_send_note_use(executor->fabric, op, profile);
    double latency_s = fc_link_latency_s(&costs, op->bytes);
    fc_subflow subflow = fc_executor_subflow(executor, op, profile);
    if (self->routed && fc_executor_route(executor, &subflow, op->bytes))
        latency_s += executor->route.delay_s;
    ((message *)request)->transfer_s = transfer_s(self, op, profile, subflow);
    *nic = executor->now + fc_to_ticks(costs.gap_s + ((message *)request)->transfer_s);
    call_next(self, request, op->rank, nic);
    fc_traffic_listener *traffic = executor->program->traffic;
    if (traffic) {
        traffic->began(traffic, op);
        traffic->ended(traffic, op, executor->now, *nic);
    }

    fc_ticks leaves = MAX(end - fc_to_ticks(copying_s(op, costs)), executor->now);
    /* Latency differs by size and with noise, but a message never overtakes another. */
    fc_pair *pair = request->pair =
        fc_matcher_hold(&executor->matcher, op->rank, op->peer, op->channel);
    pair->last_arrival =
        MAX(pair->last_arrival, leaves + fc_executor_latency(executor, op, latency_s));
    fc_executor_delay(executor, request, ARRIVAL, leaves, pair->last_arrival - leaves,
                      FC_CAUSE_LATENCY);
    FC_OBSERVE(executor, fc_observe_message, op, *nic, pair->last_arrival + *nic - executor->now);
    if (profile->pace_s_per_byte > 0) {
        end = occupy(executor, op, op->rank, (double)op->bytes * profile->pace_s_per_byte, 0);
        FC_OBSERVE(executor, fc_observe_pace, op);
    }
    fc_executor_started(executor, op);
    if (fc_op_is_eager(op, profile))
        fc_executor_finished(executor, op, end);
}

static bool blocks_sender(const fc_executor *executor, const fc_request *sent)
{
    return !fc_op_is_eager(&sent->op, fc_executor_profile(executor, &sent->op));
}

/* The sender of a large message stands still until it is matched; there is no handshake. */
static void release_sender(loggp *self, const message *sent)
{
    fc_executor *executor = &self->executor;
    const fc_op *op = &sent->request.op;
    fc_ticks *cpu = fc_executor_cpu(executor, op->rank, op->cpu);
    fc_ticks *nic = nic_clock(self, op, fc_executor_profile(executor, op), ISSUE);
    *cpu = MAX(*cpu, executor->now);
    *nic = MAX(*nic, executor->now);
    fc_executor_finished(executor, op, MAX(executor->now, sent->sender_end));
    fc_executor_post_ready(executor);
}

/* What the lower of the two ranks releases is queued first. */
static void match(loggp *self, message *sent, fc_request *receive, bool just_posted)
{
    fc_executor *executor = &self->executor;
    const fc_op *op = &sent->request.op;
    bool waited = blocks_sender(executor, &sent->request);
    if (waited && op->rank < op->peer)
        release_sender(self, sent);
    FC_OBSERVE(executor, fc_observe_consider, &sent->request);
    if (just_posted)
        fc_executor_started(executor, &receive->op);
    fc_executor_finished(executor, &receive->op, MAX(executor->now, op->ready));
    fc_executor_post_ready(executor);
    if (waited && op->rank >= op->peer)
        release_sender(self, sent);
    fc_matcher_drop(&executor->matcher, op->peer, sent->request.pair);
    fc_pool_release(&executor->requests, receive);
    fc_pool_release(&executor->sends, sent);
}

static void receive(loggp *self, fc_request *request)
{
    request->event.order = self->executor.order++;
    fc_request *stored = fc_matcher_post(&self->executor.matcher, request);
    if (stored)
        match(self, (message *)stored, request, true);
    else
        fc_executor_started(&self->executor, &request->op);
}

/* An arrival takes the sender's CPU number on the receiver. From here on the message's `ready`
 * is when the receiver has it whole. */
static void arrive(loggp *self, fc_request *request)
{
    fc_executor *executor = &self->executor;
    fc_op *op = &request->op;
    const fc_connection_profile *profile = fc_executor_profile(executor, op);
    fc_ticks *nic = nic_clock(self, op, profile, ARRIVAL);
    if (!may_go(self, request, op->peer, nic))
        return;
    fc_link_range costs = fc_profile_costs(profile, op->bytes);
    double wire_s = ((const message *)request)->transfer_s, cpu_s = copying_s(op, costs);
    op->ready =
        occupy(executor, op, op->peer, costs.receive_overhead_s + cpu_s, MAX(wire_s - cpu_s, 0));
    FC_OBSERVE(executor, fc_observe_ready, request, op->ready);
    *nic = executor->now + fc_to_ticks(costs.gap_s + wire_s);
    call_next(self, request, op->peer, nic);
    fc_request *posted = fc_matcher_deliver(&executor->matcher, request);
    if (posted)
        match(self, (message *)request, posted, false);
}

/* With a million ranks, each of a rank's clocks and lists is a cache miss. So the next event's are
 * fetched ahead, and what leads to those of the one after it. Unless it is inlined, GCC drops the
 * call as having no effect. */
__attribute__((always_inline)) static inline void look_ahead(const fc_executor *executor,
                                                             const fc_request *next)
{
    if (next->event.stage == ARRIVAL)
        __builtin_prefetch(next->pair->last_receive);
    else if (next->op.kind == FC_OP_SEND)
        __builtin_prefetch(executor->matcher.mailboxes[next->op.peer].chain);
    const fc_request *later = (const fc_request *)next->event.next;
    if (!later)
        return;
    int rank = later->event.stage == ARRIVAL ? later->op.peer : later->op.rank;
    __builtin_prefetch(later->event.next);
    __builtin_prefetch((const char *)later->event.next + sizeof *later - 1);
    __builtin_prefetch(&executor->cpu_free[(size_t)rank * executor->program->cpus]);
    __builtin_prefetch(&executor->rank_end[rank]);
    __builtin_prefetch(&executor->fabric->locations[rank]);
    __builtin_prefetch(&((const loggp *)executor)->nic_free[2 * (size_t)rank]);
    __builtin_prefetch(&executor->matcher.mailboxes[later->op.peer]);
    if (later->event.stage == ARRIVAL)
        __builtin_prefetch(later->pair);
}

static fc_ticks run_instant(fc_executor *executor)
{
    loggp *self = (loggp *)executor;
    for (fc_request *request; (request = (fc_request *)fc_events_take(&executor->events));) {
        if (request->event.next)
            look_ahead(executor, (fc_request *)request->event.next);
        FC_OBSERVE(executor, fc_observe_resume, request,
                   request->event.stage == ARRIVAL ? request->op.peer : request->op.rank);
        if (request->event.stage == ARRIVAL)
            arrive(self, request);
        else if (request->op.kind == FC_OP_SEND)
            send(self, request);
        else if (request->op.kind == FC_OP_RECV)
            receive(self, request);
        else
            compute(self, request);
        if (executor->ready.count)
            fc_executor_post_ready(executor);
    }
    return fc_events_next_time(&executor->events);
}

#define MODEL(its_name)                                                                            \
    {                                                                                              \
        .name = (its_name), .state_bytes = sizeof(loggp), .request_bytes = sizeof(message),        \
        .init = init, .clear = clear, .post = post, .run_instant = run_instant,                    \
        .blocks_sender = blocks_sender                                                             \
    }

const fc_link_model fc_loggp_model = MODEL("loggp");

/* Its platform's links and calls carry the measured prices. */
const fc_link_model fc_primitives_model = MODEL("primitives");
