/* The handshakes that let a large message go, as sequences of small messages:
 *
 *   write           request ->, <- clear to send, data ->
 *   read            request ->, <- read by the NIC, data ->, <- confirmation
 *   receiver-write  <- advertisement, data ->
 *
 * Each small message takes the route's latency, and overhead wherever software handles it. */
#include "sim/network/flow/flow.h"

/* The latency of a small message on the route of `send`. */
static fc_ticks signal_latency(fc_executor *executor, const fc_transfer *send)
{
    fc_subflow subflow = fc_executor_subflow(executor, &send->request.op, send->profile);
    double delay_s = fc_executor_route(executor, &subflow, 0) ? executor->route.delay_s : 0;
    return fc_executor_latency(executor, &send->request.op,
                               fc_profile_costs(send->profile, 0).latency_s *
                                       fc_executor_reach(executor, &send->request.op) +
                                   delay_s);
}

/* Takes a send to its next stage by a signal that leaves at `time`. */
static void signal_at(fc_executor *executor, fc_transfer *send, fc_stage stage, fc_ticks time)
{
    fc_executor_delay(executor, &send->request, stage, time, send->latency, FC_CAUSE_LATENCY);
}

/* When the rank of `op` has answered a signal that arrives now. Without asynchronous progress
 * that is work for its CPU, which first finishes any computation. */
static fc_ticks react(fc_executor *executor, const fc_op *op, const fc_connection_profile *profile,
                      double seconds)
{
    if (profile->async_progress)
        return executor->now + fc_executor_cpu_time(executor, op->rank, op->cpu, seconds);
    return fc_flow_occupy(executor, op, seconds);
}

/* Whether a receive tells the sender about its buffer unasked. */
static bool is_advertised(const fc_op *receive, const fc_connection_profile *profile)
{
    return profile->protocol == FC_PROTOCOL_RECEIVER_WRITE && receive->peer != FC_ANY_SOURCE &&
           !fc_profile_is_eager(profile, receive->bytes);
}

/* From here on the receive's `ready` is when its advertisement left. */
void fc_rendezvous_advertise(fc_flow_state *self, fc_request *receive)
{
    fc_executor *executor = &self->executor;
    fc_op *op = &receive->op;
    const fc_connection_profile *profile = fc_executor_profile(executor, op);
    if (!is_advertised(op, profile))
        return;
    op->ready = fc_flow_occupy(executor, op,
                               fc_profile_costs(profile, 0).send_overhead_s +
                                   fc_executor_registration_s(executor, op, profile, op->bytes));
    FC_OBSERVE(executor, fc_observe_ready, receive, op->ready);
}

void fc_rendezvous_request(fc_flow_state *self, fc_transfer *send)
{
    fc_executor *executor = &self->executor;
    fc_protocol protocol = send->profile->protocol;
    send->latency = protocol == FC_PROTOCOL_FREE ? 0 : signal_latency(executor, send);
    if (protocol == FC_PROTOCOL_WRITE || protocol == FC_PROTOCOL_READ)
        signal_at(executor, send, FC_REQUEST_ARRIVED, executor->now);
    else
        fc_rendezvous_hear(self, send);
}

void fc_rendezvous_hear(fc_flow_state *self, fc_transfer *send)
{
    fc_flow_announce(self, send);
    send->requested = true;
    if (send->receive)
        fc_rendezvous_answer(self, send);
}

static void answer_advertised(fc_executor *executor, fc_transfer *send)
{
    fc_ticks heard = send->receive->op.ready + send->latency, issued = send->request.op.ready;
    /* An advertisement that was there before the send costs the sender no second turn. */
    fc_stage stage = heard <= issued ? FC_READY_TO_LEAVE : FC_CLEARED;
    FC_OBSERVE(executor, fc_observe_consider, send->receive);
    if (heard > executor->now)
        signal_at(executor, send, stage, send->receive->op.ready);
    else
        fc_executor_schedule(executor, &send->request, stage, executor->now);
}

/* The message has been both heard of and matched. */
void fc_rendezvous_answer(fc_flow_state *self, fc_transfer *send)
{
    fc_executor *executor = &self->executor;
    const fc_connection_profile *profile = send->profile;
    const fc_op *receive = &send->receive->op;
    if (is_advertised(receive, profile)) {
        answer_advertised(executor, send);
        return;
    }
    /* A receive that could not advertise is asked, as under write rendezvous. */
    fc_ticks asked = send->request.op.ready + send->latency;
    if (profile->protocol == FC_PROTOCOL_RECEIVER_WRITE && executor->now < asked) {
        signal_at(executor, send, FC_REQUEST_ARRIVED, send->request.op.ready);
        return;
    }
    double seconds = fc_executor_registration_s(executor, receive, profile, send->request.op.bytes);
    if (profile->protocol != FC_PROTOCOL_FREE)
        seconds += fc_profile_costs(profile, 0).receive_overhead_s;
    bool reacts = profile->protocol != FC_PROTOCOL_FREE || seconds > 0;
    fc_ticks answered = reacts ? react(executor, receive, profile, seconds) : executor->now;
    bool sender_reacts =
        profile->protocol != FC_PROTOCOL_FREE && profile->protocol != FC_PROTOCOL_READ;
    signal_at(executor, send, sender_reacts ? FC_CLEARED : FC_READY_TO_LEAVE, answered);
}

void fc_rendezvous_cleared(fc_flow_state *self, fc_transfer *send)
{
    fc_executor *executor = &self->executor;
    fc_executor_schedule(executor, &send->request, FC_READY_TO_LEAVE,
                         react(executor, &send->request.op, send->profile,
                               fc_profile_costs(send->profile, 0).send_overhead_s));
}

void fc_rendezvous_confirm(fc_flow_state *self, fc_transfer *send)
{
    fc_executor *executor = &self->executor;
    const fc_op *receive = &send->receive->op;
    fc_ticks noticed =
        send->profile->async_progress
            ? executor->now + fc_to_ticks(fc_profile_costs(send->profile, 0).receive_overhead_s)
            : MAX(executor->now, *fc_executor_cpu(executor, receive->rank, receive->cpu));
    FC_OBSERVE(executor, fc_observe_consider, send->receive);
    fc_executor_delay(executor, &send->request, FC_READ_CONFIRMED, noticed,
                      signal_latency(executor, send), FC_CAUSE_LATENCY);
}
