/* The packet network: takes messages, steps through its own events, and reports to the engine.
 * Messages that stay inside a node or a scale-up domain go to a flow network. */
#include "sim/network/link_models.h"
#include "sim/network/packet/state.h"
#include "sim/network/subflows.h"

/* A message of this size is already 4 million chunks of the usual size on every hop. */
#define MOST_MESSAGE_BYTES (UINT64_C(64) << 30)

enum {
    INSTANTS_AHEAD = 1024,           /* after so many, the engine may report its progress */
    EVENTS_BETWEEN_CHECKS = 1 << 24, /* for a deadlock that other traffic passes by */
};

static void handle(fc_packets *self, fc_event *event)
{
    switch ((fc_packet_stage)event->stage) {
    case FC_LINK_IDLE:
        fc_switches_finish(self, (fc_packet_link *)event);
        break;
    case FC_FLOW_READY:
        fc_senders_offer(self, (fc_packet_flow *)event);
        break;
    case FC_MESSAGE_LEFT:
        ((fc_packet_message *)event)->has_left = true;
        fc_packets_report(self, (fc_packet_message *)event);
        break;
    }
}

static void run_instant(fc_packets *self, fc_ticks time)
{
    uint64_t checks = self->order / EVENTS_BETWEEN_CHECKS;
    self->now = time;
    fc_events_move_to(&self->events, time);
    for (fc_event *event; (event = fc_events_take(&self->events));)
        handle(self, event);
    fc_switches_serve_listed(self);
    if (self->order / EVENTS_BETWEEN_CHECKS > checks)
        fc_packets_check_deadlock(self);
}

static void report(fc_packets *self, fc_packet_message *own)
{
    fc_network_message *message = own->message;
    own->is_listed = false;
    if (!own->was_reported)
        self->setup.left(self->setup.listener, message);
    own->was_reported = true;
    if (own->flows_arriving > 0)
        return;
    message->queued = (float)(own->arrives_at - own->left_at);
    message->latency += own->arrives_at - own->left_at;
    self->setup.delivered(self->setup.listener, message);
    fc_pool_release(&self->messages, own);
}

static void advance(fc_network *network, fc_ticks now)
{
    fc_packets *self = (fc_packets *)network;
    g_assert(now >= self->now);
    self->inside->advance(self->inside, now);
    run_instant(self, now);
    for (fc_event *event = g_steal_pointer(&self->reports.first), *next; event; event = next) {
        next = event->next;
        report(self, (fc_packet_message *)event);
    }
}

static fc_time_alone send(fc_network *network, fc_network_message *message, fc_ticks now)
{
    fc_packets *self = (fc_packets *)network;
    const fc_op *op = &message->request.op;
    if (!fc_send_crosses_network(self->setup.fabric, op))
        return self->inside->send(self->inside, message, now);
    if (op->bytes > MOST_MESSAGE_BYTES) {
        fc_fail(self->setup.diagnostics, FC_NOWHERE,
                "rank %d would send a message above the link model packet's limit of 64 GiB; use "
                "flow with network.flow_control: lossless",
                op->rank);
        return (fc_time_alone){0};
    }
    fc_packet_message *own = self->starting = fc_pool_take(&self->messages);
    *own = (fc_packet_message){.message = message, .left_at = now, .arrives_at = now};
    fc_division division = fc_divide_message(&self->setup, message);
    fc_time_alone alone = fc_time_message(
        &self->setup, &division,
        fc_start_subflows(&self->setup, &division, &self->route, fc_senders_start, network, now));
    if (own->flows_arriving == 0 && fc_is_ok(self->setup.diagnostics))
        report(self, own);
    return alone;
}

/* Works ahead while nothing happens at the hosts, which saves the kernel most of the instants. */
static fc_ticks settle(fc_network *network, fc_ticks now)
{
    fc_packets *self = (fc_packets *)network;
    fc_ticks inside_due = self->inside->settle(self->inside, now),
             hosts_due = self->setup.next_host_event(self->setup.listener);
    fc_switches_serve_listed(self);
    for (int instants = 0; !self->reports.first; instants++) {
        fc_ticks next = fc_events_next_time(&self->events);
        if (next == FC_NEVER && self->flows->len > 0)
            fc_packets_check_deadlock(self);
        if (next >= MIN(inside_due, hosts_due) || instants == INSTANTS_AHEAD)
            return MIN(next, inside_due);
        run_instant(self, next);
    }
    return self->now;
}

static void free_network(fc_network *network)
{
    fc_packets *self = (fc_packets *)network;
    self->inside->free(self->inside);
    fc_route_clear(&self->route);
    fc_events_clear(&self->events);
    for (guint i = 0; i < self->used_links->len; i++)
        fc_heap_clear(&((fc_packet_link *)self->used_links->pdata[i])->flows);
    g_ptr_array_unref(self->used_links);
    g_ptr_array_unref(self->flows);
    fc_pool *pools[] = {&self->chunks, &self->messages, &self->link_pool, &self->lane_pool};
    for (size_t i = 0; i < G_N_ELEMENTS(pools); i++)
        fc_pool_clear(pools[i]);
    g_clear_pointer(&self->detours, fc_detours_free);
    g_free(self->links);
    g_free(self->host_free_at);
    g_free(self->listed);
    g_free(self->levels);
    g_free(self->deals);
    g_free(self);
}

static fc_network *new_network(const fc_network_setup *setup)
{
    const fc_fabric *fabric = setup->fabric;
    const fc_platform *platform = fabric->platform;
    const fc_topology *topology = platform->topology;
    fc_packets *self = g_new(fc_packets, 1);
    *self = (fc_packets){
        .network = {advance, send, settle, free_network},
        .setup = *setup,
        .inside = fc_flow_model.new_network(setup),
        .links = g_new0(fc_packet_link *, fabric->first_internal_link),
        .used_links = g_ptr_array_new(),
        .flows = g_ptr_array_new_with_free_func(fc_senders_free_flow),
        .host_free_at = g_new0(fc_ticks, fabric->link_count - fabric->first_internal_link),
        .chunks.record_bytes = sizeof(fc_chunk),
        .messages.record_bytes = sizeof(fc_packet_message),
        .link_pool.record_bytes = sizeof(fc_packet_link),
        .lane_pool.record_bytes = sizeof(fc_packet_lane),
        .levels = platform->has_virtual_lanes ? fc_topology_levels(topology) : NULL};
    fc_events_init(&self->events);
    if (platform->routing >= FC_ROUTING_ADAPTIVE)
        self->deals = g_new0(unsigned, topology->graph->switch_count);
    if (platform->routing == FC_ROUTING_ADAPTIVE && topology->group_size)
        self->detours = fc_detours_new(topology);
    return &self->network;
}

const fc_link_model fc_packet_model = {
    .name = "packet",
    .summary = "packets queue in lossless switches",
    .new_network = new_network,
    .shares_links = true,
    .has_buffers = true,
    .needs_real_paths = true,
};
