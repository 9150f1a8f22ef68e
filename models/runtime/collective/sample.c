/* Estimates what a call sends from some steps of some of its ranks.
 *
 * The ranks are sampled by role, since a few may do most of the work: the root, the first rank of
 * each node, the other ranks, and the switches. A lane with many steps is sampled too. */
#include "models/runtime/collective/sample.h"

#include "base/hash.h"

enum {
    SAMPLED_RANKS = 32, /* of each role */
    SAMPLED_STEPS = 64, /* of a long lane, after as many have been visited in order */
    WIDEST_WINDOW = 256,
    /* Once so many steps have been visited, a role gets no further rank. A lane is cut off after
     * ten times as many, which happens only if the numbers of its steps follow no pattern. */
    USUAL_VISITS = 100000,
    PIPELINE_PROBES = 4,
};

typedef struct {
    const fc_plan *plan;
    fc_call call;
    /* A step with a window of a million peers would take long to make. So the call runs with a
     * narrower one, which sends the same messages, and this is the factor between the two. */
    fc_method method, parts[FC_MOST_PHASES];
    double narrowing;
    fc_step step;
    int visits;
} sampler;

static void narrow_window(sampler *self, fc_method *method)
{
    if (method->window <= WIDEST_WINDOW || fc_collectives[method->algorithm->collective].paired)
        return;
    self->narrowing = MAX(self->narrowing, (double)method->window / WIDEST_WINDOW);
    method->window = WIDEST_WINDOW;
}

static void narrow_windows(sampler *self)
{
    self->method = self->plan->method;
    self->call.method = &self->method;
    narrow_window(self, &self->method);
    for (int i = 0; i < FC_MOST_PHASES && self->method.parts[i]; i++) {
        self->parts[i] = *self->method.parts[i];
        self->method.parts[i] = &self->parts[i];
        narrow_window(self, &self->parts[i]);
    }
}

static bool visit(sampler *self, int rank, int64_t step)
{
    self->visits++;
    return fc_call_step(&self->call, rank, step, &self->step);
}

static void add(fc_call_sample *sum, const fc_call_sample *more, double times)
{
    sum->messages += times * more->messages;
    sum->network_messages += times * more->network_messages;
    sum->network_bytes += times * more->network_bytes;
    sum->in_flight += times * more->in_flight;
    sum->repeated += times * more->repeated;
    sum->in_round += times * more->in_round;
}

/* Counts the step that was visited last. A send and a receive each count as half a message: in a
 * tree one of the two is spread evenly over the ranks, and that steadies the sample. */
static void count_step(const sampler *self, int rank, double times, fc_call_sample *lane)
{
    const fc_step *step = &self->step;
    lane->messages += times * step->count / 2;
    lane->in_flight = MAX(lane->in_flight, step->count / 2.0);
    for (int i = 0; i < step->count; i++)
        if (fc_plan_crosses_network(self->plan, rank, step->messages[i].peer)) {
            lane->network_messages += times / 2;
            lane->network_bytes += times * (double)step->messages[i].bytes / 2;
        }
}

static bool has_stride(sampler *self, int rank, int64_t step, int64_t stride)
{
    return visit(self, rank, step) && self->step.next == step + stride;
}

/* How many steps from `first` on lie `stride` apart, by bisection. 0 if they seem to have no end.
 */
static int64_t count_strides(sampler *self, int rank, int64_t first, int64_t stride)
{
    int64_t least = 0, beyond = 1;
    for (; has_stride(self, rank, first + (beyond - 1) * stride, stride); beyond *= 2) {
        if (beyond > (INT64_MAX / 4 - first) / stride)
            return 0;
        least = beyond;
    }
    while (beyond - least > 1) {
        int64_t middle = least + (beyond - least) / 2;
        *(has_stride(self, rank, first + (middle - 1) * stride, stride) ? &least : &beyond) =
            middle;
    }
    return least;
}

/* One item from part `index` of `count` items that are divided into `parts`. */
static int64_t pick(int64_t count, int parts, int index)
{
    int64_t first = count / parts * index + count % parts * index / parts,
            end = count / parts * (index + 1) + count % parts * (index + 1) / parts;
    return first + (int64_t)(fc_hash(count, index) % (uint64_t)(end - first));
}

/* Counts the steps from `first` on that lie `stride` apart, and returns the one after them. */
static int64_t sample_strides(sampler *self, int rank, int64_t first, int64_t stride,
                              fc_call_sample *lane)
{
    int64_t count = count_strides(self, rank, first, stride);
    int samples = (int)MIN(count, SAMPLED_STEPS);
    for (int i = 0; i < samples; i++)
        if (visit(self, rank, first + pick(count, samples, i) * stride))
            count_step(self, rank, (double)count / samples, lane);
    return first + count * stride;
}

static fc_call_sample sample_lane(sampler *self, int rank)
{
    fc_call_sample lane = {0};
    int last_visit = self->visits + 10 * USUAL_VISITS, streak = 0;
    for (int64_t at = 0, stride = 0; self->visits < last_visit && visit(self, rank, at);) {
        const fc_step *step = &self->step;
        count_step(self, rank, (double)step->alike + 1, &lane);
        lane.repeated += (double)step->alike * step->count / 2;
        lane.in_round += step->alike ? step->count / 2.0 : 0;
        streak = step->next - at == stride && !step->alike ? streak + 1 : 0;
        stride = step->next - at;
        at = step->next + step->alike * stride;
        if (streak == SAMPLED_STEPS && stride > 0)
            at = sample_strides(self, rank, at, stride, &lane);
    }
    if (2 * lane.in_flight >= WIDEST_WINDOW)
        lane.in_flight = MIN(lane.in_flight * self->narrowing, lane.messages);
    return lane;
}

/* The lanes of one channel stand for those of all. */
static fc_call_sample sample_rank(sampler *self, int rank)
{
    int channels = MAX(self->method.channels, 1), each = fc_lanes_per_channel(&self->method),
        first = (int)(fc_hash(0, rank) % channels) * each;
    fc_call_sample sum = {0};
    for (self->call.lane = first; self->call.lane < first + each; self->call.lane++) {
        fc_call_sample lane = sample_lane(self, rank);
        add(&sum, &lane, channels);
    }
    return sum;
}

typedef enum { ROOT, LEADER, OTHER_RANK, NETWORK_SWITCH, NODE_SWITCH, ROLE_COUNT } role;

static int count_of(const fc_plan *plan, role which)
{
    int leaders = plan->method.algorithm->by_node ? plan->layout->nodes : 1;
    const int counts[] = {[ROOT] = 1,
                          [LEADER] = leaders - 1,
                          [OTHER_RANK] = plan->call.ranks - leaders,
                          [NETWORK_SWITCH] = fc_plan_network_switches(plan),
                          [NODE_SWITCH] = fc_plan_switches(plan) - fc_plan_network_switches(plan)};
    return counts[which];
}

/* The rank with that number among those that lead no node. */
static int other_rank(const fc_plan *plan, int index)
{
    if (!plan->method.algorithm->by_node)
        return index + (index >= plan->call.root);
    const fc_layout *layout = plan->layout;
    int node = 0;
    for (int beyond = layout->nodes; beyond - node > 1;) {
        int middle = (node + beyond) / 2;
        *(layout->first[middle] - middle <= index ? &node : &beyond) = middle;
    }
    return layout->members[index + node + 1];
}

/* The root leads its own node. */
static int endpoint_of(const fc_plan *plan, role which, int index)
{
    switch (which) {
    case ROOT:
        return plan->call.root;
    case LEADER:
        return fc_layout_member(plan->layout,
                                index + (index >= plan->layout->node_of[plan->call.root]), 0);
    case OTHER_RANK:
        return other_rank(plan, index);
    default:
        return plan->call.ranks + (which == NODE_SWITCH ? fc_plan_network_switches(plan) : 0) +
               index;
    }
}

static void sample_role(sampler *self, role which, fc_call_sample *whole)
{
    int count = count_of(self->plan, which), parts = MIN(count, SAMPLED_RANKS), taken = 0;
    fc_call_sample sum = {0};
    for (self->visits = 0; taken < parts && self->visits < USUAL_VISITS; taken++) {
        fc_call_sample own =
            sample_rank(self, endpoint_of(self->plan, which, (int)pick(count, parts, taken)));
        add(&sum, &own, 1);
    }
    add(whole, &sum, taken ? (double)count / taken : 0);
}

/* In its first step, a rank of a pipeline only receives. This follows those receives upstream. */
static int depth_at(sampler *self, int rank, double most)
{
    int depth = 0;
    self->call.lane = 0;
    while (depth < most && fc_call_step(&self->call, rank, 0, &self->step) && self->step.count) {
        for (int i = 0; i < self->step.count; i++)
            if (self->step.messages[i].action == FC_SEND)
                return depth;
        rank = self->step.messages[0].peer;
        depth++;
    }
    return depth;
}

fc_call_sample fc_plan_sample(const fc_plan *plan)
{
    sampler self = {.plan = plan, .call = plan->call, .narrowing = 1};
    narrow_windows(&self);
    fc_call_sample whole = {0};
    for (role which = ROOT; which < ROLE_COUNT; which++)
        sample_role(&self, which, &whole);
    int ranks = plan->call.ranks;
    for (int i = 0; whole.repeated > 0 && i < PIPELINE_PROBES; i++) {
        int depth = depth_at(&self, (int)((ranks - 1.0) * i / (PIPELINE_PROBES - 1)),
                             MIN(whole.repeated / whole.in_round, ranks));
        whole.depth = MAX(whole.depth, depth);
    }
    g_free(self.step.messages);
    return whole;
}
