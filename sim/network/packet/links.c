/* Makes the record of a link, or of one of its lanes, when a chunk first needs it. */
#include "sim/network/packet/state.h"

/* Sums of a buffer's bytes may be off by this much. */
static const double ROUNDING_BYTES = 1e-3;

static fc_packet_lane new_lane(const fc_packets *self, fc_packet_link *link, int number)
{
    double buffer_bytes = (double)self->setup.fabric->platform->buffer_bytes;
    return (fc_packet_lane){.link = link,
                            .number = number,
                            .credit_bytes = link->to < 0 ? INFINITY : buffer_bytes + ROUNDING_BYTES,
                            .paused_since = FC_NEVER};
}

fc_packet_link *fc_packets_new_link(fc_packets *self, int number)
{
    const fc_fabric *fabric = self->setup.fabric;
    bool leaves_nic = fc_fabric_leaves_nic(fabric, number);
    fc_packet_link *link = self->links[number] = fc_pool_take(&self->link_pool);
    *link = (fc_packet_link){.number = number,
                             .to = fc_fabric_is_arc(fabric, number) ? fabric->arcs[number].to
                                   : leaves_nic ? fc_fabric_switch_of_port_link(fabric, number)
                                                : -1,
                             .leaves_nic = leaves_nic,
                             .ticks_per_byte = FC_TICKS_PER_S / fc_fabric_capacity(fabric, number),
                             .turn = &link->first_lane};
    link->first_lane = new_lane(self, link, 0);
    link->first_lane.next = &link->first_lane;
    g_ptr_array_add(self->used_links, link);
    return link;
}

fc_packet_lane *fc_packets_lane(fc_packets *self, fc_packet_link *link, int number)
{
    fc_packet_lane *lane = &link->first_lane;
    for (; lane->number < number; lane = lane->next)
        if (lane->next == &link->first_lane) {
            lane->next = fc_pool_take(&self->lane_pool);
            *lane->next = new_lane(self, link, lane->number + 1);
            lane->next->next = &link->first_lane;
        }
    return lane;
}
