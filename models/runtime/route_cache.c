/* A table of the links of recent connections, in which a new one replaces another. */
#include "models/runtime/route_cache.h"

#include "base/hash.h"

/* A rank has this many places, which its connections take in turn. */
enum { PLACES = 16 };

typedef struct {
    uint64_t key; /* 0 while it is empty */
    fc_message_links found;
} entry;

typedef struct {
    entry *entries; /* NULL until the rank sends */
    int count, next;
} rank_entries;

struct fc_route_cache {
    const fc_program *program;
    fc_fabric *fabric;
    bool routes_change;
    int endpoints;
    rank_entries *ranks;
    entry *filling;
    fc_route route;
};

fc_route_cache *fc_route_cache_new(const fc_program *program, fc_fabric *fabric)
{
    fc_route_cache *self = g_new(fc_route_cache, 1);
    *self = (fc_route_cache){.program = program,
                             .fabric = fabric,
                             .routes_change = fc_router_follows_demand(fabric->router),
                             .endpoints = fc_program_endpoints(program),
                             .ranks = g_new0(rank_entries, fc_program_endpoints(program))};
    return self;
}

void fc_route_cache_free(fc_route_cache *self)
{
    for (int rank = 0; rank < self->endpoints; rank++) {
        for (int i = 0; i < self->ranks[rank].count; i++) {
            fc_route_clear(&self->ranks[rank].entries[i].found.route);
            g_free(self->ranks[rank].entries[i].found.uses);
        }
        g_free(self->ranks[rank].entries);
    }
    g_free(self->ranks);
    fc_route_clear(&self->route);
    g_free(self);
}

/* All that a send's routes depend on, besides its sender. Its size matters only to staging. */
static uint64_t key_of(const fc_route_cache *self, const fc_op *send)
{
    const fc_connection_profile *profile = fc_send_profile(self->program, self->fabric, send);
    fc_subflow first = fc_send_subflow(self->program, self->fabric, send, profile);
    bool is_divided = fc_send_connections(self->program, self->fabric, send, profile) > 1;
    uint64_t key = (uint64_t)first.to << 32 | (uint64_t)first.channel << 24 | first.nic << 16 |
                   first.stripes << 4 | is_divided << 3 | first.relayed << 2 | first.cached << 1;
    return (self->fabric->platform->node.staged ? fc_hash(key, send->bytes) : key) | 1;
}

static int hop_of(fc_message_links *found, int link)
{
    fc_route *route = &found->route;
    for (int i = 0; i < route->count; i++)
        if (route->hops[i].link == link)
            return i;
    if (route->count == route->capacity) {
        route->capacity += route->capacity / 2 + 4;
        route->hops = g_renew(fc_hop, route->hops, route->capacity);
        found->uses = g_renew(fc_link_use, found->uses, route->capacity);
    }
    found->uses[route->count] = (fc_link_use){0};
    fc_route_add(route, link, 0);
    return route->count - 1;
}

static void add_subflow(void *cache, const fc_route *route, double wire_bytes G_GNUC_UNUSED)
{
    const fc_route_cache *self = cache;
    fc_message_links *found = &self->filling->found;
    double bottleneck_Bps = fc_fabric_bottleneck(self->fabric, route);
    found->subflows++;
    found->extremes.delay_s = MAX(found->extremes.delay_s, route->delay_s);
    found->extremes.narrowest_Bps = MIN(found->extremes.narrowest_Bps, bottleneck_Bps);
    for (const fc_hop *hop = route->hops; hop < route->hops + route->count; hop++) {
        int at = hop_of(found, hop->link);
        found->route.hops[at].units += hop->units;
        found->uses[at].subflows++;
        found->uses[at].most_Bps += bottleneck_Bps * hop->units / self->fabric->units;
    }
}

static void find_even_rates(const fc_fabric *fabric, fc_message_links *found)
{
    found->common_Bps = found->own_Bps = INFINITY;
    for (int i = 0; i < found->route.count; i++) {
        fc_hop hop = found->route.hops[i];
        bool is_common = found->uses[i].subflows == found->subflows;
        double *least_Bps = is_common ? &found->common_Bps : &found->own_Bps,
               rate_Bps = fc_fabric_capacity(fabric, hop.link) * fabric->units / hop.units;
        *least_Bps = MIN(*least_Bps, rate_Bps);
        if (hop.units > FC_MOST_UNITS ||
            is_common != (hop.units >= found->subflows * fabric->units))
            found->own_Bps = 0;
    }
}

static entry *make_room(rank_entries *own)
{
    if (own->count == PLACES)
        return &own->entries[own->next++ % PLACES];
    own->entries = g_renew(entry, own->entries, own->count + 1);
    own->entries[own->count] = (entry){0};
    return &own->entries[own->count++];
}

const fc_message_links *fc_route_cache_find(fc_route_cache *self, const fc_op *send)
{
    rank_entries *own = &self->ranks[send->rank];
    uint64_t key = key_of(self, send);
    for (int i = 0; !self->routes_change && i < own->count; i++)
        if (own->entries[i].key == key)
            return &own->entries[i].found;
    entry *added = self->filling = make_room(own);
    added->found = (fc_message_links){added->found.route, added->found.uses,
                                      .extremes.narrowest_Bps = INFINITY};
    added->found.route.count = 0;
    bool is_routed =
        fc_send_visit_subflows(self->program, self->fabric, send, &self->route, add_subflow, self);
    find_even_rates(self->fabric, &added->found);
    added->key = is_routed ? key : 0;
    return is_routed ? &added->found : NULL;
}
