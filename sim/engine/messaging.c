/* The messaging scheduler: what the hosts do to send and receive over any fc_network. It takes each
 * operation through the stages of transfer.h. docs/link-models.md has the rules, under "flow". */
#include <string.h>

#include "sim/engine/lookahead.h"
#include "sim/engine/nics.h"
#include "sim/engine/rendezvous.h"
#include "sim/engine/schedulers.h"
#include "sim/engine/turns.h"

static bool is_eager(const fc_transfer *send)
{
    return fc_op_is_eager(&send->message.request.op, send->message.profile);
}

static bool is_read(const fc_transfer *send)
{
    return send->message.profile->protocol == FC_PROTOCOL_READ && !is_eager(send);
}

static void release_transfer(fc_executor *executor, fc_transfer *send)
{
    fc_request *request = fc_transfer_request(send);
    fc_matcher_drop(&executor->matcher, request->op.peer, request->pair);
    fc_pool_release(&executor->sends, send);
}

/* The message has been both matched and received. */
static void complete_receive(fc_messaging *self, fc_transfer *send)
{
    fc_executor *executor = &self->executor;
    FC_OBSERVE(executor, fc_observe_consider, fc_transfer_request(send));
    fc_executor_schedule(executor, send->receive, FC_DONE,
                         MAX(executor->now, fc_transfer_op(send)->ready));
    if (send->message.profile->slots)
        fc_nics_free_slot(self, send);
    if (send->send_finished)
        release_transfer(executor, send);
}

static void matched(fc_messaging *self, fc_transfer *send, fc_request *receive)
{
    g_assert(!send->receive);
    send->receive = receive;
    if (send->received)
        complete_receive(self, send);
    else if (send->requested)
        fc_rendezvous_answer(self, send);
}

/* Shows a message to the matcher. MPI's messages never overtake one another, so any earlier ones of
 * the pair that are still in transit are shown first. */
static void announce(fc_messaging *self, fc_transfer *send)
{
    fc_request **last = &fc_transfer_request(send)->pair->last_in_transit;
    for (bool reached = send->announced; !reached && *last;) {
        fc_transfer *first = (fc_transfer *)fc_requests_remove_after(last, *last);
        reached = first == send;
        first->announced = true;
        fc_request *receive =
            fc_matcher_deliver(&self->executor.matcher, fc_transfer_request(first));
        if (receive)
            matched(self, first, receive);
    }
}

static void post_receive(fc_messaging *self, fc_request *request)
{
    fc_executor *executor = &self->executor;
    fc_rendezvous_advertise(self, request);
    request->event.order = executor->order++;
    fc_request *message = fc_matcher_post(&executor->matcher, request);
    if (message)
        matched(self, (fc_transfer *)message, request);
}

/* Fills in a new transfer, and returns the CPU time that it takes to issue. */
static double prepare_send(fc_executor *executor, fc_transfer *send)
{
    fc_request *request = fc_transfer_request(send);
    const fc_op *op = &request->op;
    const fc_connection_profile *profile = fc_executor_profile(executor, op);
    memset(request + 1, 0, sizeof *send - sizeof *request); /* all that follows the request */
    send->message.profile = profile;
    request->pair = fc_matcher_hold(&executor->matcher, op);
    fc_requests_append(&request->pair->last_in_transit, request);
    double overhead_s = fc_profile_costs(profile, op->bytes).send_overhead_s;
    return is_eager(send)
               ? overhead_s
               : overhead_s + fc_executor_registration_s(executor, op, profile, op->bytes);
}

/* The CPU copies an eager message's bytes right after its overhead, while the first of them leave.
 * A paced profile (see pace_s_per_byte) keeps it busy for longer, which limits an NCCL channel's
 * rate inside a node. */
static void copy_eagerly(fc_executor *executor, const fc_network_message *message)
{
    const fc_op *op = &message->request.op;
    const fc_connection_profile *profile = message->profile;
    double s_per_byte =
        fc_profile_costs(profile, op->bytes).overhead_s_per_byte + profile->pace_s_per_byte;
    if (s_per_byte > 0)
        fc_executor_occupy_next(executor, op, (double)op->bytes * s_per_byte);
    if (profile->pace_s_per_byte > 0)
        FC_OBSERVE(executor, fc_observe_pace, op);
}

static int stage_after_cpu(const fc_op *op)
{
    return op->kind == FC_OP_SEND ? FC_ISSUED : FC_DONE;
}

/* A CPU serves operations in the order of posting, so each one's turn is known at once. `op->ready`
 * may lie ahead, because a paced send is reported before its end. */
static void post(fc_executor *executor, fc_request *request)
{
    fc_op *op = &request->op;
    if (op->kind == FC_OP_RECV) {
        if (op->ready > executor->now || op->flags & FC_OP_NOTIFY_START)
            fc_executor_schedule(executor, request, FC_POSTED, MAX(executor->now, op->ready));
        else
            post_receive((fc_messaging *)executor, request);
        return;
    }
    fc_turns *turns = ((fc_messaging *)executor)->turns;
    if (turns && op->kind == FC_OP_COMPUTE && !(op->flags & FC_OP_OVERHEAD))
        fc_turns_note_computation(turns, op);
    double seconds = op->kind == FC_OP_SEND ? prepare_send(executor, (fc_transfer *)request)
                                            : fc_executor_work_s(executor, op);
    fc_ticks start =
        MAX(MAX(executor->now, op->ready), *fc_executor_cpu(executor, op->rank, op->cpu));
    op->ready = fc_executor_occupy(executor, op, op->rank, start, seconds);
    FC_OBSERVE(executor, fc_observe_ready, request, op->ready);
    if (op->flags & FC_OP_NOTIFY_START)
        fc_executor_schedule(executor, request, FC_STARTED, start);
    else
        fc_executor_schedule(executor, request, stage_after_cpu(op), op->ready);
    if (op->kind == FC_OP_SEND && is_eager((fc_transfer *)request))
        copy_eagerly(executor, (fc_network_message *)request);
}

/* The receiver learns that a large message is waiting. */
static void request_arrived(fc_messaging *self, fc_transfer *send)
{
    announce(self, send);
    send->requested = true;
    if (send->receive)
        fc_rendezvous_answer(self, send);
}

static void issued(fc_messaging *self, fc_transfer *send)
{
    if (is_eager(send))
        fc_nics_send(self, send);
    else if (!fc_rendezvous_request(self, send))
        request_arrived(self, send);
}

/* A large message that the sender's CPU must copy leaves when that CPU is free to begin. */
static void ready_to_leave(fc_messaging *self, fc_transfer *send)
{
    fc_executor *executor = &self->executor;
    const fc_op *op = fc_transfer_op(send);
    double s_per_byte = fc_profile_costs(send->message.profile, op->bytes).overhead_s_per_byte;
    if (s_per_byte == 0 || is_read(send)) {
        fc_nics_send(self, send);
        return;
    }
    fc_ticks start = MAX(executor->now, *fc_executor_cpu(executor, op->rank, op->cpu));
    fc_executor_occupy_next(executor, op, (double)op->bytes * s_per_byte);
    fc_executor_schedule(executor, fc_transfer_request(send), FC_COPYING, start);
}

/* The network's `left`. The program may hold the message back, for the traffic of condensed calls
 * that the network has not seen. */
static void network_left(void *listener, fc_network_message *message)
{
    fc_executor *executor = listener;
    fc_request *send = &message->request;
    fc_traffic_listener *traffic = executor->program->traffic;
    FC_OBSERVE(executor, fc_observe_sent, send);
    fc_ticks delay =
        traffic ? traffic->ended(traffic, &send->op, send->op.ready, executor->now) : 0;
    fc_executor_delay(executor, send, FC_LEFT, executor->now, delay, FC_CAUSE_CONGESTION);
}

/* Needs both the stage FC_LEFT and the network's `delivered`, which may come in either order. */
static inline void schedule_arrival(fc_executor *executor, fc_transfer *send)
{
    FC_OBSERVE(executor, fc_observe_delivery, fc_transfer_request(send), send->left_at,
               send->message.latency, send->message.queued);
    fc_executor_enqueue(executor, fc_transfer_request(send), FC_ARRIVED,
                        send->left_at + send->message.latency);
}

static void network_delivered(void *listener, fc_network_message *message)
{
    fc_executor *executor = listener;
    fc_transfer *send = (fc_transfer *)message;
    g_assert(!send->knows_arrival);
    send->knows_arrival = true;
    executor->in_flight--;
    if (send->has_left)
        schedule_arrival(executor, send);
}

static void network_routed(void *listener, fc_network_message *message, const fc_route *route,
                           double wire_bytes)
{
    fc_observe_subflow(((fc_executor *)listener)->observer, &message->request, route, wire_bytes);
}

/* The kernel decides when work on a node's disk or GPU ends, so that can be at any time. */
static fc_ticks next_host_event(void *listener)
{
    const fc_executor *executor = listener;
    if (executor->program->shares_node_resources)
        return executor->now;
    fc_ticks next = fc_events_next_time(&executor->events);
    return executor->waits ? MIN(next, fc_waits_next_time(executor->waits)) : next;
}

/* The send finishes here, or when a paced sender's CPU is free, unless it waits to be confirmed. */
static void left(fc_messaging *self, fc_transfer *send)
{
    fc_executor *executor = &self->executor;
    const fc_op *op = fc_transfer_op(send);
    FC_OBSERVE(executor, fc_observe_left, fc_transfer_request(send));
    fc_nics_left(self, send);
    if (send->message.profile->takes_turns)
        fc_rendezvous_end_turn(self, send);
    send->has_left = true;
    send->left_at = executor->now;
    if (send->knows_arrival)
        schedule_arrival(executor, send);
    if (is_read(send))
        return;
    fc_ticks paced = send->message.profile->pace_s_per_byte > 0
                         ? *fc_executor_cpu(executor, op->rank, op->cpu)
                         : 0;
    send->send_finished = true;
    fc_executor_finished(executor, op, MAX(executor->now, paced));
}

/* The receiver's CPU copies the bytes from when the first arrived, and pays its overhead after the
 * last. If no receive has matched yet, the receiver uses its CPU of the same index as the send. */
static void arrived(fc_messaging *self, fc_transfer *send)
{
    fc_executor *executor = &self->executor;
    fc_op *op = fc_transfer_op(send);
    announce(self, send);
    fc_link_range costs = fc_profile_costs(send->message.profile, op->bytes);
    const fc_op *receive = send->receive ? &send->receive->op : op;
    FC_OBSERVE(executor, fc_observe_consider, fc_transfer_request(send));
    if (costs.overhead_s_per_byte > 0)
        fc_executor_occupy(executor, receive, op->peer,
                           MAX(*fc_executor_cpu(executor, op->peer, receive->cpu),
                               op->ready + send->message.latency),
                           (double)op->bytes * costs.overhead_s_per_byte);
    op->ready = executor->now;
    if (costs.receive_overhead_s > 0 || costs.overhead_s_per_byte > 0)
        op->ready = fc_executor_occupy(
            executor, receive, op->peer,
            MAX(*fc_executor_cpu(executor, op->peer, receive->cpu), executor->now),
            costs.receive_overhead_s);
    FC_OBSERVE(executor, fc_observe_ready, fc_transfer_request(send), op->ready);
    send->received = true;
    if (is_read(send))
        fc_rendezvous_confirm(self, send);
    if (send->receive)
        complete_receive(self, send);
}

static void read_confirmed(fc_executor *executor, fc_network_message *message)
{
    double overhead_s = fc_profile_costs(message->profile, 0).receive_overhead_s;
    fc_executor_schedule(executor, &message->request, FC_DONE,
                         fc_executor_occupy_next(executor, &message->request.op, overhead_s));
}

static void done(fc_executor *executor, fc_request *request)
{
    fc_executor_finished(executor, &request->op, executor->now);
    if (request->op.kind == FC_OP_SEND)
        release_transfer(executor, (fc_transfer *)request);
    else
        fc_pool_release(&executor->requests, request);
}

static void handle(fc_messaging *self, fc_request *request)
{
    fc_executor *executor = &self->executor;
    fc_transfer *send = (fc_transfer *)request; /* valid from FC_ISSUED on */
    FC_OBSERVE(executor, fc_observe_resume, request, request->op.rank);
    switch ((fc_stage)request->event.stage) {
    case FC_POSTED:
        fc_executor_started(executor, &request->op);
        post_receive(self, request);
        break;
    case FC_STARTED:
        fc_executor_started(executor, &request->op);
        fc_executor_schedule(executor, request, stage_after_cpu(&request->op), request->op.ready);
        break;
    case FC_DONE:
        done(executor, request);
        break;
    case FC_ISSUED:
        issued(self, send);
        break;
    case FC_REQUEST_ARRIVED:
        request_arrived(self, send);
        break;
    case FC_CLEARED:
        fc_rendezvous_cleared(self, send);
        break;
    case FC_READY_TO_LEAVE:
        ready_to_leave(self, send);
        break;
    case FC_COPYING:
        fc_nics_send(self, send);
        break;
    case FC_ADMITTED:
        fc_nics_admit(self, send);
        break;
    case FC_LEFT:
        left(self, send);
        break;
    case FC_ARRIVED:
        arrived(self, send);
        break;
    case FC_READ_CONFIRMED:
        read_confirmed(executor, &send->message);
        break;
    }
}

/* A message that takes no time to leave adds events to the same instant, hence the outer loop. */
static fc_ticks run_instant(fc_executor *executor)
{
    fc_messaging *self = (fc_messaging *)executor;
    self->network->advance(self->network, executor->now);
    do {
        for (fc_event *event; (event = fc_events_take(&executor->events));) {
            if (fc_executor_outgrows_cache(executor))
                fc_look_ahead(self, event);
            if (executor->ties)
                fc_ties_next_event(executor->ties);
            handle(self, (fc_request *)event);
            if (executor->ready.count)
                fc_executor_post_ready(executor);
        }
        if (self->admitted.first)
            fc_nics_start_admitted(self);
    } while (executor->events.current.first);
    fc_ticks network_due = self->network->settle(self->network, executor->now),
             events_due = fc_events_next_time(&executor->events);
    return MIN(events_due, network_due);
}

static bool blocks_sender(const fc_executor *executor G_GNUC_UNUSED, const fc_request *message)
{
    return !((const fc_transfer *)message)->send_finished;
}

static void init(fc_executor *executor, const fc_network_setup *setup)
{
    fc_messaging *self = (fc_messaging *)executor;
    self->setup = *setup;
    self->setup.listener = executor;
    self->setup.left = network_left;
    self->setup.delivered = network_delivered;
    self->setup.routed = executor->observer ? network_routed : NULL;
    self->setup.next_host_event = next_host_event;
    self->network = executor->model->new_network(&self->setup);
    fc_nics_init(self);
    self->turns = fc_turns_new(executor);
}

static void clear(fc_executor *executor)
{
    fc_messaging *self = (fc_messaging *)executor;
    self->network->free(self->network);
    fc_nics_clear(self);
    fc_turns_free(self->turns);
    fc_route_clear(&self->signal_route);
}

const fc_scheduler fc_messaging_scheduler = {
    .state_bytes = sizeof(fc_messaging),
    .send_bytes = sizeof(fc_transfer),
    .init = init,
    .clear = clear,
    .post = post,
    .run_instant = run_instant,
    .blocks_sender = blocks_sender,
};
