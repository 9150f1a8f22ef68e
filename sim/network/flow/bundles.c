/* Which flows can share a bundle, and the bundles' clocks and reservations. */
#include "sim/network/flow/bundles.h"

#include <string.h>

/* A search makes a bundle for the fourth flow of a kind. Fewer would not repay its cost. */
enum { LEAST_SIGHTINGS = 4 };

/* A member reserves this many times its rate, so about half of the flows on its bottleneck can end
 * before it has to reserve again. */
static const double HEADROOM = 2;

static guint hash_share(const void *key)
{
    const fc_share *share = key;
    uint64_t hash;
    memcpy(&hash, &share->limit_Bps, sizeof hash);
    for (int i = 0; i < share->crossing_count; i++)
        hash = (hash ^ hash >> 32 ^ share->crossings[i].link) * UINT64_C(0x9e3779b97f4a7c15);
    return (guint)(hash >> 32);
}

static gboolean same_route_and_limit(const void *first, const void *second)
{
    const fc_share *a = first, *b = second;
    if (a->limit_Bps != b->limit_Bps || a->crossing_count != b->crossing_count)
        return false;
    for (int i = 0; i < a->crossing_count; i++)
        if (a->crossings[i].link != b->crossings[i].link ||
            a->crossings[i].units != b->crossings[i].units)
            return false;
    return true;
}

static void free_bundle_of(void *share)
{
    fc_bundle *bundle = fc_share_progress(share)->owner;
    fc_heap_clear(&bundle->members);
    g_free(bundle);
}

void fc_bundles_clear(fc_bundles *self)
{
    g_clear_pointer(&self->shares, g_hash_table_unref);
    g_clear_pointer(&self->one_link, g_free);
}

void fc_bundles_begin_search(fc_bundles *self)
{
    if (!self->shares) {
        self->shares =
            g_hash_table_new_full(hash_share, same_route_and_limit, free_bundle_of, NULL);
        self->one_link = g_malloc0(sizeof(fc_share) + sizeof(fc_crossing));
    }
    self->sightings = g_hash_table_new(NULL, NULL);
}

void fc_bundles_end_search(fc_bundles *self)
{
    g_clear_pointer(&self->sightings, g_hash_table_unref);
}

/* A bundle without members, with the route, limit, rate and bottleneck of `model`. */
static fc_bundle *new_bundle(fc_bundles *self, const fc_share *model)
{
    enum { FIRST_ROOM = 2 * LEAST_SIGHTINGS };
    size_t share_bytes = sizeof(fc_share) + model->crossing_count * sizeof(fc_crossing);
    fc_bundle *bundle = g_malloc(sizeof(fc_bundle) + share_bytes);
    *bundle = (fc_bundle){
        .members = {.entries = g_new(fc_heap_entry, FIRST_ROOM), .capacity = FIRST_ROOM},
        .reserved_Bps = INFINITY,
        .progress = {.owner = bundle, .kind = FC_BUNDLE}};
    fc_share *share = memcpy(fc_progress_share(&bundle->progress), model, share_bytes);
    share->weight = 0;
    share->limited = true; /* the link that sets its limit may be one that it does not cross */
    g_hash_table_add(self->shares, share);
    self->count++;
    return bundle;
}

static fc_bundle *bundle_like(fc_bundles *self, const fc_share *model)
{
    fc_share *share = g_hash_table_lookup(self->shares, model);
    if (share)
        return fc_same_rate(share->rate_Bps, model->rate_Bps) ? fc_share_progress(share)->owner
                                                              : NULL;
    if (!self->sightings)
        return NULL;
    void *hash = GUINT_TO_POINTER(hash_share(model));
    guint sightings = GPOINTER_TO_UINT(g_hash_table_lookup(self->sightings, hash)) + 1;
    g_hash_table_insert(self->sightings, hash, GUINT_TO_POINTER(sightings));
    return sightings >= LEAST_SIGHTINGS ? new_bundle(self, model) : NULL;
}

static double reservation_Bps(const fc_share *share)
{
    return MIN(share->limit_Bps, HEADROOM * share->rate_Bps);
}

fc_bundle *fc_bundles_find(fc_bundles *self, const fc_share *flow)
{
    g_assert(flow->bottleneck != FC_NO_BOTTLENECK);
    int bottleneck = fc_bottleneck_index(flow);
    if (fc_sharing_can_reserve(self->sharing, flow, bottleneck, reservation_Bps(flow))) {
        *self->one_link = *flow;
        self->one_link->crossing_count = 1;
        self->one_link->crossings[0] = flow->crossings[bottleneck];
        fc_bundle *bundle = bundle_like(self, self->one_link);
        if (bundle)
            return bundle;
    }
    return bundle_like(self, flow);
}

static double served_bytes(const fc_bundle *bundle, fc_ticks now)
{
    return bundle->served_bytes + fc_to_seconds(now - bundle->since) * bundle->progress.rate_Bps;
}

void fc_bundle_take_rate(fc_bundle *bundle, fc_ticks now)
{
    bundle->served_bytes = served_bytes(bundle, now);
    bundle->since = now;
    bundle->progress.rate_Bps = fc_progress_share(&bundle->progress)->rate_Bps;
}

fc_ticks fc_bundle_first_end(const fc_bundle *bundle)
{
    double bytes = MAX(bundle->members.entries[0].key - bundle->served_bytes, 0);
    return bundle->since + fc_flow_duration(bytes, bundle->progress.rate_Bps);
}

double fc_member_bytes_left(const fc_progress *member, fc_ticks now)
{
    return MAX(member->last_byte - served_bytes(member->bundle, now), 0);
}

static void reserve(fc_bundles *self, fc_bundle *bundle, fc_share *member)
{
    double rate_Bps = reservation_Bps(fc_progress_share(&bundle->progress));
    bundle->reserved_Bps = MIN(bundle->reserved_Bps, rate_Bps);
    fc_sharing_reserve(self->sharing, member, rate_Bps);
}

/* A member's share keeps only the links that its bundle does not cross, and is its reservation. */
void fc_bundles_join(fc_bundles *self, fc_bundle *bundle, fc_progress *flow, fc_ticks now)
{
    g_assert(flow->kind == FC_LONE_FLOW && !flow->ticket);
    fc_share *own = fc_progress_share(flow), *common = fc_progress_share(&bundle->progress);
    if (common->weight == 0)
        fc_bundle_take_rate(bundle, now);
    fc_sharing_merge(self->sharing, own, common);
    flow->last_byte = served_bytes(bundle, now) + fc_progress_bytes_left(flow, now);
    flow->kind = FC_MEMBER;
    flow->bundle = bundle;
    fc_heap_push(&bundle->members, flow->last_byte, flow);
    if (own->crossing_count == common->crossing_count) {
        own->crossing_count = 0;
        return;
    }
    int bottleneck = fc_bottleneck_index(own);
    own->crossings[bottleneck] = own->crossings[--own->crossing_count];
    reserve(self, bundle, own);
}

bool fc_bundles_leave(fc_bundles *self, fc_progress *member)
{
    fc_share *own = fc_progress_share(member);
    bool frees = own->crossing_count && fc_sharing_remove(self->sharing, own);
    return fc_sharing_remove(self->sharing, fc_progress_share(&member->bundle->progress)) || frees;
}

void fc_bundles_reserve_more(fc_bundles *self, fc_bundle *bundle, GPtrArray *leaving)
{
    double rate_Bps = reservation_Bps(fc_progress_share(&bundle->progress));
    bundle->reserved_Bps = rate_Bps;
    for (size_t i = 0; i < bundle->members.count; i++) {
        fc_progress *member = bundle->members.entries[i].item;
        fc_share *own = fc_progress_share(member);
        if (member->kind != FC_MEMBER || own->crossing_count == 0 || own->limit_Bps >= rate_Bps)
            continue;
        if (fc_sharing_can_reserve(self->sharing, own, -1, rate_Bps)) {
            fc_sharing_remove(self->sharing, own);
            reserve(self, bundle, own);
        } else {
            member->kind = FC_LEAVING_MEMBER;
            g_ptr_array_add(leaving, member);
        }
    }
}

void fc_bundles_drop(fc_bundles *self, fc_bundle *bundle)
{
    fc_share *share = fc_progress_share(&bundle->progress);
    g_assert(share->weight == 0 && bundle->members.count == 0);
    g_hash_table_remove(self->shares, share);
    self->count--;
}
