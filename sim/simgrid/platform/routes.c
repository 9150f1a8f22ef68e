/* Joins the subflows of a message into one weighted route. */
#include "sim/simgrid/platform/routes.h"

/* A CPU copies at another rate in each size range, so it is a link for each range of the network's
 * link, and then for each of the link inside a node. */
static int links_per_cpu(const fc_fabric *fabric)
{
    const fc_connection_profiles *both = &fabric->mpi_profiles;
    return both->network.link->range_count + both->internal.link->range_count;
}

void fc_routes_init(fc_routes *self, const fc_allocation *allocation)
{
    fc_fabric *fabric =
        fc_fabric_new(allocation->platform, allocation->placement, allocation->seed);
    *self = (fc_routes){.program = {.ranks = fabric->ranks, .nics = 1},
                        .fabric = fabric,
                        .link_count = fabric->link_count + fabric->ranks * links_per_cpu(fabric)};
}

void fc_routes_clear(fc_routes *self)
{
    fc_fabric_free(self->fabric);
    fc_route_clear(&self->route);
    fc_route_clear(&self->part);
}

double fc_routes_capacity_Bps(const fc_routes *self, int link)
{
    const fc_fabric *fabric = self->fabric;
    if (link < fabric->link_count)
        return fc_fabric_capacity(fabric, link);
    const fc_link *kind = fabric->mpi_profiles.network.link;
    int range = (link - fabric->link_count) % links_per_cpu(fabric);
    if (range >= kind->range_count) {
        range -= kind->range_count;
        kind = fabric->mpi_profiles.internal.link;
    }
    double with_headers = fc_link_wire_bytes(kind, FC_MAX_MESSAGE_BYTES) / FC_MAX_MESSAGE_BYTES;
    return with_headers / kind->ranges[range].overhead_s_per_byte;
}

/* The sender copies too, unless the receiver's NIC reads the message. */
static void add_cpus(fc_routes *self, const fc_op *send, const fc_connection_profile *profile)
{
    const fc_fabric *fabric = self->fabric;
    const fc_link_range *range = fc_link_range_of(profile->link, send->bytes);
    if (range->overhead_s_per_byte == 0 || send->rank == send->peer)
        return;
    int first = fabric->link_count + (int)(range - profile->link->ranges);
    if (profile != &fabric->mpi_profiles.network)
        first += fabric->mpi_profiles.network.link->range_count;
    if (profile->protocol != FC_PROTOCOL_READ || fc_op_is_eager(send, profile))
        fc_route_add(&self->route, first + send->rank * links_per_cpu(fabric), self->units);
    fc_route_add(&self->route, first + send->peer * links_per_cpu(fabric), self->units);
}

static int compare_links(const void *left, const void *right)
{
    return ((const fc_hop *)left)->link - ((const fc_hop *)right)->link;
}

static void join_equal_links(fc_route *route)
{
    qsort(route->hops, route->count, sizeof *route->hops, compare_links);
    int count = 0;
    for (int i = 0; i < route->count; i++)
        if (count > 0 && route->hops[count - 1].link == route->hops[i].link)
            route->hops[count - 1].units += route->hops[i].units;
        else
            route->hops[count++] = route->hops[i];
    route->count = count;
}

/* The fewer the units, the shorter SimGrid's list. */
static void reduce_units(fc_routes *self)
{
    int divisor = self->units;
    for (int i = 0; i < self->route.count; i++)
        for (int rest = self->route.hops[i].units; rest > 0;) {
            int next = divisor % rest;
            divisor = rest;
            rest = next;
        }
    self->units /= divisor;
    for (int i = 0; i < self->route.count; i++)
        self->route.hops[i].units /= divisor;
}

bool fc_routes_find(fc_routes *self, const fc_op *send, bool with_cpus, GError **error)
{
    const fc_connection_profile *profile = fc_send_profile(&self->program, self->fabric, send);
    fc_subflow subflow = fc_send_subflow(&self->program, self->fabric, send, profile);
    int connections = fc_send_connections(&self->program, self->fabric, send, profile);
    self->units = self->fabric->units * subflow.stripes * connections;
    self->route.count = 0;
    self->route.delay_s = 0;
    for (; subflow.stripe < subflow.stripes; subflow.stripe++)
        for (subflow.connection = 0; subflow.connection < connections; subflow.connection++) {
            if (!fc_fabric_route(self->fabric, &subflow, send->bytes, &self->part, error))
                return false;
            for (int i = 0; i < self->part.count; i++)
                fc_route_add(&self->route, self->part.hops[i].link, self->part.hops[i].units);
            self->route.delay_s = MAX(self->route.delay_s, self->part.delay_s);
        }
    if (subflow.stripes * connections > 1 && self->route.count > 0)
        join_equal_links(&self->route);
    if (with_cpus)
        add_cpus(self, send, profile);
    reduce_units(self);
    return true;
}

double fc_routes_bottleneck_Bps(const fc_routes *self)
{
    double least_Bps = INFINITY;
    for (int i = 0; i < self->route.count; i++) {
        fc_hop hop = self->route.hops[i];
        least_Bps =
            fmin(least_Bps, fc_routes_capacity_Bps(self, hop.link) * self->units / hop.units);
    }
    return least_Bps;
}
