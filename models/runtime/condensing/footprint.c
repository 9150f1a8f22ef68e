/* Traces the links that one group's call uses. */
#include "models/runtime/condensing/footprint.h"

#include "base/hash.h"

enum { ALL_RANKS = -1 };

/* A claim that is being worked out: what one rank, or all of them together, put on a link.
 * A subflow's entrance is the first link that can hold it back; see entrance_of. */
typedef struct {
    fc_claim claim;
    int rank;
    /* Two bounds on the demand: by where the subflows enter, and by each one's own limit. */
    double from_entrances_Bps, from_limits_Bps;
    int last_entrance;
    /* Of all the ranks: */
    bool is_entrance;
    int number; /* among the links that count for the signature, from 1 */
} draft;

/* One hop of one subflow. */
typedef struct {
    int subflow, link, units;
} passage;

typedef struct {
    fc_fabric *fabric;
    const fc_claims *claims;
    GArray *drafts, *passages;
    GHashTable *places; /* of the drafts by rank and link, from 1 */
    uint64_t signature;
    int subflows;
    bool one_rank_a_node;
    int at_once; /* the most of any connection, in subflows */
    /* Of the present connection: */
    int rank; /* that it counts for */
    double messages, limit_Bps;
} tracing;

static draft *draft_for(tracing *self, int rank, int link)
{
    /* GLib hashes only the low half of a pointer. */
    void *key = GSIZE_TO_POINTER((size_t)rank << 32 | ((guint)link + 40503U * rank));
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(self->places, key));
    if (!place) {
        draft added = {.claim.link = link, .rank = rank, .last_entrance = -1};
        place = g_array_append_val(self->drafts, added)->len;
        g_hash_table_insert(self->places, key, GUINT_TO_POINTER(place));
    }
    return &g_array_index(self->drafts, draft, place - 1);
}

static double demand_Bps(const draft *self)
{
    return MIN(self->from_entrances_Bps, self->from_limits_Bps);
}

/* The NIC by which a route leaves its node or, inside a node, its first link. */
static int entrance_of(const fc_fabric *fabric, const fc_route *route)
{
    for (const fc_hop *hop = route->hops; hop < route->hops + route->count; hop++)
        if (hop->link >= fabric->first_port_link && hop->link < fabric->first_internal_link)
            return hop->link;
    return route->count ? route->hops->link : -1;
}

/* Subflows with the same entrance share it, so together they ask no more of a later link than that
 * entrance can give. */
static void add_demand(const tracing *self, draft *own, int entrance, double share)
{
    double offered_Bps = fc_fabric_capacity(self->fabric, entrance);
    if (entrance != own->last_entrance)
        own->from_entrances_Bps += offered_Bps;
    own->last_entrance = entrance;
    own->from_limits_Bps += MIN(self->limit_Bps, offered_Bps) * share;
}

static void add_subflow(void *context, const fc_route *route, double wire_bytes)
{
    tracing *self = context;
    int entrance = entrance_of(self->fabric, route);
    self->signature = fc_hash_real(self->signature, route->delay_s);
    self->subflows++;
    for (const fc_hop *hop = route->hops; hop < route->hops + route->count; hop++) {
        if (!fc_claims_watch(self->claims, hop->link))
            continue;
        double share = (double)hop->units / self->fabric->units;
        g_array_append_vals(self->passages, &(passage){self->subflows, hop->link, hop->units}, 1);
        draft *whole = draft_for(self, ALL_RANKS, hop->link);
        whole->is_entrance |= hop->link == entrance;
        add_demand(self, whole, entrance, share);

        draft *own = draft_for(self, self->rank, fc_claims_link(self->claims, hop->link));
        add_demand(self, own, entrance, share);
        double capacity_Bps = fc_fabric_capacity(self->fabric, hop->link);
        own->claim.connections += (float)share;
        own->claim.busy += fc_to_ticks(self->messages * wire_bytes * share / capacity_Bps);
        own->claim.peak_Bps = MIN(demand_Bps(own), capacity_Bps);
    }
}

/* Hashes which subflows share which links. A link that the call cannot fill is left out, since it
 * makes no difference. Under adaptive routing the links' own numbers count, so no two groups match.
 */
static uint64_t sign(tracing *self)
{
    uint64_t signature = self->signature;
    int links = 0;
    for (guint i = 0; i < self->passages->len; i++) {
        passage own = g_array_index(self->passages, passage, i);
        draft *link = draft_for(self, ALL_RANKS, own.link);
        double capacity_Bps = fc_fabric_capacity(self->fabric, own.link);
        if (fc_claims_link(self->claims, own.link) != own.link)
            signature = fc_hash(signature, own.link);
        if (!link->is_entrance && demand_Bps(link) <= capacity_Bps)
            continue;
        link->number = link->number ? link->number : ++links;
        signature = fc_hash(fc_hash_real(signature, capacity_Bps), own.subflow);
        signature = fc_hash(signature, (uint64_t)link->number << 32 | own.units);
    }
    return signature;
}

static int compare_ranks(const void *left, const void *right)
{
    return ((const draft *)left)->rank - ((const draft *)right)->rank;
}

/* An algorithm may turn to its peers one after another. A NIC then carries only as many connections
 * at a time as its rank has lanes and peers in a step. */
static float most_at_once(const tracing *self, int link)
{
    const fc_fabric *fabric = self->fabric;
    bool is_of_nic = fc_fabric_is_cable(fabric, link) && !fc_fabric_is_arc(fabric, link);
    return is_of_nic && self->one_rank_a_node ? (float)self->at_once : INFINITY;
}

static fc_footprint finish(tracing *self, int ranks)
{
    uint64_t signature = sign(self);
    g_array_sort(self->drafts, compare_ranks);
    guint first = 0;
    while (first < self->drafts->len && g_array_index(self->drafts, draft, first).rank == ALL_RANKS)
        first++;
    fc_footprint footprint = {g_new(fc_claim, self->drafts->len - first), g_new0(int, ranks + 1),
                              signature};
    for (guint i = first; i < self->drafts->len; i++) {
        const draft *own = &g_array_index(self->drafts, draft, i);
        footprint.claims[i - first] = own->claim;
        footprint.claims[i - first].at_once = most_at_once(self, own->claim.link);
        footprint.first_claim[own->rank + 1]++;
    }
    for (int rank = 0; rank < ranks; rank++)
        footprint.first_claim[rank + 1] += footprint.first_claim[rank];
    return footprint;
}

/* What a switch that reduces sends counts for the rank that receives it. */
bool fc_footprint_trace(fc_footprint *footprint, const fc_program *program, fc_fabric *fabric,
                        const fc_claims *claims, const GArray *connections, const fc_op *sends,
                        const fc_placement *group)
{
    int ranks = group->ranks;
    g_autoptr(GArray) drafts = g_array_new(FALSE, FALSE, sizeof(draft));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) passages = g_array_new(FALSE, FALSE, sizeof(passage));
    g_auto(fc_route) route = {0};
    tracing self = {.fabric = fabric,
                    .claims = claims,
                    .drafts = drafts,
                    .passages = passages,
                    .places = places,
                    .one_rank_a_node = group->nodes == ranks};
    for (guint i = 0; i < connections->len; i++) {
        const fc_connection *own = &g_array_index(connections, fc_connection, i);
        self.rank = group->nodes == 1        ? 0
                    : own->send.rank < ranks ? own->send.rank
                                             : own->send.peer;
        self.messages = own->messages;
        self.limit_Bps =
            sends[i].profile
                ? fc_profile_costs(fc_send_profile(program, fabric, &sends[i]), 0).bandwidth_Bps
                : INFINITY;
        self.signature = fc_hash(self.signature, (uint64_t)own->send.rank << 32 | own->send.peer);
        self.signature = fc_hash_real(fc_hash(self.signature, own->send.bytes), own->messages);
        g_assert(self.rank < ranks);
        int before = self.subflows;
        if (!fc_send_visit_subflows(program, fabric, &sends[i], &route, add_subflow, &self))
            return false;
        self.at_once = MAX(self.at_once, own->at_once * (self.subflows - before));
    }
    *footprint = finish(&self, ranks);
    return true;
}

void fc_footprint_clear(fc_footprint *self)
{
    g_free(self->claims);
    g_free(self->first_claim);
}
