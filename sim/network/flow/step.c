/* Progressive filling over the bytes of one step. A link's level is what a flow that has not waited
 * would get if the link were shared out now. */
#include "sim/network/flow/step.h"

/* Links whose levels are this close may be shared out in either order. */
static const double SAME_LEVEL = 1.0002;

typedef struct fc_link_plan {
    double budget;   /* its `spare` when the planning began */
    fc_ticks waited; /* the longest that one of its flows has */
    /* Of the flows that end in the step or have this link as their bottleneck. They share it
     * equally from moment to moment, while the others go at steady rates. */
    double shared_bytes, shared_weight;
    double ended_bytes; /* of those whose ends have been timed; they leave `shared_weight` */
} link_plan;

typedef struct {
    float level; /* its bytes over its weight */
    uint32_t cell;
} ending_flow;

void fc_solver_step_init(fc_solver_step *self, fc_crowd *crowd)
{
    *self = (fc_solver_step){.crowd = crowd,
                             .ending = g_array_new(FALSE, FALSE, sizeof(ending_flow)),
                             .rooms = g_new0(fc_link_room, crowd->setup.link_count),
                             .plans = g_new0(link_plan, crowd->setup.link_count)};
    for (int i = 0; i < FC_STEP_MOMENTS; i++)
        self->ends[i] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
}

void fc_solver_step_clear(fc_solver_step *self)
{
    for (int i = 0; i < FC_STEP_MOMENTS; i++)
        g_array_unref(self->ends[i]);
    fc_heap_clear(&self->levels);
    g_array_unref(self->ending);
    g_free(self->rooms);
    g_free(self->plans);
}

/* No flow weighs less than 1, so the rest is rounding. */
static inline bool is_shared_out(const fc_link_room *room)
{
    return room->weight < 0.5;
}

static inline double level_of(const fc_link_room *room)
{
    return MAX(room->spare, 0) / room->weight;
}

static inline double weight_of(const fc_solver_step *self, const fc_crowd_flow *flow)
{
    return flow->waited > 0 ? 1 + flow->waited / self->length : 1;
}

static inline double bytes_left(const fc_solver_step *self, const fc_crowd_flow *flow)
{
    return flow->left - flow->rate * self->elapsed;
}

/* A flow that ends keeps its `waited` until its end is timed. */
static void note_ending(fc_solver_step *self, uint32_t cell, double left)
{
    fc_crowd_flow *flow = &self->crowd->cells[cell];
    double weight = weight_of(self, flow);
    flow->left = (float)left;
    g_array_append_vals(self->ending, &(ending_flow){(float)(left / weight), cell}, 1);
    for (const fc_crowd_hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++) {
        self->plans[hop->link].shared_bytes += left * hop->units;
        self->plans[hop->link].shared_weight += weight * hop->units;
    }
}

/* Gives a flow the rate, or as much of it as it can use. */
__attribute__((always_inline)) static inline void give_share(fc_solver_step *self, uint32_t cell,
                                                             double rate)
{
    fc_crowd_flow *flow = &self->crowd->cells[cell];
    if (fc_bit(self->has_share, cell)) /* its route crosses the link twice */
        return;
    fc_set_bit(self->has_share, cell);
    rate = MIN(rate, flow->limit);
    double weight = weight_of(self, flow), left = bytes_left(self, flow),
           bytes = rate * self->length * weight;
    if (G_UNLIKELY(left <= bytes)) {
        bytes = MAX(left, 0);
        note_ending(self, cell, bytes);
    } else {
        flow->rate = (float)rate;
        flow->left = (float)(left - rate * flow->waited);
        flow->waited = 0;
    }
    self->turnover += rate * flow->byte_share;
    fc_link_room *restrict rooms = self->rooms;
    for (const fc_crowd_hop *hop = flow->hops, *end = hop + flow->hop_count; hop < end; hop++) {
        double units = (int)hop->units;
        fc_link_room *room = &rooms[hop->link];
        *room = (fc_link_room){room->spare - bytes * units, room->weight - weight * units};
    }
}

static uint32_t list_unshared(const fc_solver_step *self, const fc_crowd_link *link)
{
    uint32_t count = 0, *restrict unshared = self->unshared;
    for (const uint32_t *cell = link->flows, *end = cell + link->length; cell < end; cell++) {
        unshared[count] = *cell;
        count += !fc_bit(self->has_share, *cell);
    }
    return count;
}

/* Serves the listed flows that want less than `rate`, and returns how many others there are. */
static uint32_t serve_modest(fc_solver_step *self, uint32_t count, double rate)
{
    enum { PREFETCHED = 24 };
    const fc_crowd_flow *cells = self->crowd->cells;
    uint32_t others = 0;
    for (uint32_t i = 0; i < MIN(count, PREFETCHED); i++)
        __builtin_prefetch(&cells[self->unshared[i]]);
    for (uint32_t i = 0; i < count; i++) {
        __builtin_prefetch(&cells[self->unshared[MIN(i + PREFETCHED, count - 1)]]);
        uint32_t cell = self->unshared[i];
        const fc_crowd_flow *flow = &cells[cell];
        if (G_LIKELY(flow->limit >= rate &&
                     bytes_left(self, flow) >= rate * (self->length + flow->waited)))
            self->unshared[others++] = cell;
        else
            give_share(self, cell, rate);
    }
    return others;
}

static bool is_lowest(const fc_solver_step *self, const fc_link_room *room)
{
    return !is_shared_out(room) &&
           (self->levels.count == 0 || level_of(room) <= self->levels.entries[0].key * SAME_LEVEL);
}

/* Flows that want less than their share raise the level for the others, and then another link may
 * come first. */
static void share_out(fc_solver_step *self, fc_link_room *room)
{
    uint32_t count =
        is_lowest(self, room) ? list_unshared(self, &self->crowd->links[room - self->rooms]) : 0;
    while (count && is_lowest(self, room)) {
        double rate = level_of(room) / self->length;
        uint32_t others = serve_modest(self, count, rate);
        if (others == count) {
            link_plan *plan = &self->plans[room - self->rooms];
            plan->shared_bytes += room->spare;
            plan->shared_weight += room->weight;
            for (uint32_t i = 0; i < count; i++)
                give_share(self, self->unshared[i], rate);
        }
        count = others;
    }
    if (!is_shared_out(room))
        fc_heap_push(&self->levels, level_of(room), room);
}

static void weigh_flows(const fc_solver_step *self, uint32_t first_new)
{
    const fc_crowd *crowd = self->crowd;
    for (guint i = 0; i < crowd->used->len; i++) {
        int link = fc_crowd_used_link(crowd, i);
        self->rooms[link].weight = crowd->links[link].units;
        self->plans[link] = (link_plan){.budget = self->plans[link].budget};
    }
    for (uint32_t cell = first_new; cell < crowd->cell_count;
         cell += fc_crowd_cells_of(&crowd->cells[cell])) {
        const fc_crowd_flow *flow = &crowd->cells[cell];
        double more = weight_of(self, flow) - 1;
        for (const fc_crowd_hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++) {
            self->rooms[hop->link].weight += more * hop->units;
            self->plans[hop->link].waited = MAX(self->plans[hop->link].waited, flow->waited);
        }
    }
}

/* Returns the length of the longest list of flows. */
static uint32_t open_links(fc_solver_step *self, fc_ticks previous_length)
{
    const fc_crowd *crowd = self->crowd;
    uint32_t longest = 0;
    for (guint i = 0; i < crowd->used->len; i++) {
        int link = fc_crowd_used_link(crowd, i);
        fc_link_room *room = &self->rooms[link];
        link_plan *plan = &self->plans[link];
        double used_share = plan->budget > 0 ? 1 - room->spare / plan->budget : 0;
        fc_ticks idle = self->elapsed - used_share * MIN(self->elapsed, previous_length);
        room->spare = plan->budget =
            crowd->links[link].capacity * (self->length + CLAMP(idle, 0, plan->waited));
        if (!is_shared_out(room))
            fc_heap_push(&self->levels, level_of(room), room);
        longest = MAX(longest, crowd->links[link].length);
    }
    return longest;
}

static int compare_levels(const void *left, const void *right)
{
    float a = ((const ending_flow *)left)->level, b = ((const ending_flow *)right)->level;
    return (a > b) - (a < b);
}

/* By when a flow ends, each of its links has served the flows that end sooner, and as much of every
 * other as of this one. So the ends are timed in the order of their levels. */
static void time_end(fc_solver_step *self, ending_flow own)
{
    fc_crowd_flow *flow = &self->crowd->cells[own.cell];
    double weight = weight_of(self, flow), share = own.level / (flow->limit * self->length);
    for (const fc_crowd_hop *hop = flow->hops; hop < flow->hops + flow->hop_count; hop++) {
        link_plan *plan = &self->plans[hop->link];
        double needed = plan->ended_bytes + own.level * plan->shared_weight,
               room = plan->shared_bytes + self->rooms[hop->link].spare;
        share = needed >= room ? 1 : MAX(share, needed / room);
        plan->ended_bytes += flow->left * hop->units;
        plan->shared_weight -= weight * hop->units;
    }
    double from_now = CLAMP(1 - (1 - share) * weight, 1.0 / FC_STEP_MOMENTS, 1);
    g_array_append_val(self->ends[(int)(from_now * FC_STEP_MOMENTS - 0.5)], own.cell);
    flow->rate = (float)(flow->left / (from_now * self->length + flow->waited));
    flow->left -= flow->rate * flow->waited;
    flow->waited = 0;
}

static void time_ends(fc_solver_step *self)
{
    enum { PREFETCHED = 8 };
    g_array_sort(self->ending, compare_levels);
    const ending_flow *ending = (const void *)self->ending->data;
    for (guint i = 0, count = self->ending->len; i < count; i++) {
        __builtin_prefetch(&self->crowd->cells[ending[MIN(i + PREFETCHED, count - 1)].cell]);
        time_end(self, ending[i]);
    }
    g_array_set_size(self->ending, 0);
}

void fc_solver_step_plan(fc_solver_step *self, uint32_t first_new, fc_ticks now, fc_ticks length)
{
    fc_crowd *crowd = self->crowd;
    fc_ticks previous_length = self->length;
    self->elapsed = now - self->start;
    self->start = now;
    self->length = length;
    self->turnover = 0;
    for (int i = 0; i < FC_STEP_MOMENTS; i++)
        g_array_set_size(self->ends[i], 0);
    weigh_flows(self, first_new);
    fc_crowd_compact(crowd);
    self->unshared = g_new(uint32_t, open_links(self, previous_length) + 1);
    self->has_share =
        g_memdup2(crowd->has_ended, fc_bit_words(crowd->cell_count) * sizeof(uint64_t));
    while (self->levels.count)
        share_out(self, fc_heap_pop(&self->levels).item);
    time_ends(self);
    g_clear_pointer(&self->unshared, g_free);
    g_clear_pointer(&self->has_share, g_free);
}
