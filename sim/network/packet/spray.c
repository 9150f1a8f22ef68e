/* Chooses each hop of a chunk under spraying and adaptive routing. Spraying deals the chunks to the
 * next arcs in rounds that start at random. Adaptive routing takes the arc that would send the
 * chunk soonest, and on a dragonfly the same detours as the flow network. */
#include "base/hash.h"
#include "sim/network/packet/state.h"

enum { DETOUR_UNITS = 240 };

static int goal_of(const fc_packets *self, const fc_packet_flow *flow)
{
    return fc_fabric_switch_of_port_link(self->setup.fabric, flow->links[1]);
}

void fc_spray_count(fc_packets *self, const fc_packet_flow *flow, int change)
{
    if (self->detours && flow->is_sprayed)
        fc_detours_count(self->detours, self->links[flow->links[0]]->to, goal_of(self, flow),
                         change);
}

static void choose_detour(fc_packets *self, fc_chunk *chunk, int at, int goal)
{
    fc_detour detours[DETOUR_UNITS];
    uint64_t draw = fc_hash(self->setup.fabric->seed, self->draws++);
    int count = fc_detours_choose(self->detours, at, goal, draw, DETOUR_UNITS, detours);
    for (int i = 0, unit = (int)((draw >> 32) % DETOUR_UNITS); i < count && unit >= 0; i++) {
        unit -= detours[i].units;
        if (unit < 0) {
            chunk->detour = detours[i].first;
            chunk->detour_end = detours[i].first + detours[i].switches;
        }
    }
}

static fc_ticks time_to_send(fc_packets *self, int arc, double bytes)
{
    const fc_packet_link *link = fc_packets_link(self, arc);
    return MAX(link->idle_at, self->now) +
           fc_whole_ticks((link->queued_bytes + bytes) * link->ticks_per_byte);
}

static int choose_arc(fc_packets *self, int at, const int *arcs, int count, double bytes)
{
    if (count == 1)
        return arcs[0];
    unsigned deal = self->deals[at]++;
    uint64_t start = fc_hash(self->setup.fabric->seed + at, deal / count) >> 32;
    int dealt = (int)((start + deal) % count), best = arcs[dealt];
    if (self->setup.fabric->platform->routing == FC_ROUTING_SPRAY)
        return best;
    fc_ticks soonest = time_to_send(self, best, bytes);
    for (int i = 1; i < count; i++) {
        int arc = arcs[dealt + i < count ? dealt + i : dealt + i - count];
        fc_ticks time = time_to_send(self, arc, bytes);
        best = time < soonest ? arc : best;
        soonest = MIN(time, soonest);
    }
    return best;
}

static void count_bytes(GHashTable *arc_bytes, int arc, double bytes)
{
    double *sum = g_hash_table_lookup(arc_bytes, GINT_TO_POINTER(arc));
    if (!sum)
        g_hash_table_insert(arc_bytes, GINT_TO_POINTER(arc), sum = g_new0(double, 1));
    *sum += bytes;
}

int fc_spray_next_link(fc_packets *self, fc_chunk *chunk, int at)
{
    const fc_fabric *fabric = self->setup.fabric;
    int goal = goal_of(self, chunk->flow), count = 0;
    if (at == goal)
        return chunk->flow->links[1];
    if (self->detours && chunk->hop == 1)
        choose_detour(self, chunk, at, goal);
    const int *arcs = NULL;
    if (chunk->detour_end && (at < chunk->detour || at >= chunk->detour_end))
        arcs = fc_router_next_arcs(fabric->router, at, chunk->detour, &count);
    if (count == 0) { /* it has reached its detour, or faults have cut that off */
        chunk->detour_end = 0;
        arcs = fc_router_next_arcs(fabric->router, at, goal, &count);
    }
    int arc = choose_arc(self, at, arcs, count, chunk->bytes);
    chunk->delay_s += fabric->arcs[arc].delay_s + fabric->platform->link->hop_latency_s;
    if (chunk->flow->arc_bytes)
        count_bytes(chunk->flow->arc_bytes, arc, chunk->bytes);
    return arc;
}
