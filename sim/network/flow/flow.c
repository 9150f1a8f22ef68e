/* The flow network. Each subflow of a message is a flow of bytes over its route, and a solver gives
 * the flows their rates: max-min fair shares or, on a lossless fabric, what back-pressure leaves
 * them. A message has left when its last flow ends. Only back-pressure has queues, which can add to
 * the latency of the idle route. */
#include "sim/network/lossless/back_pressure.h"
#include "sim/network/subflows.h"

typedef struct {
    fc_network network;
    fc_network_setup setup;
    fc_solver *solver;
    fc_ticks solver_due;
    fc_event_list ended;    /* messages whose last flow has ended, and which are not yet reported */
    fc_route route;         /* of the subflow that is being started */
    fc_route_cache *routes; /* NULL unless the subflows of a message may be joined */
} flow_network;

static void report(const flow_network *self, fc_network_message *message)
{
    message->latency += message->queued;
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

/* The solver never sees a flow that would take less than a tick. */
static void start_flow(fc_network *network, fc_flow flow, double bottleneck_Bps, fc_ticks now)
{
    flow_network *self = (flow_network *)network;
    fc_network_message *message = flow.owner;
    if (self->setup.routed)
        self->setup.routed(self->setup.listener, message, flow.route, flow.bytes);
    flow.limited = flow.limit_Bps < bottleneck_Bps;
    flow.limit_Bps = MIN(flow.limit_Bps, bottleneck_Bps);
    if (flow.route->count && fc_to_ticks(flow.bytes / flow.limit_Bps) > 0) {
        message->parts++;
        self->solver->start(self->solver, &flow, now);
    }
}

/* Starts the subflows of a message as one flow, unless a link that only some of them cross holds
 * them back even now. Returns whether it did. */
static bool start_joined(flow_network *self, fc_flow flow, const fc_message_links *found,
                         fc_ticks now)
{
    if (found->own_Bps < MIN(found->common_Bps, flow.limit_Bps) || found->subflows > UINT8_MAX)
        return false;
    flow.route = &found->route;
    flow.subflows = found->own_Bps < INFINITY ? found->subflows : 0;
    start_flow(&self->network, flow, found->common_Bps, now);
    return true;
}

/* The solver's `parted`. The joined flow ends here, as far as its message is concerned. */
static void part_flow(void *listener, void *owner, double bytes, fc_ticks now)
{
    flow_network *self = listener;
    fc_division division = fc_divide_message(&self->setup, owner);
    division.flow.bytes = bytes;
    fc_start_subflows(&self->setup, &division, &self->route, start_flow, &self->network, now);
    flow_ended(self, owner, now);
}

static fc_time_alone send(fc_network *network, fc_network_message *message, fc_ticks now)
{
    flow_network *self = (flow_network *)network;
    fc_division division = fc_divide_message(&self->setup, message);
    const fc_message_links *found = self->routes && self->solver->joins_subflows &&
                                            division.connections > 1 && division.first.stripes == 1
                                        ? fc_route_cache_find(self->routes, &message->request.op)
                                        : NULL;
    fc_route_extremes extremes =
        found && start_joined(self, division.flow, found, now)
            ? found->extremes
            : fc_start_subflows(&self->setup, &division, &self->route, start_flow, network, now);
    fc_time_alone alone = fc_time_message(&self->setup, &division, extremes);
    if (message->parts == 0 && fc_is_ok(self->setup.diagnostics))
        report(self, message);
    return alone;
}

static fc_ticks settle(fc_network *network, fc_ticks now)
{
    flow_network *self = (flow_network *)network;
    self->solver_due = self->solver->settle(self->solver, now);
    return self->ended.first ? now : self->solver_due; /* a flow may be parted in its last tick */
}

static void free_network(fc_network *network)
{
    flow_network *self = (flow_network *)network;
    self->solver->free(self->solver);
    fc_route_clear(&self->route);
    g_clear_pointer(&self->routes, fc_route_cache_free);
    g_free(self);
}

static double capacity(const void *fabric, int link)
{
    return fc_fabric_capacity(fabric, link);
}

/* The caller adds the solver, for which this fills in `links`. */
static flow_network *new_network(const fc_network_setup *setup, fc_solver_setup *links)
{
    flow_network *self = g_new(flow_network, 1);
    *self = (flow_network){
        .network = {advance, send, settle, free_network}, .setup = *setup, .solver_due = FC_NEVER};
    *links = (fc_solver_setup){.link_count = setup->fabric->link_count,
                               .route_units = setup->fabric->units,
                               .links = setup->fabric,
                               .capacity_Bps = capacity,
                               .listener = self,
                               .ended = flow_ended,
                               .parted = part_flow,
                               .has_rounded = setup->has_rounded,
                               .tolerance = setup->program->tolerance};
    return self;
}

static fc_network *new_fair_network(const fc_network_setup *setup)
{
    fc_solver_setup links;
    flow_network *self = new_network(setup, &links);
    /* The solver's shortcuts make flows end together. Routes that follow the demand are then chosen
     * together too, which magnifies the error about tenfold. */
    if (fc_router_follows_demand(setup->fabric->router))
        links.tolerance /= 16;
    self->solver = setup->new_solver(&links);
    if (self->solver->joins_subflows && setup->fabric->platform->connections > 1 &&
        links.tolerance > 0 && !setup->routed && !fc_router_follows_demand(setup->fabric->router))
        self->routes = fc_route_cache_new(setup->program, setup->fabric);
    return &self->network;
}

static fc_network *new_lossless_network(const fc_network_setup *setup)
{
    fc_solver_setup links;
    flow_network *self = new_network(setup, &links);
    self->solver = fc_back_pressure_solver_new(&links, &self->setup);
    if (setup->fabric->units > 1)
        self->route.legs = g_array_new(FALSE, FALSE, sizeof(fc_leg));
    return &self->network;
}

static const fc_link_model folding_lossless_model = {
    .name = "flow",
    .new_network = new_lossless_network,
    .shares_links = true,
    .has_buffers = true,
    .allows_folding = true,
    .allows_skipping = true,
    .allows_condensing = true,
};

static const fc_link_model lossless_model = {
    .while_unqueued = &folding_lossless_model,
    .name = "flow",
    .new_network = new_lossless_network,
    .shares_links = true,
    .has_buffers = true,
    .allows_skipping = true,
    .allows_condensing = true,
};

const fc_link_model fc_flow_model = {
    .name = "flow",
    .summary = "messages share links",
    .new_network = new_fair_network,
    .when_lossless = &lossless_model,
    .shares_links = true,
    .has_solver = true,
    .allows_folding = true,
    .allows_abridging = true,
    .allows_skipping = true,
    .allows_condensing = true,
};
