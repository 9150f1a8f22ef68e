/* The flow link model: takes each operation through its stages. docs/link-models.md has the rules.
 */
#include "sim/network/flow/flow.h"

static void init(fc_executor *executor, fc_solver_new *new_solver)
{
    fc_wire_init((fc_flow_state *)executor, new_solver);
}

static void clear(fc_executor *executor)
{
    fc_wire_clear((fc_flow_state *)executor);
}

static bool is_eager(const fc_transfer *send)
{
    return fc_op_is_eager(&send->request.op, send->profile);
}

static bool is_read(const fc_transfer *send)
{
    return send->profile->protocol == FC_PROTOCOL_READ && !is_eager(send);
}

static void retire(fc_executor *executor, fc_transfer *send)
{
    fc_matcher_drop(&executor->matcher, send->request.op.peer, send->request.pair);
    fc_pool_release(&executor->sends, send);
}

static void complete_receive(fc_executor *executor, fc_transfer *send)
{
    FC_OBSERVE(executor, fc_observe_consider, &send->request);
    fc_executor_schedule(executor, send->receive, FC_DONE,
                         MAX(executor->now, send->request.op.ready));
    if (send->profile->slots)
        fc_wire_free_slot((fc_flow_state *)executor, send);
    if (send->sent)
        retire(executor, send);
}

static void matched(fc_flow_state *self, fc_transfer *send, fc_request *receive)
{
    send->receive = receive;
    if (send->delivered)
        complete_receive(&self->executor, send);
    else if (send->requested)
        fc_rendezvous_answer(self, send);
}

void fc_flow_announce(fc_flow_state *self, fc_transfer *send)
{
    fc_request **last = &send->request.pair->last_in_transit;
    for (bool reached = send->announced; !reached && *last;) {
        fc_transfer *first = (fc_transfer *)fc_requests_remove_after(last, *last);
        reached = first == send;
        first->announced = true;
        fc_request *receive = fc_matcher_deliver(&self->executor.matcher, &first->request);
        if (receive)
            matched(self, first, receive);
    }
}

static void post_receive(fc_flow_state *self, fc_request *request)
{
    fc_executor *executor = &self->executor;
    fc_rendezvous_advertise(self, request);
    request->event.order = executor->order++;
    fc_request *message = fc_matcher_post(&executor->matcher, request);
    if (message)
        matched(self, (fc_transfer *)message, request);
}

/* Returns the CPU time that it takes to issue the send. */
static double prepare_send(fc_executor *executor, fc_transfer *send)
{
    const fc_op *op = &send->request.op;
    const fc_connection_profile *profile = fc_executor_profile(executor, op);
    *send = (fc_transfer){.request = send->request, .profile = profile, .port = -1};
    send->request.pair = fc_matcher_hold(&executor->matcher, op->rank, op->peer, op->channel);
    fc_requests_append(&send->request.pair->last_in_transit, &send->request);
    double overhead_s = fc_profile_costs(profile, op->bytes).send_overhead_s;
    return is_eager(send)
               ? overhead_s
               : overhead_s + fc_executor_registration_s(executor, op, profile, op->bytes);
}

static int stage_after_cpu(const fc_op *op)
{
    return op->kind == FC_OP_SEND ? FC_ISSUED : FC_DONE;
}

/* A CPU serves operations in the order of posting, so each one's turn is known at once. */
static void post(fc_executor *executor, fc_request *request)
{
    fc_op *op = &request->op;
    if (op->kind == FC_OP_RECV) {
        if (op->ready > executor->now || op->flags & FC_OP_TELL_START)
            fc_executor_schedule(executor, request, FC_POSTED, MAX(executor->now, op->ready));
        else
            post_receive((fc_flow_state *)executor, request);
        return;
    }
    double seconds = op->kind == FC_OP_SEND ? prepare_send(executor, (fc_transfer *)request)
                                            : fc_executor_work_s(executor, op);
    /* A paced send is reported ahead of its end, so what follows it may not be ready yet. */
    fc_ticks start =
        MAX(MAX(executor->now, op->ready), *fc_executor_cpu(executor, op->rank, op->cpu));
    op->ready = fc_executor_occupy(executor, op, op->rank, start, seconds);
    FC_OBSERVE(executor, fc_observe_ready, request, op->ready);
    if (op->flags & FC_OP_TELL_START)
        fc_executor_schedule(executor, request, FC_STARTED, start);
    else
        fc_executor_schedule(executor, request, stage_after_cpu(op), op->ready);
    /* An eager message's bytes are copied in the same turn, while the first of them leave. */
    if (op->kind == FC_OP_SEND && is_eager((fc_transfer *)request)) {
        const fc_connection_profile *profile = ((fc_transfer *)request)->profile;
        double per_byte =
            fc_profile_costs(profile, op->bytes).overhead_s_per_byte + profile->pace_s_per_byte;
        if (per_byte > 0)
            fc_flow_occupy(executor, op, (double)op->bytes * per_byte);
        if (profile->pace_s_per_byte > 0)
            FC_OBSERVE(executor, fc_observe_pace, op);
    }
}

/* A large message that the CPU must copy leaves when the CPU can turn to it. */
static void ready_to_leave(fc_flow_state *self, fc_transfer *send)
{
    fc_executor *executor = &self->executor;
    const fc_op *op = &send->request.op;
    double per_byte = fc_profile_costs(send->profile, op->bytes).overhead_s_per_byte;
    if (per_byte == 0 || is_read(send)) {
        fc_wire_send(self, send);
        return;
    }
    fc_ticks start = MAX(executor->now, *fc_executor_cpu(executor, op->rank, op->cpu));
    fc_flow_occupy(executor, op, (double)op->bytes * per_byte);
    fc_executor_schedule(executor, &send->request, FC_COPYING, start);
}

static void finish_send(fc_executor *executor, fc_transfer *send)
{
    const fc_op *op = &send->request.op;
    fc_ticks paced =
        send->profile->pace_s_per_byte > 0 ? *fc_executor_cpu(executor, op->rank, op->cpu) : 0;
    send->sent = true;
    fc_executor_finished(executor, op, MAX(executor->now, paced));
}

static void left(fc_flow_state *self, fc_transfer *send)
{
    fc_executor *executor = &self->executor;
    FC_OBSERVE(executor, fc_observe_left, &send->request, send->latency);
    fc_wire_left(self, send);
    fc_executor_delay(executor, &send->request, FC_ARRIVED, executor->now, send->latency,
                      FC_CAUSE_LATENCY);
    if (!is_read(send))
        finish_send(executor, send);
}

/* The receiver's CPU copies the bytes as they come, and pays its overhead after the last. Until
 * now the message's `ready` has been when its first byte left. */
static void arrived(fc_flow_state *self, fc_transfer *send)
{
    fc_executor *executor = &self->executor;
    fc_op *op = &send->request.op;
    fc_flow_announce(self, send);
    fc_link_range costs = fc_profile_costs(send->profile, op->bytes);
    const fc_op *receive = send->receive ? &send->receive->op : op;
    const fc_ticks *cpu = fc_executor_cpu(executor, op->peer, receive->cpu);
    FC_OBSERVE(executor, fc_observe_consider, &send->request);
    if (costs.overhead_s_per_byte > 0)
        fc_executor_occupy(executor, receive, op->peer, MAX(*cpu, op->ready + send->latency),
                           (double)op->bytes * costs.overhead_s_per_byte);
    op->ready = executor->now;
    if (costs.receive_overhead_s > 0 || costs.overhead_s_per_byte > 0)
        op->ready = fc_executor_occupy(executor, receive, op->peer, MAX(*cpu, executor->now),
                                       costs.receive_overhead_s);
    FC_OBSERVE(executor, fc_observe_ready, &send->request, op->ready);
    send->delivered = true;
    if (is_read(send))
        fc_rendezvous_confirm(self, send);
    if (send->receive)
        complete_receive(executor, send);
}

static void done(fc_executor *executor, fc_request *request)
{
    fc_executor_finished(executor, &request->op, executor->now);
    if (request->op.kind == FC_OP_SEND)
        retire(executor, (fc_transfer *)request);
    else
        fc_pool_release(&executor->requests, request);
}

/* The stages from FC_ISSUED on are those of sends. */
static void handle(fc_flow_state *self, fc_request *request)
{
    fc_executor *executor = &self->executor;
    fc_transfer *transfer = (fc_transfer *)request;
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
        (is_eager(transfer) ? fc_wire_send : fc_rendezvous_request)(self, transfer);
        break;
    case FC_REQUEST_ARRIVED:
        fc_rendezvous_hear(self, transfer);
        break;
    case FC_CLEARED:
        fc_rendezvous_cleared(self, transfer);
        break;
    case FC_READY_TO_LEAVE:
        ready_to_leave(self, transfer);
        break;
    case FC_COPYING:
        fc_wire_send(self, transfer);
        break;
    case FC_ADMITTED:
        fc_wire_admit(self, transfer);
        break;
    case FC_LEFT:
        left(self, transfer);
        break;
    case FC_ARRIVED:
        arrived(self, transfer);
        break;
    case FC_READ_CONFIRMED:
        fc_executor_schedule(
            executor, request, FC_DONE,
            fc_flow_occupy(executor, &request->op,
                           fc_profile_costs(transfer->profile, 0).receive_overhead_s));
        break;
    }
}

static fc_ticks run_instant(fc_executor *executor)
{
    fc_flow_state *self = (fc_flow_state *)executor;
    if (self->solver_due <= executor->now)
        self->solver->advance(self->solver, executor->now);
    if (self->ended.first)
        fc_wire_schedule_ended(self);
    do {
        for (fc_event *event; (event = fc_events_take(&executor->events));) {
            handle(self, (fc_request *)event);
            if (executor->ready.count)
                fc_executor_post_ready(executor);
        }
        fc_wire_start_admitted(self);
    } while (executor->events.current.first);
    self->solver_due = self->solver->settle(self->solver, executor->now);
    return MIN(fc_events_next_time(&executor->events), self->solver_due);
}

static bool blocks_sender(const fc_executor *executor G_GNUC_UNUSED, const fc_request *message)
{
    return !((const fc_transfer *)message)->sent;
}

const fc_link_model fc_flow_model = {
    .name = "flow",
    .shares_links = true,
    .state_bytes = sizeof(fc_flow_state),
    .request_bytes = sizeof(fc_transfer),
    .init = init,
    .clear = clear,
    .post = post,
    .run_instant = run_instant,
    .blocks_sender = blocks_sender,
};
