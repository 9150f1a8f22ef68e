/* Turns routes into steps from lane to lane. */
#include "sim/network/lossless/traffic.h"

#include "models/platform/routing/lanes.h"

void fc_traffic_init(fc_traffic *self, const fc_fabric *fabric)
{
    const fc_platform *platform = fabric->platform;
    *self = (fc_traffic){
        .fabric = fabric,
        .wires = g_new0(fc_wire *, fabric->link_count),
        .levels = platform->has_virtual_lanes ? fc_topology_levels(platform->topology) : NULL,
        .wire_pool.record_bytes = sizeof(fc_wire),
        .lane_pool.record_bytes = sizeof(fc_wire_lane),
        .steps = g_array_new(FALSE, FALSE, sizeof(fc_lane_use))};
    for (size_t i = 0; i <= FC_POOLED_STEPS; i++)
        self->flow_pools[i].record_bytes = sizeof(fc_lossless_flow) + i * sizeof(fc_lane_use);
}

void fc_traffic_clear(fc_traffic *self)
{
    g_free(self->wires);
    g_free(self->levels);
    fc_pool_clear(&self->wire_pool);
    fc_pool_clear(&self->lane_pool);
    for (size_t i = 0; i <= FC_POOLED_STEPS; i++)
        fc_pool_clear(&self->flow_pools[i]);
    g_array_unref(self->steps);
}

/* Pooled cables each have a buffer. A NIC takes whatever reaches it. */
static fc_wire *new_wire(fc_traffic *self, int link)
{
    const fc_fabric *fabric = self->fabric;
    bool from_nic = fc_fabric_leaves_nic(fabric, link),
         to_switch = from_nic || fc_fabric_is_arc(fabric, link);
    double buffer_bytes = (double)fabric->platform->buffer_bytes * fc_fabric_cables(fabric, link);
    fc_wire *wire = self->wires[link] = fc_pool_take(&self->wire_pool);
    *wire = (fc_wire){.link = link,
                      .is_output = fc_fabric_is_cable(fabric, link) && !from_nic,
                      .capacity_Bps = fc_fabric_capacity(fabric, link),
                      .buffer_bytes = to_switch ? buffer_bytes : INFINITY,
                      .first_lane = {.wire = wire, .level_Bps = INFINITY}};
    return wire;
}

static fc_wire_lane *lane_of(fc_traffic *self, int link, int number)
{
    fc_wire_lane *lane =
        &(self->wires[link] ? self->wires[link] : new_wire(self, link))->first_lane;
    for (; lane->number < number; lane = lane->next)
        if (!lane->next) {
            lane->next = fc_pool_take(&self->lane_pool);
            *lane->next = (fc_wire_lane){
                .wire = lane->wire, .number = lane->number + 1, .level_Bps = INFINITY};
        }
    return lane;
}

/* The lane of the output `link` for packets that came by `from`. */
static fc_wire_lane *lane_after(fc_traffic *self, const fc_wire_lane *from, int link)
{
    const fc_fabric *fabric = self->fabric;
    int in = from->wire->link;
    bool is_between_arcs =
        self->levels && fc_fabric_is_arc(fabric, in) && fc_fabric_is_arc(fabric, link);
    return lane_of(self, link,
                   is_between_arcs ? fc_next_lane(self->levels, &fabric->arcs[in],
                                                  &fabric->arcs[link], from->number)
                                   : 0);
}

static fc_lane_use *step_at(const fc_traffic *self, guint index)
{
    return &g_array_index(self->steps, fc_lane_use, index);
}

static fc_wire_lane *add_step(fc_traffic *self, fc_wire_lane *from, fc_wire_lane *lane,
                              double share)
{
    g_array_append_vals(self->steps, &(fc_lane_use){.lane = lane, .from = from, .share = share}, 1);
    return lane;
}

/* So much of a flow has reached a switch by a lane. */
typedef struct {
    fc_wire_lane *lane;
    double share;
} arrival;

static void arrive(GArray *arrivals, fc_wire_lane *lane, double share)
{
    for (guint i = arrivals->len; i-- > 0;)
        if (g_array_index(arrivals, arrival, i).lane == lane) {
            g_array_index(arrivals, arrival, i).share += share;
            return;
        }
    g_array_append_vals(arrivals, &(arrival){lane, share}, 1);
}

static int switch_after(const fc_traffic *self, const fc_wire_lane *lane)
{
    int link = lane->wire->link;
    return fc_fabric_is_arc(self->fabric, link) ? self->fabric->arcs[link].to
                                                : fc_fabric_switch_of_port_link(self->fabric, link);
}

/* A leg takes its units from all the arrivals at its switch, in proportion. */
static void add_leg(fc_traffic *self, fc_leg leg, const GArray *before, GArray *after)
{
    int at = self->fabric->arcs[leg.arc].from;
    double present = 0;
    for (guint i = 0; i < before->len; i++) {
        arrival came = g_array_index(before, arrival, i);
        present += switch_after(self, came.lane) == at ? came.share : 0;
    }
    for (guint i = 0; i < before->len; i++) {
        arrival came = g_array_index(before, arrival, i);
        double share = came.share / present * leg.units / self->fabric->units;
        if (switch_after(self, came.lane) == at)
            arrive(after, add_step(self, came.lane, lane_after(self, came.lane, leg.arc), share),
                   share);
    }
}

/* The steps of a divided route, from the NIC's lane up to and including the last link. */
static void add_legs(fc_traffic *self, const GArray *legs, fc_wire_lane *nic, fc_wire_lane *last)
{
    g_autoptr(GArray) before = g_array_new(FALSE, FALSE, sizeof(arrival));
    g_autoptr(GArray) after = g_array_new(FALSE, FALSE, sizeof(arrival));
    g_autoptr(GArray) at_goal = g_array_new(FALSE, FALSE, sizeof(arrival));
    int goal = switch_after(self, last);
    for (guint i = 0, crossed = G_MAXUINT; i < legs->len; i++) {
        fc_leg leg = g_array_index(legs, fc_leg, i);
        if ((guint)leg.crossed != crossed) {
            crossed = leg.crossed;
            g_array_set_size(before, 0);
            if (crossed == 0)
                arrive(before, nic, 1);
            else
                g_array_append_vals(before, after->data, after->len);
            g_array_set_size(after, 0);
        }
        add_leg(self, leg, before, self->fabric->arcs[leg.arc].to == goal ? at_goal : after);
    }
    for (guint i = 0; i < at_goal->len; i++)
        add_step(self, g_array_index(at_goal, arrival, i).lane, last,
                 g_array_index(at_goal, arrival, i).share);
}

static void find_steps(fc_traffic *self, const fc_route *route)
{
    const fc_fabric *fabric = self->fabric;
    fc_wire_lane *latest = NULL;
    bool is_divided = false;
    self->steps->len = 0;
    for (const fc_hop *hop = route->hops; hop < route->hops + route->count; hop++) {
        double share = (double)hop->units / fabric->units;
        if (!fc_fabric_is_cable(fabric, hop->link))
            add_step(self, NULL, lane_of(self, hop->link, 0), share);
        else if (!latest)
            latest = add_step(self, NULL, lane_of(self, hop->link, 0), share);
        else if (route->legs && fc_fabric_is_arc(fabric, hop->link))
            is_divided = true;
        else if (is_divided)
            add_legs(self, route->legs, latest, lane_of(self, hop->link, 0));
        else
            latest = add_step(self, latest, lane_after(self, latest, hop->link), share);
    }
}

/* A NIC knows nothing of a slower link further on, so a flow can fill that one's queue by itself.
 */
static double offered_Bps(const fc_traffic *self, const fc_flow *flow)
{
    double rate_Bps = flow->limited ? flow->limit_Bps : INFINITY;
    for (guint i = 0; i < self->steps->len; i++) {
        const fc_lane_use *step = step_at(self, i);
        if (!step->from)
            rate_Bps = MIN(rate_Bps, step->lane->wire->capacity_Bps / step->share);
    }
    return rate_Bps;
}

fc_lossless_flow *fc_traffic_add(fc_traffic *self, const fc_flow *flow)
{
    find_steps(self, flow->route);
    guint count = self->steps->len;
    fc_lossless_flow *own = count <= FC_POOLED_STEPS
                                ? fc_pool_take(&self->flow_pools[count])
                                : g_malloc(sizeof(fc_lossless_flow) + count * sizeof(fc_lane_use));
    *own = (fc_lossless_flow){.message = flow->owner,
                              .bytes = flow->bytes,
                              .bytes_left = flow->bytes,
                              .limit_Bps = offered_Bps(self, flow),
                              .new_place = -1,
                              .step_count = (int)count};
    for (guint i = 0; i < count; i++) {
        fc_lane_use *step = &own->steps[i];
        *step = *step_at(self, i);
        step->flow = own;
        step->pointer = &step->lane->wire->steps;
        step->next = *step->pointer;
        if (step->next)
            step->next->pointer = &step->next;
        *step->pointer = step;
    }
    return own;
}

void fc_traffic_remove(fc_traffic *self, fc_lossless_flow *flow)
{
    for (fc_lane_use *step = flow->steps; step < flow->steps + flow->step_count; step++) {
        *step->pointer = step->next;
        if (step->next)
            step->next->pointer = step->pointer;
    }
    if (flow->step_count <= FC_POOLED_STEPS)
        fc_pool_release(&self->flow_pools[flow->step_count], flow);
    else
        g_free(flow);
}
