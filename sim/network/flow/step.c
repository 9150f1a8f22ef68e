/* Progressive filling over the bytes of one step. A link's level is what a flow that has not waited
 * would get if the link were shared out now. */
#include "sim/network/flow/step.h"

#include "base/prefetch.h"

/* In the queue of levels, this bit marks the cell of a flow. The other numbers are of links. */
static const uint32_t IS_FLOW = UINT32_C(1) << 31;

/* A flow's share seldom grows by more than this from one step to the next. */
static const double LIKELY_GROWTH = 1.25;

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
                             .modest = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                             .rooms = g_new0(fc_link_room, crowd->setup.link_count),
                             .plans = g_new0(link_plan, crowd->setup.link_count)};
    for (int i = 0; i < FC_STEP_MOMENTS; i++)
        self->ends[i] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
}

void fc_solver_step_clear(fc_solver_step *self)
{
    for (int i = 0; i < FC_STEP_MOMENTS; i++)
        g_array_unref(self->ends[i]);
    g_free(self->levels.entries);
    g_array_unref(self->modest);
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
        if (G_UNLIKELY(flow->left < (1 + LIKELY_GROWTH) * rate * self->length ||
                       flow->limit < LIKELY_GROWTH * rate))
            g_array_append_val(self->modest, cell);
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
    return !is_shared_out(room) && fc_level_is_due(&self->levels, level_of(room));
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
        fc_levels_add(&self->levels, level_of(room), (uint32_t)(room - self->rooms));
}

/* Serves a flow if it wants no more than the present level, or else queues it for the level that it
 * wants. Its links then need not be visited once for it and again for their other flows. */
static void serve_when_due(fc_solver_step *self, uint32_t cell)
{
    static const double ROUNDING = 1 + 1e-9;
    const fc_crowd_flow *flow = &self->crowd->cells[cell];
    if (fc_bit(self->has_share, cell))
        return;
    double level =
        MIN(flow->limit * self->length, MAX(bytes_left(self, flow), 0) / weight_of(self, flow));
    if (fc_level_is_due(&self->levels, level))
        give_share(self, cell, MAX(flow->rate, level * ROUNDING / self->length));
    else
        fc_levels_add(&self->levels, level, cell | IS_FLOW);
}

static void queue_modest(fc_solver_step *self)
{
    enum { PREFETCHED = 12 };
    g_autoptr(GArray) modest = self->modest;
    self->modest = g_array_sized_new(FALSE, FALSE, sizeof(uint32_t), modest->len);
    const uint32_t *cells = (const void *)modest->data;
    for (guint i = 0; i < modest->len; i++) {
        __builtin_prefetch(&self->crowd->cells[cells[MIN(i + PREFETCHED, modest->len - 1)]]);
        serve_when_due(self, cells[i]);
    }
}

static void fill(fc_solver_step *self)
{
    enum { AT_ONCE = 16, PREFETCHED_BYTES = 512 };
    uint32_t due[AT_ONCE];
    for (int count; (count = fc_levels_take(&self->levels, due, AT_ONCE));) {
        for (int i = 0; i < count; i++)
            if (due[i] & IS_FLOW)
                __builtin_prefetch(&self->crowd->cells[due[i] & ~IS_FLOW]);
            else if (is_lowest(self, &self->rooms[due[i]]))
                fc_prefetch_record(
                    self->crowd->links[due[i]].flows,
                    MIN(self->crowd->links[due[i]].length * sizeof(uint32_t), PREFETCHED_BYTES));
        for (int i = 0; i < count; i++)
            if (due[i] & IS_FLOW)
                serve_when_due(self, due[i] & ~IS_FLOW);
            else
                share_out(self, &self->rooms[due[i]]);
    }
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
        longest = MAX(longest, crowd->links[link].length);
    }
    return longest;
}

static void queue_links(fc_solver_step *self)
{
    const fc_crowd *crowd = self->crowd;
    double lowest = INFINITY;
    for (guint i = 0; i < crowd->used->len; i++) {
        const fc_link_room *room = &self->rooms[fc_crowd_used_link(crowd, i)];
        lowest = is_shared_out(room) ? lowest : MIN(lowest, level_of(room));
    }
    fc_levels_begin(&self->levels, lowest);
    for (guint i = 0; i < crowd->used->len; i++) {
        int link = fc_crowd_used_link(crowd, i);
        if (!is_shared_out(&self->rooms[link]))
            fc_levels_add(&self->levels, level_of(&self->rooms[link]), link);
    }
}

static int compare_levels(const void *left, const void *right)
{
    float a = ((const ending_flow *)left)->level, b = ((const ending_flow *)right)->level;
    return (a > b) - (a < b);
}

/* By when a flow ends, each of its links has served the flows that end sooner, and as much of every
 * other as of this one. So the ends are timed in the order of their levels. Returns the moment of
 * the end. */
static uint8_t time_end(fc_solver_step *self, ending_flow own)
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
    flow->rate = (float)(flow->left / (from_now * self->length + flow->waited));
    flow->left -= flow->rate * flow->waited;
    flow->waited = 0;
    return (uint8_t)(from_now * FC_STEP_MOMENTS - 0.5);
}

/* The flows of a moment are listed in the order of their starts, in which they are reported. */
static void time_ends(fc_solver_step *self)
{
    enum { PREFETCHED = 8 };
    g_array_sort(self->ending, compare_levels);
    const ending_flow *ending = (const void *)self->ending->data;
    size_t words = fc_bit_words(self->crowd->cell_count);
    g_autofree uint64_t *ends = g_new0(uint64_t, words);
    g_autofree uint8_t *moments = g_new(uint8_t, self->crowd->cell_count);
    for (guint i = 0, count = self->ending->len; i < count; i++) {
        __builtin_prefetch(&self->crowd->cells[ending[MIN(i + PREFETCHED, count - 1)].cell]);
        moments[ending[i].cell] = time_end(self, ending[i]);
        fc_set_bit(ends, ending[i].cell);
    }
    for (uint32_t word = 0; word < words; word++)
        for (uint64_t rest = ends[word]; rest; rest &= rest - 1) {
            uint32_t cell = 64 * word + __builtin_ctzll(rest);
            g_array_append_val(self->ends[moments[cell]], cell);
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
    if (fc_crowd_compact(crowd))
        g_array_set_size(self->modest, 0);
    self->unshared = g_new(uint32_t, open_links(self, previous_length) + 1);
    self->has_share =
        g_memdup2(crowd->has_ended, fc_bit_words(crowd->cell_count) * sizeof(uint64_t));
    queue_links(self);
    queue_modest(self);
    fill(self);
    time_ends(self);
    g_clear_pointer(&self->unshared, g_free);
    g_clear_pointer(&self->has_share, g_free);
}
