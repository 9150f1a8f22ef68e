/* Takes messages through their connection's queue and their NIC into the network. */
#include "sim/engine/nics.h"

static int network_ports(const fc_executor *executor)
{
    return executor->fabric->platform->topology->port_count;
}

void fc_nics_init(fc_messaging *self)
{
    const fc_executor *executor = &self->executor;
    int nics = executor->fabric->platform->node.nics;
    self->ports = g_new0(fc_port_use,
                         (size_t)network_ports(executor) + fc_program_endpoints(executor->program));
    if (executor->program->nics > nics)
        fc_warn(executor->diagnostics, FC_NOWHERE,
                "the workload names %d NICs and a node has %d, which they share; set nodes.nics",
                executor->program->nics, nics);
}

void fc_nics_clear(fc_messaging *self)
{
    g_free(self->ports);
}

/* A connection is usually the pair that the message matches on. But an MPI send that names another
 * NIC than its rank's own must not queue behind those on the other NICs. */
static bool has_own_connection(const fc_op *op)
{
    return op->nic && op->channel == 0 && !op->profile;
}

/* Such a connection borrows the pair of a spare channel: 255 for NIC 1, 254 for NIC 2, etc. */
static fc_pair *hold_own_connection(fc_executor *executor, const fc_op *op)
{
    fc_op on_spare_channel = {.rank = op->rank, .peer = op->peer, .channel = (uint8_t)-op->nic};
    return fc_matcher_hold(&executor->matcher, &on_spare_channel);
}

/* Returns -1 after an error. */
static int find_port(fc_executor *executor, const fc_network_message *message)
{
    const fc_op *op = &message->request.op;
    if (!fc_send_crosses_network(executor->fabric, op) || fc_executor_is_switch(executor, op->rank))
        return network_ports(executor) + op->rank;
    fc_subflow subflow = fc_send_subflow(executor->program, executor->fabric, op, message->profile);
    fc_ports ports;
    if (!fc_is_ok(executor->diagnostics) ||
        !fc_fabric_ports(executor->fabric, &subflow, &ports, &executor->diagnostics->error))
        return -1;
    g_assert(ports.from < network_ports(executor));
    /* A NIC and its mirror image each have a half of what either really sends. */
    const fc_fabric *fabric = executor->fabric;
    if (executor->program->is_mirrored)
        return (fabric->stand_ins[fabric->first_port_link + 2 * ports.from].link -
                fabric->first_port_link) /
               2;
    return ports.from;
}

/* The message is first on its connection. It takes a slot in the receiver's buffer, or stalls until
 * fc_nics_free_slot. Then it waits for the NIC's gap, and at least for `wait`. */
static void offer_to_nic(fc_messaging *self, fc_transfer *send, fc_ticks wait)
{
    fc_executor *executor = &self->executor;
    fc_request *request = fc_transfer_request(send);
    const fc_connection_profile *profile = send->message.profile;
    if (profile->slots) {
        request->pair->stalled = request->pair->full_slots >= profile->slots;
        if (request->pair->stalled)
            return;
        request->pair->full_slots++;
    }
    send->port = find_port(executor, &send->message);
    if (send->port < 0)
        return;
    fc_ticks *admits_at = &self->ports[send->port].admits_at, time = MAX(executor->now, *admits_at);
    if (executor->ties)
        fc_ties_note_use(executor->ties, admits_at, executor->now);
    if (!fc_executor_is_switch(executor, request->op.rank))
        *admits_at =
            time + fc_to_ticks(fc_corrected(executor->program, &request->op,
                                            fc_profile_costs(profile, request->op.bytes).gap_s));
    if (wait > time - executor->now)
        fc_executor_delay(executor, request, FC_ADMITTED, executor->now, wait, FC_CAUSE_LATENCY);
    else if (time > executor->now)
        fc_executor_delay(executor, request, FC_ADMITTED, executor->now, time - executor->now,
                          FC_CAUSE_SERIALISATION);
    else
        fc_nics_admit(self, send);
}

/* The sender hears of it at once, except at another site. */
void fc_nics_free_slot(fc_messaging *self, fc_transfer *send)
{
    fc_pair *pair = fc_transfer_request(send)->pair;
    g_assert(pair->full_slots > 0);
    pair->full_slots--;
    if (!pair->stalled)
        return;
    const fc_op *op = fc_transfer_op(send);
    double news_s = fc_fabric_site_latency_s(self->executor.fabric, op->rank, op->peer);
    offer_to_nic(self, ((fc_transfer *)pair->last_on_connection)->next_on_connection,
                 fc_to_ticks(news_s));
}

/* A connection's queue is a circular list, known by its last message. The first is the one that is
 * leaving, or waiting to. */
void fc_nics_send(fc_messaging *self, fc_transfer *send)
{
    fc_request *request = fc_transfer_request(send);
    fc_pair *connection = has_own_connection(&request->op)
                              ? hold_own_connection(&self->executor, &request->op)
                              : request->pair;
    fc_transfer *last = (fc_transfer *)connection->last_on_connection;
    send->next_on_connection = last ? last->next_on_connection : send;
    connection->last_on_connection = request;
    if (last)
        last->next_on_connection = send;
    else
        offer_to_nic(self, send, 0);
}

static void leave_connection(fc_messaging *self, fc_transfer *send)
{
    fc_executor *executor = &self->executor;
    const fc_op *op = fc_transfer_op(send);
    fc_pair *connection = has_own_connection(op) ? hold_own_connection(executor, op)
                                                 : fc_transfer_request(send)->pair;
    fc_transfer *last = (fc_transfer *)connection->last_on_connection;
    g_assert(last->next_on_connection == send);
    if (last == send) {
        connection->last_on_connection = NULL;
    } else {
        last->next_on_connection = send->next_on_connection;
        offer_to_nic(self, send->next_on_connection, 0);
    }
    if (has_own_connection(op)) {
        connection->holders--; /* it was held above, as well as in fc_nics_send */
        fc_matcher_drop(&executor->matcher, op->peer, connection);
    }
}

static inline void count_demand(fc_executor *executor, const fc_network_message *message,
                                int change)
{
    fc_send_count_demand(executor->program, executor->fabric, &message->request.op,
                         message->profile, change);
}

void fc_nics_admit(fc_messaging *self, fc_transfer *send)
{
    fc_request *request = fc_transfer_request(send);
    FC_OBSERVE(&self->executor, fc_observe_admit, request);
    count_demand(&self->executor, &send->message, 1);
    request->event.order = self->executor.order++;
    fc_event_list_append(&self->admitted, &request->event);
}

/* How much longer a message would keep its port busy if no other port sent anything. Messages take
 * turns on the link, but those with a rate limit of their own overlap. */
static fc_ticks add_alone(fc_port_use *port, fc_time_alone alone, fc_ticks now)
{
    fc_ticks before = MAX(port->alone_left_at, now);
    port->alone_free_at = MAX(port->alone_free_at, now) + alone.on_link;
    port->alone_left_at = MAX(before, MAX(port->alone_free_at, now + alone.to_leave));
    return port->alone_left_at - before;
}

static void start(fc_messaging *self, fc_transfer *send)
{
    fc_executor *executor = &self->executor;
    fc_op *op = fc_transfer_op(send);
    const fc_connection_profile *profile = send->message.profile;
    fc_send_note_use(executor->fabric, op, profile);
    op->ready = executor->now;
    if (executor->program->traffic)
        executor->program->traffic->began(executor->program->traffic, op);
    fc_port_use *port = &self->ports[send->port];
    if (port->transfers++ == 0)
        port->busy_since = executor->now;
    executor->in_flight++;
    fc_time_alone alone = self->network->send(self->network, &send->message, executor->now);
    if (send->port < network_ports(executor))
        executor->nic_time.alone += add_alone(port, alone, executor->now);
    FC_OBSERVE(executor, fc_observe_alone, fc_transfer_request(send), alone.to_leave,
               fc_to_ticks(fc_corrected(executor->program, op, (double)op->bytes) *
                           fc_profile_costs(profile, op->bytes).overhead_s_per_byte));
}

/* The messages of an instant start together, after all are counted as demand, so that no adaptive
 * route depends on their order. */
void fc_nics_start_admitted(fc_messaging *self)
{
    for (fc_event *event = g_steal_pointer(&self->admitted.first), *next; event; event = next) {
        next = event->next;
        start(self, (fc_transfer *)event);
    }
}

void fc_nics_left(fc_messaging *self, fc_transfer *send)
{
    fc_executor *executor = &self->executor;
    fc_port_use *port = &self->ports[send->port];
    if (--port->transfers == 0 && send->port < network_ports(executor))
        executor->nic_time.sending += executor->now - port->busy_since;
    count_demand(executor, &send->message, -1);
    leave_connection(self, send);
}
