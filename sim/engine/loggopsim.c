/* The scheduler of the LogGP link models. It follows LogGOPSim's rules, which docs/link-models.md
 * gives, and keeps its order of events, since that decides who gets a contended CPU or NIC: by
 * time, and then by when each event was first queued. */
#include "sim/engine/schedulers.h"
#include "sim/network/loggp/loggp.h"

/* The stages of a request. Every operation has an ISSUE, and a send then has an ARRIVAL. */
enum { ISSUE, ARRIVAL };

/* What a message costs its receiver. */
typedef struct {
    double work_s;    /* o + (s - 1)O */
    fc_ticks waiting; /* for the wire, after that work */
    fc_ticks on_nic;  /* g + (s - 1)G, as at the sender */
} receiving_costs;

/* The costs of the sends of one size, profile and correction, unless their routes matter. */
typedef struct {
    const fc_connection_profile *profile;
    uint64_t bytes;
    int correction;
    double work_s, latency_s;
    fc_ticks copying; /* the part of that work during which the first bytes leave */
    receiving_costs receiving;
} price;

typedef struct {
    fc_request request;
    fc_ticks *nic; /* the clock that it needs next: its sender's, and then its receiver's */
    union {
        const fc_connection_profile *profile; /* until it is sent */
        fc_ticks sender_end; /* when the sender's CPU has done its work; FC_NEVER if it is eager */
    };
    receiving_costs costs;
} message;

/* A waiting line: the events of one rank that wait for the same CPU and NIC clock. LogGOPSim queues
 * each of them again whenever another gets in first, which takes quadratic time. Only the oldest
 * can go next, so that one is in the event queue, and the rest are parked here. */
typedef struct line {
    struct line *next; /* of the same rank */
    uint32_t key;      /* from line_key */
    uint64_t leader;   /* the order of the oldest event */
    fc_event_list parked;
} line;

typedef struct {
    fc_executor executor;
    fc_loggp network;
    price last_price;
    line **lines; /* of each rank; NULL until one is needed */
    fc_pool line_pool;
} loggopsim;

static void init(fc_executor *executor, const fc_network_setup *setup)
{
    loggopsim *self = (loggopsim *)executor;
    fc_loggp_init(&self->network, setup);
    self->line_pool.record_bytes = sizeof(line);
}

static void clear(fc_executor *executor)
{
    loggopsim *self = (loggopsim *)executor;
    fc_loggp_clear(&self->network);
    g_free(self->lines);
    fc_pool_clear(&self->line_pool);
}

static line **find_line(const loggopsim *self, int rank, uint32_t key)
{
    line **place = &self->lines[rank];
    while (*place && (*place)->key != key)
        place = &(*place)->next;
    return place;
}

/* Tells apart the clocks that a rank's events wait for. `nic` is NULL for a computation. */
static uint32_t line_key(const loggopsim *self, const fc_op *op, const fc_ticks *nic)
{
    return (nic ? fc_loggp_clock_number(&self->network, nic) : 0) << 8 | op->cpu;
}

/* Queues a request again for `free_at`, or parks it behind an older one. */
static void wait_in_line(loggopsim *self, fc_request *request, int rank, const fc_ticks *nic,
                         fc_ticks free_at)
{
    fc_executor *executor = &self->executor;
    if (!self->lines)
        self->lines = g_new0(line *, executor->program->ranks);
    uint32_t key = line_key(self, &request->op, nic);
    line **waiting = find_line(self, rank, key);
    if (!*waiting) {
        *waiting = fc_pool_take(&self->line_pool);
        **waiting = (line){.key = key, .leader = UINT64_MAX};
    }
    if (request->event.order > (*waiting)->leader) {
        fc_event_list_insert(&(*waiting)->parked, &request->event);
    } else {
        (*waiting)->leader = request->event.order;
        fc_events_add(&executor->events, &request->event, free_at);
    }
}

/* Whether the CPU and the NIC are both free now. If not, the request waits for them. */
static inline bool may_go(loggopsim *self, fc_request *request, int rank, const fc_ticks *nic)
{
    fc_ticks free_at =
        MAX(*fc_executor_cpu(&self->executor, rank, request->op.cpu), nic ? *nic : 0);
    if (free_at <= self->executor.now)
        return true;
    wait_in_line(self, request, rank, nic, free_at);
    return false;
}

static void promote_next_in_line(loggopsim *self, const fc_request *request, int rank,
                                 const fc_ticks *nic)
{
    line **place = find_line(self, rank, line_key(self, &request->op, nic)), *waiting = *place;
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

/* Call this after a request has gone and moved the clocks. If it led a line, the next one there
 * enters the event queue. */
static inline void advance_line(loggopsim *self, const fc_request *request, int rank,
                                const fc_ticks *nic)
{
    if (self->lines && self->lines[rank])
        promote_next_in_line(self, request, rank, nic);
}

static void post(fc_executor *executor, fc_request *request)
{
    const fc_op *op = &request->op;
    if (G_UNLIKELY(op->rank >= executor->program->ranks)) {
        fc_fail(executor->diagnostics, FC_NOWHERE,
                "loggp has no switches to reduce in; use the flow link model, or name "
                "another algorithm");
        return;
    }
    fc_ticks time =
        MAX(MAX(executor->now, op->ready), *fc_executor_cpu(executor, op->rank, op->cpu));
    fc_ticks nic_free = 0;
    if (op->kind == FC_OP_SEND) {
        message *own = (message *)request;
        own->profile = fc_executor_profile(executor, op);
        own->nic = fc_loggp_clock(&((loggopsim *)executor)->network, op, own->profile, FC_SENDING);
        nic_free = *own->nic;
    }
    fc_executor_delay(executor, request, ISSUE, time, MAX(nic_free - time, 0),
                      FC_CAUSE_SERIALISATION);
}

static inline fc_ticks corrected_ticks(const fc_executor *executor, const fc_op *op, double seconds)
{
    return fc_to_ticks(fc_corrected(executor->program, op, seconds));
}

static price find_price(loggopsim *self, const fc_op *op, const fc_connection_profile *profile)
{
    fc_executor *executor = &self->executor;
    fc_link_range costs = fc_profile_costs(profile, op->bytes);
    fc_loggp_times times = fc_loggp_times_of(&self->network, op, profile, &costs);
    double copying_s = (double)(op->bytes - (op->bytes > 0)) * costs.overhead_s_per_byte;
    return (price){
        .profile = profile,
        .bytes = op->bytes,
        .correction = op->correction,
        .work_s = costs.send_overhead_s + copying_s,
        .latency_s = fc_corrected(executor->program, op, times.latency_s),
        .copying = corrected_ticks(executor, op, copying_s),
        .receiving = {costs.receive_overhead_s + copying_s,
                      corrected_ticks(executor, op, MAX(times.transfer_s - copying_s, 0)),
                      corrected_ticks(executor, op, costs.gap_s + times.transfer_s)}};
}

/* Consecutive sends are nearly always alike. The result is valid until the next call. */
static inline const price *price_of(loggopsim *self, const fc_op *op,
                                    const fc_connection_profile *profile)
{
    price *last = &self->last_price;
    if (last->profile != profile || last->bytes != op->bytes ||
        last->correction != op->correction || !fc_loggp_ignores_ranks(&self->network))
        *last = find_price(self, op, profile);
    return last;
}

/* Keeps a CPU busy from now for `work_s`, which slowdown and noise stretch, and then for `waiting`
 * on the wire, which they do not. Returns when it is free again. */
__attribute__((always_inline)) static inline fc_ticks
occupy(fc_executor *executor, const fc_op *op, int rank, double work_s, fc_ticks waiting)
{
    fc_ticks end = fc_executor_occupy(executor, op, rank, executor->now, work_s) + waiting;
    FC_OBSERVE(executor, fc_observe_hold, op, rank, waiting, FC_CAUSE_SERIALISATION);
    executor->rank_end[rank] = MAX(executor->rank_end[rank], end);
    return *fc_executor_cpu(executor, rank, op->cpu) = end;
}

static void compute(loggopsim *self, fc_request *request)
{
    fc_executor *executor = &self->executor;
    const fc_op *op = &request->op;
    if (!may_go(self, request, op->rank, NULL))
        return;
    fc_ticks end = occupy(executor, op, op->rank, fc_executor_work_s(executor, op), 0);
    advance_line(self, request, op->rank, NULL);
    fc_executor_started(executor, op);
    fc_executor_finished(executor, op, end);
    fc_pool_release(&executor->requests, request);
}

static void send(loggopsim *self, fc_request *request)
{
    fc_executor *executor = &self->executor;
    const fc_op *op = &request->op;
    message *own = (message *)request;
    const fc_connection_profile *profile = own->profile;
    fc_ticks *nic = own->nic;
    if (!may_go(self, request, op->rank, nic))
        return;
    const price *costs = price_of(self, op, profile);
    fc_ticks end = occupy(executor, op, op->rank, costs->work_s, 0);
    bool is_eager = fc_op_is_eager(op, profile);
    own->sender_end = is_eager ? FC_NEVER : end;
    own->nic = fc_loggp_clock(&self->network, op, profile, FC_RECEIVING);
    own->costs = costs->receiving;
    fc_send_note_use(executor->fabric, op, profile);
    *nic = executor->now + costs->receiving.on_nic;
    advance_line(self, request, op->rank, nic);
    fc_traffic_listener *traffic = executor->program->traffic;
    if (traffic) {
        traffic->began(traffic, op);
        traffic->ended(traffic, op, executor->now, *nic);
    }

    fc_ticks leaves = MAX(end - costs->copying, executor->now);
    /* Latency differs by size and with noise, but a message never overtakes another. */
    fc_pair *pair = request->pair = fc_matcher_hold(&executor->matcher, op);
    pair->last_arrival =
        MAX(pair->last_arrival,
            leaves + fc_jitter_latency(executor->jitter, op->rank, op->cpu, costs->latency_s));
    fc_executor_delay(executor, request, ARRIVAL, leaves, pair->last_arrival - leaves,
                      FC_CAUSE_LATENCY);
    FC_OBSERVE(executor, fc_observe_message, op, *nic, pair->last_arrival + *nic - executor->now);
    if (profile->pace_s_per_byte > 0) {
        end = occupy(executor, op, op->rank, (double)op->bytes * profile->pace_s_per_byte, 0);
        FC_OBSERVE(executor, fc_observe_pace, op);
    }
    fc_executor_started(executor, op);
    if (is_eager)
        fc_executor_finished(executor, op, end);
}

static inline bool blocks_sender(const fc_executor *executor G_GNUC_UNUSED, const fc_request *sent)
{
    return ((const message *)sent)->sender_end != FC_NEVER;
}

/* The sender of a large message stands still until it is matched; there is no handshake. */
static void release_sender(loggopsim *self, const message *sent)
{
    fc_executor *executor = &self->executor;
    const fc_op *op = &sent->request.op;
    fc_ticks *cpu = fc_executor_cpu(executor, op->rank, op->cpu);
    fc_ticks *nic =
        fc_loggp_clock(&self->network, op, fc_executor_profile(executor, op), FC_SENDING);
    *cpu = MAX(*cpu, executor->now);
    *nic = MAX(*nic, executor->now);
    fc_executor_finished(executor, op, MAX(executor->now, sent->sender_end));
    fc_executor_post_ready(executor);
}

/* Finishes the receive, and the send if it waited. As in LogGOPSim, the operations that this makes
 * ready on the lower of the two ranks are queued first. */
static void match(loggopsim *self, message *sent, fc_request *receive, bool just_posted)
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
    if (executor->ready.count)
        fc_executor_post_ready(executor);
    if (waited && op->rank >= op->peer)
        release_sender(self, sent);
    fc_matcher_drop(&executor->matcher, op->peer, sent->request.pair);
    fc_pool_release(&executor->requests, receive);
    fc_pool_release(&executor->sends, sent);
}

static void receive(loggopsim *self, fc_request *request)
{
    request->event.order = self->executor.order++;
    fc_request *stored = fc_matcher_post(&self->executor.matcher, request);
    if (stored)
        match(self, (message *)stored, request, true);
    else
        fc_executor_started(&self->executor, &request->op);
}

/* An arrival occupies the receiver's CPU of the same index as the send. From here on the message's
 * `ready` is when the receiver has all of it. */
static void arrive(loggopsim *self, fc_request *request)
{
    fc_executor *executor = &self->executor;
    fc_op *op = &request->op;
    const message *own = (const message *)request;
    fc_ticks *nic = own->nic;
    if (!may_go(self, request, op->peer, nic))
        return;
    op->ready = occupy(executor, op, op->peer, own->costs.work_s, own->costs.waiting);
    FC_OBSERVE(executor, fc_observe_ready, request, op->ready);
    *nic = executor->now + own->costs.on_nic;
    advance_line(self, request, op->peer, nic);
    fc_request *posted = fc_matcher_deliver(&executor->matcher, request);
    if (posted)
        match(self, (message *)request, posted, false);
}

/* With a million ranks, each of a rank's clocks and lists is a cache miss. So this prefetches the
 * lists of the next event, and the clocks and pointers of the event after that. */
FC_PREFETCHING void prefetch(const fc_executor *executor, const fc_request *next)
{
    if (next->event.stage == ARRIVAL)
        fc_prefetch(next->pair->last_receive);
    else if (next->op.kind == FC_OP_SEND)
        fc_prefetch(executor->matcher.mailboxes[next->op.peer].chain);
    const fc_request *later = (const fc_request *)next->event.next;
    if (!later || !later->event.next)
        return;
    int rank = later->event.stage == ARRIVAL ? later->op.peer : later->op.rank;
    __builtin_prefetch(later->event.next);
    __builtin_prefetch((const char *)later->event.next + sizeof *later - 1);
    if (abs(later->op.rank - next->op.rank) <= 1)
        return; /* the processor foresees a walk through the ranks in order */
    __builtin_prefetch(&executor->cpu_free[(size_t)rank * executor->program->cpus]);
    __builtin_prefetch(&executor->rank_end[rank]);
    __builtin_prefetch(&executor->fabric->locations[rank]);
    __builtin_prefetch(&((const loggopsim *)executor)->network.clocks[2 * (size_t)rank]);
    __builtin_prefetch(&executor->matcher.mailboxes[later->op.peer]);
    if (later->event.stage == ARRIVAL)
        __builtin_prefetch(later->pair);
    if (executor->program->prefetch && fc_executor_outgrows_cache(executor))
        executor->program->prefetch(executor->program, rank, NULL);
}

static fc_ticks run_instant(fc_executor *executor)
{
    loggopsim *self = (loggopsim *)executor;
    for (fc_request *request; (request = (fc_request *)fc_events_take(&executor->events));) {
        if (request->event.next)
            prefetch(executor, (fc_request *)request->event.next);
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

const fc_scheduler fc_loggopsim_scheduler = {
    .state_bytes = sizeof(loggopsim),
    .send_bytes = sizeof(message),
    .init = init,
    .clear = clear,
    .post = post,
    .run_instant = run_instant,
    .blocks_sender = blocks_sender,
};
