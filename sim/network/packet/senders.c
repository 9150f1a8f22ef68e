/* The two ends of a flow. A NIC gives its flows equal bytes. Nothing queues inside a node: there a
 * flow books each chunk's time on its links, in turn with other flows, and waits for that. */
#include "sim/network/packet/state.h"

/* A chunk is the buffer divided by a power of two, so that full buffers hold equally much: a
 * quarter of it, or less to give a flow this many chunks, down to about a packet. */
enum { CHUNKS_IN_BUFFER = 4, CHUNKS_IN_FLOW = 64, USUAL_PACKET_BYTES = 4096 };

static double chunk_bytes_for(const fc_platform *platform, double flow_bytes)
{
    const fc_link *link = platform->link;
    double packet_bytes = link->mtu_bytes ? (double)(link->mtu_bytes + link->packet_overhead_bytes)
                                          : USUAL_PACKET_BYTES;
    double wanted_bytes = MAX(flow_bytes / CHUNKS_IN_FLOW, packet_bytes),
           bytes = (double)platform->buffer_bytes / CHUNKS_IN_BUFFER;
    while (bytes > G_SQRT2 * wanted_bytes)
        bytes /= 2;
    return floor(bytes);
}

static double next_chunk_bytes(const fc_packet_flow *flow)
{
    return MIN(flow->chunk_bytes, flow->unsent_bytes);
}

/* Flows that come together get their first turns in the order in which they came. */
void fc_senders_offer(fc_packets *self, fc_packet_flow *flow)
{
    static const double ONE_PLACE_BYTES = 1e-3;
    fc_packet_link *nic = self->links[flow->links[0]];
    if (flow->turn_bytes <= nic->served_bytes)
        flow->turn_bytes = nic->newest_bytes =
            MAX(nic->served_bytes, nic->newest_bytes) + ONE_PLACE_BYTES;
    fc_heap_push(&nic->flows, flow->turn_bytes, flow);
    fc_packets_list(self, nic);
}

/* Returns when a turn of `seconds` begins. */
static fc_ticks book(const fc_packets *self, fc_packet_flow *flow, fc_ticks *free_at,
                     double seconds)
{
    fc_ticks start = MAX(*free_at, self->now);
    *free_at = start + fc_to_ticks(seconds);
    flow->paced_tail = MAX(flow->paced_tail, *free_at);
    return start;
}

static void pace_next_chunk(fc_packets *self, fc_packet_flow *flow)
{
    const fc_fabric *fabric = self->setup.fabric;
    double bytes = next_chunk_bytes(flow);
    fc_ticks ready = book(self, flow, &flow->limit_free_at, bytes / flow->limit_Bps);
    for (int i = 0; i < flow->host_links; i++) {
        int link = flow->links[flow->cables + i];
        fc_ticks start = book(self, flow, &self->host_free_at[link - fabric->first_internal_link],
                              bytes / fc_fabric_capacity(fabric, link));
        ready = MAX(ready, start);
    }
    if (ready > self->now)
        fc_packets_schedule(self, &flow->event, FC_FLOW_READY, ready);
    else
        fc_senders_offer(self, flow);
}

/* Copies the route's links to the flow. A sprayed flow's arcs are taken out of the route. */
static void take_route(fc_packets *self, fc_packet_flow *flow)
{
    const fc_fabric *fabric = self->setup.fabric;
    fc_route *route = &self->route;
    int kept = 0;
    for (int i = 0; i < route->count; i++) {
        int link = route->hops[i].link;
        if (self->deals && fc_fabric_is_arc(fabric, link)) {
            flow->is_sprayed = true;
            flow->delay_s += fabric->arcs[link].delay_s + fabric->platform->link->hop_latency_s;
            continue;
        }
        route->hops[kept++] = route->hops[i];
        flow->cables += fc_fabric_is_cable(fabric, link);
    }
    route->count = kept;
    flow->links = g_new0(int, kept);
    for (int i = 0, cables = 0; i < kept; i++) {
        int link = route->hops[i].link;
        flow->links[fc_fabric_is_cable(fabric, link) ? cables++
                                                     : flow->cables + flow->host_links++] = link;
    }
}

/* A flow that would take less than a tick is left out. */
void fc_senders_start(fc_network *network, fc_flow given, double bottleneck_Bps,
                      fc_ticks now G_GNUC_UNUSED)
{
    fc_packets *self = (fc_packets *)network;
    const fc_network_setup *setup = &self->setup;
    fc_packet_flow *flow = g_new(fc_packet_flow, 1);
    *flow = (fc_packet_flow){.message = self->starting,
                             .unsent_bytes = given.bytes,
                             .chunk_bytes = chunk_bytes_for(setup->fabric->platform, given.bytes),
                             .limit_Bps = given.limit_Bps,
                             .place = self->flows->len,
                             .root = -1};
    take_route(self, flow);
    if (setup->routed)
        setup->routed(setup->listener, given.owner, &self->route, given.bytes);
    double alone_s = flow->cables ? given.bytes / MIN(given.limit_Bps, bottleneck_Bps) : 0;
    if (fc_to_ticks(alone_s) == 0) {
        fc_senders_free_flow(flow);
        return;
    }
    if (setup->routed && flow->is_sprayed)
        flow->arc_bytes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    flow->nic_paused_before = fc_packets_link(self, flow->links[0])->first_lane.paused;
    flow->message->flows_sending++;
    flow->message->flows_arriving++;
    g_ptr_array_add(self->flows, flow);
    fc_spray_count(self, flow, 1);
    pace_next_chunk(self, flow);
}

void fc_senders_free_flow(void *flow)
{
    fc_packet_flow *own = flow;
    g_clear_pointer(&own->arc_bytes, g_hash_table_unref);
    g_free(own->links);
    g_free(own);
}

double fc_senders_next_bytes(const fc_packet_link *nic)
{
    return nic->flows.count ? next_chunk_bytes(nic->flows.entries[0].item) : 0;
}

fc_chunk *fc_senders_take(fc_packets *self, fc_packet_link *nic)
{
    fc_packet_flow *flow = fc_heap_pop(&nic->flows).item;
    fc_chunk *chunk = fc_pool_take(&self->chunks);
    *chunk = (fc_chunk){.flow = flow, .bytes = next_chunk_bytes(flow), .tail = flow->paced_tail};
    nic->served_bytes = flow->turn_bytes;
    flow->turn_bytes += chunk->bytes;
    flow->unsent_bytes -= chunk->bytes;
    flow->in_flight++;
    return chunk;
}

void fc_senders_sent(fc_packets *self, const fc_chunk *chunk)
{
    fc_packet_flow *flow = chunk->flow;
    fc_packet_message *message = flow->message;
    if (flow->unsent_bytes > 0) {
        pace_next_chunk(self, flow);
        return;
    }
    message->left_at = MAX(message->left_at, chunk->tail);
    if (--message->flows_sending == 0)
        fc_packets_schedule(self, &message->event, FC_MESSAGE_LEFT, message->left_at);
}

static bool crosses(const fc_packet_flow *flow, int link)
{
    for (int i = 0; i < flow->cables; i++)
        if (flow->links[i] == link)
            return true;
    return flow->arc_bytes && g_hash_table_contains(flow->arc_bytes, GINT_TO_POINTER(link));
}

static void tell_observer(const fc_packets *self, const fc_packet_flow *flow)
{
    const fc_network_setup *setup = &self->setup;
    if (flow->root >= 0 && !crosses(flow, flow->root))
        setup->pauses->held_up(setup->pauses, flow->message->message, flow->root);
    if (!flow->arc_bytes)
        return;
    GHashTableIter arcs;
    g_hash_table_iter_init(&arcs, flow->arc_bytes);
    for (void *arc, *bytes; g_hash_table_iter_next(&arcs, &arc, &bytes);)
        setup->routed(setup->listener, flow->message->message,
                      &(fc_route){.hops = &(fc_hop){GPOINTER_TO_INT(arc), 1}, .count = 1},
                      *(double *)bytes);
}

void fc_senders_arrived(fc_packets *self, fc_chunk *chunk)
{
    fc_packet_flow *flow = chunk->flow;
    fc_packet_message *message = flow->message;
    fc_ticks detour = fc_to_ticks(MAX(chunk->delay_s - flow->delay_s, 0));
    message->arrives_at = MAX(message->arrives_at, chunk->tail + detour);
    fc_pool_release(&self->chunks, chunk);
    if (--flow->in_flight > 0 || flow->unsent_bytes > 0)
        return;
    tell_observer(self, flow);
    fc_spray_count(self, flow, -1);
    ((fc_packet_flow *)self->flows->pdata[self->flows->len - 1])->place = flow->place;
    g_ptr_array_remove_index_fast(self->flows, flow->place);
    if (--message->flows_arriving == 0 && message->has_left)
        fc_packets_report(self, message);
}
