/* Finds the links on which the traffic of a program of routines can ever meet.
 *
 * A cable between switches carries no more than the NICs that send over it can give, nor than those
 * that receive over it can take. If it has room for either, it never slows anything. That holds for
 * all the cables of a non-blocking tree under adaptive routing, and for most under static routing.
 */
#include "base/hash.h"
#include "models/runtime/tracks/state.h"

typedef struct {
    const fc_program *program;
    fc_fabric *fabric;
    double (*nics_Bps)[2]; /* for each arc: of its receivers, and of its senders */
    GHashTable *counted;   /* pairs of an arc and a NIC's link */
    bool are_routes_known;
    fc_route route;
} survey;

/* A call's channels get their numbers only when it runs, so ECMP's routes are not known yet. */
static void count_nics(void *context, const fc_route *route, double wire_bytes G_GNUC_UNUSED)
{
    survey *self = context;
    const fc_fabric *fabric = self->fabric;
    int ends[2] = {0};
    for (const fc_hop *hop = route->hops; hop < route->hops + route->count; hop++)
        if (fc_fabric_is_cable(fabric, hop->link) && !fc_fabric_is_arc(fabric, hop->link))
            ends[fc_fabric_leaves_nic(fabric, hop->link)] = hop->link;
    for (const fc_hop *hop = route->hops; hop < route->hops + route->count; hop++)
        for (int i = 0; fc_fabric_is_arc(fabric, hop->link) && i < 2; i++) {
            self->are_routes_known &= fabric->routing != FC_ROUTING_ECMP;
            if (g_hash_table_add(self->counted, GSIZE_TO_POINTER(fc_hash(hop->link, ends[i]))))
                self->nics_Bps[hop->link][i] += fc_fabric_capacity(fabric, ends[i]);
        }
}

static void trace(void *context, const fc_op *send, const fc_call_site *site G_GNUC_UNUSED)
{
    survey *self = context;
    if (self->are_routes_known &&
        !fc_send_visit_subflows(self->program, self->fabric, send, &self->route, count_nics, self))
        self->are_routes_known = false;
}

bool *fc_find_contended_links(const fc_routines *routines, fc_fabric *fabric)
{
    static const double ROUNDING = 1e-9;
    if (fc_router_follows_demand(fabric->router))
        return NULL;
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    survey self = {&routines->program, fabric,
                   g_malloc0_n(fabric->first_port_link, sizeof(double[2])), counted,
                   .are_routes_known = true};
    for (guint i = 0; i < routines->routines->len; i++)
        fc_connections_visit(&routines->jobs[i], trace, &self);
    bool *is_contended = self.are_routes_known ? g_new(bool, fabric->link_count) : NULL;
    for (int link = 0; is_contended && link < fabric->link_count; link++)
        is_contended[link] = !fc_fabric_is_arc(fabric, link) ||
                             MIN(self.nics_Bps[link][0], self.nics_Bps[link][1]) >
                                 fc_fabric_capacity(fabric, link) * (1 + ROUNDING);
    g_free(self.nics_Bps);
    fc_route_clear(&self.route);
    return is_contended;
}
