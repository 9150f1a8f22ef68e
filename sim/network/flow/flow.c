/* The flow network. Each subflow of a message is a flow of bytes over its route, and a solver
 * shares every link among its flows max-min fairly. A message has left when its last flow ends.
 * There are no queues, so its latency is that of the idle route. */
#include "sim/network/link_models.h"

typedef struct {
    fc_network network;
    fc_network_setup setup;
    fc_solver *solver;
    fc_ticks solver_due;
    fc_event_list ended; /* messages whose last flow has ended, and which are not yet reported */
    fc_route route;      /* of the subflow that is being started */
} flow_network;

static void report(const flow_network *self, fc_network_message *message)
{
    self->setup.left(self->setup.listener, message);
    self->setup.delivered(self->setup.listener, message);
}

/* SimGrid's solver calls this between two instants, so the message is reported by `advance`. */
static void flow_ended(void *listener, void *owner, fc_ticks time G_GNUC_UNUSED)
{
    flow_network *self = listener;
    fc_network_message *message = owner;
    g_assert(message->parts > 0);
    if (--message->parts == 0)
        fc_event_list_append(&self->ended, &message->request.event);
}

/* Messages that end together are reported in the order in which they began, whatever the solver. */
static void advance(fc_network *network, fc_ticks now)
{
    flow_network *self = (flow_network *)network;
    if (self->solver_due <= now)
        self->solver->advance(self->solver, now);
    if (!self->ended.first)
        return;
    fc_event_list_sort(&self->ended);
    for (fc_event *event = g_steal_pointer(&self->ended.first), *next; event; event = next) {
        next = event->next;
        report(self, (fc_network_message *)event);
    }
}

/* Starts a flow on `self->route`, and returns how long it would take alone. The solver never sees a
 * flow that would take less than a tick. */
static double start_flow(flow_network *self, fc_network_message *message, fc_flow flow,
                         fc_ticks now)
{
    flow.route = &self->route;
    flow.owner = message;
    if (self->setup.routed)
        self->setup.routed(self->setup.listener, message, flow.route, flow.bytes);
    double bottleneck_Bps = fc_fabric_bottleneck(self->setup.fabric, flow.route);
    flow.limited = flow.limit_Bps < bottleneck_Bps;
    flow.limit_Bps = MIN(flow.limit_Bps, bottleneck_Bps);
    double alone_s = flow.route->count ? flow.bytes / flow.limit_Bps : 0;
    if (fc_to_ticks(alone_s) > 0) {
        message->parts++;
        self->solver->start(self->solver, &flow, now);
    }
    return alone_s;
}

/* What limits each stripe besides its links, or INFINITY. The bandwidth of a size range limits each
 * stripe, and the CPU's copying limits all of them together. */
static double stripe_limit_Bps(const fc_network_message *message, const fc_link_range *costs,
                               double wire_bytes, int stripes)
{
    uint64_t bytes = message->request.op.bytes;
    double limit_Bps = costs->bandwidth_Bps < message->profile->link->bandwidth_Bps
                           ? costs->bandwidth_Bps
                           : INFINITY;
    if (costs->overhead_s_per_byte > 0 && bytes)
        return MIN(limit_Bps, wire_bytes / ((double)bytes * costs->overhead_s_per_byte * stripes));
    return limit_Bps;
}

/* Beyond its first window, a message moves a window for each round trip. Only the distance between
 * two sites is long enough for that to matter. The limit is on the wire's bytes. */
static double window_limit_Bps(const fc_fabric *fabric, const fc_network_message *message,
                               double wire_bytes)
{
    const fc_op *op = &message->request.op;
    double window = message->profile->window_bytes, rest = (double)op->bytes - window;
    if (window == 0 || rest <= 0)
        return INFINITY;
    double latency_s = fc_fabric_site_latency_s(fabric, op->rank, op->peer);
    return latency_s > 0 ? wire_bytes / (rest / window * 2 * latency_s) : INFINITY;
}

static fc_ticks send(fc_network *network, fc_network_message *message, fc_ticks now)
{
    flow_network *self = (flow_network *)network;
    const fc_network_setup *setup = &self->setup;
    const fc_op *op = &message->request.op;
    fc_link_range costs = fc_profile_costs(message->profile, op->bytes);
    fc_subflow subflow = fc_send_subflow(setup->program, setup->fabric, op, message->profile);
    int connections = fc_send_connections(setup->program, setup->fabric, op, message->profile);
    double wire_bytes = fc_profile_wire_bytes(message->profile, op->bytes);
    double limit_Bps = stripe_limit_Bps(message, &costs, wire_bytes, subflow.stripes);
    limit_Bps =
        MIN(limit_Bps, window_limit_Bps(setup->fabric, message, wire_bytes) / subflow.stripes);
    if (op->correction) {
        double factor = fc_send_wire_correction(setup->program, setup->fabric, op);
        wire_bytes *= factor;
        limit_Bps *= factor / fc_corrected(setup->program, op, 1);
    }
    fc_flow flow = {.bytes = wire_bytes / (subflow.stripes * connections),
                    .limit_Bps = limit_Bps / connections};

    double delay_s = 0, alone_s = 0;
    for (; subflow.stripe < subflow.stripes; subflow.stripe++)
        for (subflow.connection = 0; subflow.connection < connections; subflow.connection++) {
            if (!fc_network_route(setup, &subflow, op->bytes, &self->route))
                return 0;
            /* Unless each has a limit of its own, a stripe's connections share its NIC. */
            double flow_s = start_flow(self, message, flow, now);
            alone_s = MAX(alone_s, limit_Bps < INFINITY ? flow_s : flow_s * connections);
            delay_s = MAX(delay_s, self->route.delay_s);
        }
    message->latency =
        op->rank == op->peer
            ? 0
            : fc_network_latency(setup, op, fc_link_latency_s(&costs, op->bytes), delay_s);
    if (message->parts == 0)
        report(self, message);
    return fc_to_ticks(alone_s);
}

static fc_ticks settle(fc_network *network, fc_ticks now)
{
    flow_network *self = (flow_network *)network;
    return self->solver_due = self->solver->settle(self->solver, now);
}

static void free_network(fc_network *network)
{
    flow_network *self = (flow_network *)network;
    self->solver->free(self->solver);
    fc_route_clear(&self->route);
    g_free(self);
}

static double capacity(const void *fabric, int link)
{
    return fc_fabric_capacity(fabric, link);
}

static fc_network *new_network(const fc_network_setup *setup)
{
    flow_network *self = g_new(flow_network, 1);
    fc_solver_setup links = {.link_count = setup->fabric->link_count,
                             .route_units = setup->fabric->units,
                             .links = setup->fabric,
                             .capacity_Bps = capacity,
                             .listener = self,
                             .ended = flow_ended,
                             .tolerance = setup->program->tolerance};
    *self = (flow_network){.network = {advance, send, settle, free_network},
                           .setup = *setup,
                           .solver = setup->new_solver(&links),
                           .solver_due = FC_NEVER};
    return &self->network;
}

const fc_link_model fc_flow_model = {
    .name = "flow",
    .summary = "messages share links",
    .new_network = new_network,
    .shares_links = true,
    .has_solver = true,
    .allows_folding = true,
    .allows_skipping = true,
    .allows_condensing = true,
};
