/* Acts on the rates that the sharing decides: when flows end, and which of them are bundled. */
#include "sim/network/flow/rates.h"

#include <string.h>

/* Only flows whose bottleneck holds at least CROWD flows are bundled. What an update decides beyond
 * FAIR_WORK shares for each change is wasted work. New bundles are searched for once the waste is
 * `patience` times the cost of a search. The patience doubles with each search that bundles few of
 * its flows. */
enum { CROWD = 8, FAIR_WORK = 4, LEAST_PATIENCE = 4, MOST_PATIENCE = 256 };

void fc_rates_init(fc_rates *self, fc_sharing *sharing, fc_ends *ends, int route_units)
{
    *self = (fc_rates){.sharing = sharing,
                       .ends = ends,
                       .bundles.sharing = sharing,
                       .patience = LEAST_PATIENCE,
                       .outgrown = g_ptr_array_new(),
                       .leaving = g_ptr_array_new(),
                       .joining = g_ptr_array_new(),
                       .parting = g_ptr_array_new(),
                       .route_units = route_units};
}

void fc_rates_clear(fc_rates *self)
{
    fc_bundles_clear(&self->bundles);
    g_ptr_array_unref(self->outgrown);
    g_ptr_array_unref(self->leaving);
    g_ptr_array_unref(self->joining);
    g_ptr_array_unref(self->parting);
}

/* The member that ends first, or NULL. Frees the former members that come before it. */
static fc_progress *first_member(fc_rates *self, fc_bundle *bundle)
{
    while (bundle->members.count) {
        fc_progress *first = bundle->members.entries[0].item;
        if (first->kind != FC_FORMER_MEMBER)
            return first;
        fc_ends_free_flow(self->ends, fc_heap_pop(&bundle->members).item);
    }
    return NULL;
}

void fc_rates_schedule(fc_rates *self, fc_bundle *bundle, fc_ticks now)
{
    if (first_member(self, bundle)) {
        fc_ticks end = fc_bundle_first_end(bundle);
        fc_ends_set(self->ends, &bundle->progress, MAX(end, now));
    } else {
        fc_ends_abandon(self->ends, &bundle->progress);
        fc_bundles_drop(&self->bundles, bundle);
    }
}

fc_progress *fc_rates_take_ended(fc_rates *self, fc_bundle *bundle, fc_ticks now)
{
    bool ended = first_member(self, bundle) && fc_bundle_first_end(bundle) <= now;
    return ended ? fc_heap_pop(&bundle->members).item : NULL;
}

static void must_leave(void *rates, fc_share *reservation)
{
    fc_rates *self = rates;
    fc_progress *member = fc_share_progress(reservation);
    if (member->kind == FC_MEMBER)
        g_ptr_array_add(self->leaving, member);
    member->kind = FC_LEAVING_MEMBER;
}

/* Starts the rest of a member's bytes as a lone flow, on its whole route. */
static void leave_bundle(fc_rates *self, fc_progress *member, fc_ticks now)
{
    fc_bundle *bundle = member->bundle;
    const fc_share *own = fc_progress_share(member), *common = fc_progress_share(&bundle->progress);
    fc_progress *flow =
        fc_ends_new_flow(self->ends, member->owner, fc_member_bytes_left(member, now),
                         own->crossing_count + common->crossing_count);
    flow->start = member->start;
    flow->was_member = true;
    fc_share *share = fc_progress_share(flow);
    share->limit_Bps = common->limit_Bps;
    share->limited = true;
    memcpy(share->crossings, own->crossings, own->crossing_count * sizeof(fc_crossing));
    memcpy(share->crossings + own->crossing_count, common->crossings,
           common->crossing_count * sizeof(fc_crossing));
    fc_bundles_leave(&self->bundles, member);
    member->kind = FC_FORMER_MEMBER;
    fc_rates_schedule(self, bundle, now);
    if (fc_sharing_add(self->sharing, share))
        fc_ends_take_rate(self->ends, flow, now);
}

/* Returns whether there was a bundle for the flow. If not, it goes on alone. */
static bool try_to_join(fc_rates *self, fc_progress *flow, fc_ticks now)
{
    fc_bundle *bundle = fc_bundles_find(&self->bundles, fc_progress_share(flow));
    if (!bundle) {
        fc_ends_take_rate(self->ends, flow, now);
        return false;
    }
    fc_ends_abandon(self->ends, flow);
    fc_bundles_join(&self->bundles, bundle, flow, now);
    fc_rates_schedule(self, bundle, now);
    return true;
}

/* Lets a flow go on alone, unless it joins subflows of which only some have met a bottleneck. */
static inline void go_on_alone(fc_rates *self, fc_progress *flow, fc_ticks now)
{
    const fc_share *share = fc_progress_share(flow);
    if (flow->subflows && share->bottleneck != FC_NO_BOTTLENECK &&
        share->crossings[fc_bottleneck_index(share)].units < flow->subflows * self->route_units) {
        flow->kind = FC_PARTING_FLOW;
        g_ptr_array_add(self->parting, flow);
    } else {
        fc_ends_take_rate(self->ends, flow, now);
    }
}

/* Acts on a share's new rate, or notes what must be done about it. A flow looks for a bundle when
 * it gets its first rate, and after that only in a search. */
static void review(fc_rates *self, fc_share *share, bool searching, fc_ticks now)
{
    fc_progress *flow = fc_share_progress(share);
    bool held = share->bottleneck != FC_NO_BOTTLENECK;
    if (held)
        fc_sharing_cancel_reservations(self->sharing, share->bottleneck, must_leave, self);
    if (flow->kind == FC_BUNDLE) {
        fc_bundle *bundle = flow->owner;
        fc_bundle_take_rate(bundle, now);
        fc_rates_schedule(self, bundle, now);
        if (share->rate_Bps > bundle->reserved_Bps)
            g_ptr_array_add(self->outgrown, bundle);
    } else if (flow->kind == FC_LONE_FLOW) {
        bool is_new = flow->rate_Bps == 0 && !flow->was_member;
        if (held && (searching || is_new) && !flow->subflows &&
            fc_sharing_held(self->sharing, share->bottleneck) >= CROWD)
            g_ptr_array_add(self->joining, flow);
        else
            go_on_alone(self, flow, now);
    }
}

static void empty(GPtrArray *list)
{
    if (list->len)
        g_ptr_array_set_size(list, 0);
}

/* Does what `review` has noted. Returns how many flows joined a bundle. */
static size_t regroup(fc_rates *self, fc_ticks now)
{
    size_t joined = 0;
    for (guint i = 0; i < self->outgrown->len; i++)
        fc_bundles_reserve_more(&self->bundles, self->outgrown->pdata[i], self->leaving);
    for (guint i = 0; i < self->leaving->len; i++)
        leave_bundle(self, self->leaving->pdata[i], now);
    for (guint i = 0; i < self->joining->len; i++)
        joined += try_to_join(self, self->joining->pdata[i], now);
    empty(self->outgrown);
    empty(self->leaving);
    empty(self->joining);
    return joined;
}

/* Counts the waste of an update that decided `count` shares, and says whether to search them. */
static bool search_is_due(fc_rates *self, size_t count, size_t changes)
{
    size_t work = self->waste + count, fair_work = FAIR_WORK * changes;
    self->waste = work > fair_work ? work - fair_work : 0;
    return count >= CROWD && count > fair_work && self->waste >= self->patience * count;
}

/* Applies an update's rates, and regroups the flows. Returns how many flows the update decided. */
static size_t apply_with_bundles(fc_rates *self, fc_share **decided, size_t count, bool searching,
                                 fc_ticks now)
{
    size_t flows = 0;
    for (size_t i = 0; i < count; i++) {
        flows += decided[i]->weight;
        review(self, decided[i], searching, now);
    }
    if (!searching) {
        regroup(self, now);
        return flows;
    }
    fc_bundles_begin_search(&self->bundles);
    bool found = regroup(self, now) > count / 8;
    fc_bundles_end_search(&self->bundles);
    self->patience = found ? LEAST_PATIENCE : MIN(2 * self->patience, MOST_PATIENCE);
    self->waste = 0;
    return flows;
}

size_t fc_rates_update(fc_rates *self, size_t changes, fc_ticks now)
{
    size_t count = 0;
    fc_share **decided = fc_sharing_update(self->sharing, &count);
    bool searching = search_is_due(self, count, changes);
    self->decided += count;
    if (!searching && self->bundles.count == 0) {
        for (size_t i = 0; i < count; i++)
            go_on_alone(self, fc_share_progress(decided[i]), now);
        return count;
    }
    size_t flows = apply_with_bundles(self, decided, count, searching, now);
    /* Members that left their bundles need rates. This ends, since none of them joins again. */
    while (!fc_sharing_is_fair(self->sharing)) {
        decided = fc_sharing_update(self->sharing, &count);
        apply_with_bundles(self, decided, count, false, now);
    }
    return flows;
}
