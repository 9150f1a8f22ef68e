/* Puts the flow model's messages on the links: one at a time on a connection, one a gap on a NIC,
 * and divided over the stripes and connections that the platform asks for. */
#include "sim/network/flow/flow.h"

/* The sending side of a NIC or, after those, of a rank's port inside its node. */
typedef struct fc_port_use {
    fc_ticks admits_at;
    fc_ticks busy_since;
    int transfers;
} port_use;

static void subflow_ended(void *listener, void *owner, fc_ticks time G_GNUC_UNUSED)
{
    fc_flow_state *self = listener;
    fc_transfer *send = owner;
    if (--send->subflows > 0)
        return;
    FC_OBSERVE(&self->executor, fc_observe_sent, &send->request);
    fc_instant_append(&self->ended, &send->request.event);
}

/* The message's last byte is on the links. Its `ready` is when the first one was. */
static void schedule_leaving(fc_executor *executor, fc_request *send)
{
    fc_traffic_listener *traffic = executor->program->traffic;
    fc_ticks delay =
        traffic ? traffic->ended(traffic, &send->op, send->op.ready, executor->now) : 0;
    fc_executor_delay(executor, send, FC_LEFT, executor->now, delay, FC_CAUSE_CONGESTION);
}

/* Transfers that end together do so in the order in which they began, whatever the solver. */
void fc_wire_schedule_ended(fc_flow_state *self)
{
    fc_instant_sort(&self->ended);
    for (fc_event *event = g_steal_pointer(&self->ended.first), *next; event; event = next) {
        next = event->next;
        schedule_leaving(&self->executor, (fc_request *)event);
    }
}

static double capacity(const void *fabric, int link)
{
    return fc_fabric_capacity(fabric, link);
}

void fc_wire_init(fc_flow_state *self, fc_solver_new *new_solver)
{
    fc_executor *executor = &self->executor;
    const fc_fabric *fabric = executor->fabric;
    fc_solver_setup setup = {
        fabric->link_count,          fabric->units, fabric, capacity, executor, subflow_ended,
        executor->program->tolerance};
    self->solver = new_solver(&setup);
    self->solver_due = FC_NEVER;
    self->ports = g_new0(port_use, (size_t)fabric->platform->topology->port_count +
                                       fc_program_endpoints(executor->program));
    if (executor->program->nics > fabric->platform->node.nics)
        fc_warn(executor->diagnostics, FC_NOWHERE,
                "the workload names %d NICs and a node has %d, which they share; set nodes.nics",
                executor->program->nics, fabric->platform->node.nics);
}

void fc_wire_clear(fc_flow_state *self)
{
    self->solver->free(self->solver);
    g_free(self->ports);
}

/* A rank's NICs are separate connections, and count down from the last channel. */
static fc_pair *hold_connection(fc_executor *executor, const fc_op *op)
{
    return fc_matcher_hold(&executor->matcher, op->rank, op->peer,
                           (uint8_t)(op->channel - op->nic));
}

static bool has_own_connection(const fc_op *op)
{
    return op->nic && op->channel == 0 && !op->profile;
}

static void find_port(fc_executor *executor, fc_transfer *send)
{
    const fc_op *op = &send->request.op;
    fc_subflow subflow = fc_executor_subflow(executor, op, send->profile);
    fc_ports ports;
    if (!fc_send_crosses_network(executor->fabric, op) ||
        fc_executor_is_switch(executor, op->rank))
        send->port = executor->fabric->platform->topology->port_count + op->rank;
    else if (fc_is_ok(executor->diagnostics) &&
             fc_fabric_ports(executor->fabric, &subflow, &ports, &executor->diagnostics->error))
        send->port = ports.from;
}

/* The message is first on its connection, and waits for the NIC. */
static void offer(fc_flow_state *self, fc_transfer *send)
{
    fc_executor *executor = &self->executor;
    fc_pair *pair = send->request.pair;
    if (send->profile->slots) {
        pair->stalled = pair->full_slots >= send->profile->slots;
        if (pair->stalled)
            return;
        pair->full_slots++;
    }
    find_port(executor, send);
    if (send->port < 0)
        return;
    fc_ticks *admits_at = &self->ports[send->port].admits_at, time = MAX(executor->now, *admits_at);
    if (!fc_executor_is_switch(executor, send->request.op.rank))
        *admits_at =
            time + fc_to_ticks(fc_profile_costs(send->profile, send->request.op.bytes).gap_s);
    if (time > executor->now)
        fc_executor_delay(executor, &send->request, FC_ADMITTED, executor->now,
                          time - executor->now, FC_CAUSE_SERIALISATION);
    else
        fc_wire_admit(self, send);
}

void fc_wire_free_slot(fc_flow_state *self, const fc_transfer *send)
{
    fc_pair *pair = send->request.pair;
    pair->full_slots--;
    if (pair->stalled)
        offer(self, ((fc_transfer *)pair->last_on_connection)->next_on_connection);
}

/* The connection's circular list starts with the message on the wire. */
void fc_wire_send(fc_flow_state *self, fc_transfer *send)
{
    const fc_op *op = &send->request.op;
    fc_pair *connection =
        has_own_connection(op) ? hold_connection(&self->executor, op) : send->request.pair;
    fc_transfer *last = (fc_transfer *)connection->last_on_connection;
    send->next_on_connection = last ? last->next_on_connection : send;
    connection->last_on_connection = &send->request;
    if (last)
        last->next_on_connection = send;
    else
        offer(self, send);
}

static void leave_connection(fc_flow_state *self, fc_transfer *send)
{
    fc_executor *executor = &self->executor;
    const fc_op *op = &send->request.op;
    fc_pair *connection =
        has_own_connection(op) ? hold_connection(executor, op) : send->request.pair;
    fc_transfer *last = (fc_transfer *)connection->last_on_connection;
    if (last == send) {
        connection->last_on_connection = NULL;
    } else {
        last->next_on_connection = send->next_on_connection;
        offer(self, send->next_on_connection);
    }
    if (has_own_connection(op)) {
        connection->holders--; /* held here as well as when the message joined */
        fc_matcher_drop(&executor->matcher, op->peer, connection);
    }
}

static void count_demand(fc_executor *executor, const fc_transfer *send, int change)
{
    fc_fabric *fabric = executor->fabric;
    const fc_op *op = &send->request.op;
    if (fabric->units == 1 || !fc_router_follows_demand(fabric->router) ||
        fc_executor_is_switch(executor, MAX(op->rank, op->peer)) ||
        !fc_send_crosses_network(fabric, op))
        return;
    fc_subflow subflow = fc_executor_subflow(executor, op, send->profile);
    for (fc_ports ports; subflow.stripe < subflow.stripes; subflow.stripe++)
        if (fc_fabric_ports(fabric, &subflow, &ports, NULL))
            fc_router_count_demand(fabric->router, ports.from, ports.to, change);
}

void fc_wire_admit(fc_flow_state *self, fc_transfer *send)
{
    FC_OBSERVE(&self->executor, fc_observe_admit, &send->request);
    count_demand(&self->executor, send, 1);
    send->request.event.order = self->executor.order++;
    fc_instant_insert(&self->admitted, &send->request.event);
}

/* Starts one of a message's subflows, and returns how long it would take alone. */
static double start_subflow(fc_flow_state *self, fc_transfer *send, fc_flow flow)
{
    fc_executor *executor = &self->executor;
    flow.route = &executor->route;
    flow.owner = send;
    FC_OBSERVE(executor, fc_observe_subflow, &send->request, flow.route, flow.bytes);
    double bottleneck_Bps = fc_fabric_bottleneck(executor->fabric, flow.route);
    flow.limited = flow.limit_Bps < bottleneck_Bps;
    flow.limit_Bps = MIN(flow.limit_Bps, bottleneck_Bps);
    double alone_s = flow.route->count ? flow.bytes / flow.limit_Bps : 0;
    if (fc_to_ticks(alone_s) > 0) {
        send->subflows++;
        self->solver->start(self->solver, &flow, executor->now);
    }
    return alone_s;
}

static void start(fc_flow_state *self, fc_transfer *send)
{
    fc_executor *executor = &self->executor;
    const fc_platform *platform = executor->fabric->platform;
    fc_op *op = &send->request.op;
    fc_link_range costs = fc_profile_costs(send->profile, op->bytes);
    fc_subflow subflow = fc_executor_subflow(executor, op, send->profile);
    bool networked = send->port < platform->topology->port_count;
    int connections = fc_send_connections(executor->program, executor->fabric, op, send->profile);
    fc_send_note_use(executor->fabric, op, send->profile);
    double wire_bytes = fc_profile_wire_bytes(send->profile, op->bytes);
    /* A size range limits the message on each NIC, and the CPU's copying limits it as a whole. */
    double limit_Bps =
        costs.bandwidth_Bps < send->profile->link->bandwidth_Bps ? costs.bandwidth_Bps : INFINITY;
    if (costs.overhead_s_per_byte > 0 && op->bytes)
        limit_Bps = MIN(limit_Bps, wire_bytes / ((double)op->bytes * costs.overhead_s_per_byte *
                                                 subflow.stripes));
    fc_flow flow = {.bytes = wire_bytes / (subflow.stripes * connections),
                    .limit_Bps = limit_Bps / connections};

    double delay_s = 0, alone_s = 0;
    for (; subflow.stripe < subflow.stripes; subflow.stripe++)
        for (subflow.connection = 0; subflow.connection < connections; subflow.connection++) {
            if (!fc_executor_route(executor, &subflow, op->bytes))
                return;
            double subflow_s = start_subflow(self, send, flow);
            alone_s = MAX(alone_s, limit_Bps < INFINITY ? subflow_s : subflow_s * connections);
            delay_s = MAX(delay_s, executor->route.delay_s);
        }
    send->latency =
        op->rank == op->peer
            ? 0
            : fc_executor_latency(
                  executor, op,
                  fc_link_latency_s(&costs, op->bytes) * fc_executor_reach(executor, op) + delay_s);
    op->ready = executor->now;
    if (executor->program->traffic)
        executor->program->traffic->began(executor->program->traffic, op);
    FC_OBSERVE(executor, fc_observe_alone, &send->request, fc_to_ticks(alone_s),
               fc_to_ticks((double)op->bytes * costs.overhead_s_per_byte));
    port_use *port = &self->ports[send->port];
    if (port->transfers++ == 0)
        port->busy_since = executor->now;
    executor->nic_time.alone += networked ? fc_to_ticks(alone_s) : 0;
    if (send->subflows == 0)
        schedule_leaving(executor, &send->request);
}

/* Routes are chosen once an instant's transfers are all known, so that none depends on their order.
 */
void fc_wire_start_admitted(fc_flow_state *self)
{
    for (fc_event *event = g_steal_pointer(&self->admitted.first), *next; event; event = next) {
        next = event->next;
        start(self, (fc_transfer *)event);
    }
}

void fc_wire_left(fc_flow_state *self, fc_transfer *send)
{
    fc_executor *executor = &self->executor;
    port_use *port = &self->ports[send->port];
    if (--port->transfers == 0 && send->port < executor->fabric->platform->topology->port_count)
        executor->nic_time.sending += executor->now - port->busy_since;
    count_demand(executor, send, -1);
    leave_connection(self, send);
}
