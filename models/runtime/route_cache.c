/* A table of the links of recent connections, in which a new one replaces another. */
#include "models/runtime/route_cache.h"

#include "base/hash.h"

/* A rank has this many places, which its connections take in turn. */
enum { PLACES = 16 };

typedef struct {
    uint64_t key; /* 0 while it is empty */
    fc_message_links found;
    int room;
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
        for (int i = 0; i < self->ranks[rank].count; i++)
            g_free(self->ranks[rank].entries[i].found.links);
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

static fc_link_use *use_of(entry *own, int link)
{
    fc_message_links *found = &own->found;
    for (int i = 0; i < found->link_count; i++)
        if (found->links[i].link == link)
            return &found->links[i];
    if (found->link_count == own->room) {
        own->room += own->room / 2 + 4;
        found->links = g_renew(fc_link_use, found->links, own->room);
    }
    found->links[found->link_count] = (fc_link_use){.link = link};
    return &found->links[found->link_count++];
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
        fc_link_use *use = use_of(self->filling, hop->link);
        use->units += hop->units;
        use->subflows++;
        use->most_Bps += bottleneck_Bps * hop->units / self->fabric->units;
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
    added->found = (fc_message_links){added->found.links, .extremes.narrowest_Bps = INFINITY};
    bool is_routed =
        fc_send_visit_subflows(self->program, self->fabric, send, &self->route, add_subflow, self);
    added->key = is_routed ? key : 0;
    return is_routed ? &added->found : NULL;
}
