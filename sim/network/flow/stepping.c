/* The stepping solver, for when so many flows share links that each start or end changes the rates
 * of most others. It goes through time in steps of a small share of a flow's duration, and plans
 * each for all the flows at once (step.h). */
#include "base/prefetch.h"
#include "sim/network/flow/solvers.h"
#include "sim/network/flow/step.h"

typedef struct {
    fc_solver solver;
    fc_crowd crowd;
    fc_solver_step step;
    fc_ticks due; /* when the next step is planned; before this one's end if a flow cannot wait */
    int next_moment; /* of the step: the first whose flows have not ended */
    uint32_t first_new,
        first_unseen;    /* the cells after those that the step, and `settle`, have seen */
    double new_turnover; /* of the flows since the step began; as in fc_solver_step */
} stepping;

/* What error remains comes from flows that end early, because others that began in the same step
 * have not yet slowed them. In a small crowd, a few such flows can decide how the whole goes on. */
double fc_steps_in_flow(size_t flows, double tolerance)
{
    static const double LARGE_CROWD = 5e5;
    return sqrt(MAX(LARGE_CROWD / (double)flows, 1) / tolerance);
}

/* Until it is planned, a flow's `waited` holds its start, counted from that of the step. */
static void start(fc_solver *solver, const fc_flow *flow, fc_ticks now)
{
    stepping *self = (stepping *)solver;
    g_assert(flow->subflows == 0);
    if (self->crowd.count == 0)
        self->step.start = self->due = now;
    uint32_t cell = fc_crowd_add(&self->crowd, flow);
    self->crowd.cells[cell].waited = (float)(now - self->step.start);
}

static fc_ticks time_of_moment(const stepping *self)
{
    return self->step.start +
           fc_whole_ticks(self->step.length * (self->next_moment + 1) / FC_STEP_MOMENTS);
}

static void advance(fc_solver *solver, fc_ticks now)
{
    enum { PREFETCHED = 8 };
    stepping *self = (stepping *)solver;
    const fc_solver_setup *setup = &self->crowd.setup;
    for (; self->next_moment < FC_STEP_MOMENTS && time_of_moment(self) <= now;
         self->next_moment++) {
        const GArray *ends = self->step.ends[self->next_moment];
        const uint32_t *ended = (const void *)ends->data;
        const fc_crowd_flow *cells = self->crowd.cells;
        for (guint i = 0; i < ends->len; i++) {
            fc_prefetch_record(&cells[ended[MIN(i + 2 * PREFETCHED, ends->len - 1)]],
                               FC_CACHE_LINE_BYTES);
            fc_prefetch_record(cells[ended[MIN(i + PREFETCHED, ends->len - 1)]].owner,
                               2 * FC_CACHE_LINE_BYTES);
            fc_crowd_remove(&self->crowd, ended[i]);
            setup->ended(setup->listener, cells[ended[i]].owner, now);
        }
    }
}

/* At an equal share of its most crowded link. */
static fc_ticks expected_duration(const fc_crowd *crowd, const fc_crowd_flow *flow)
{
    double ticks_a_byte = 1 / flow->limit;
    for (uint32_t i = 0; i < flow->hop_count; i++) {
        const fc_crowd_link *link = &crowd->links[flow->hops[i].link];
        ticks_a_byte = MAX(ticks_a_byte, link->units / link->capacity);
    }
    return flow->left * ticks_a_byte;
}

/* A flow must be planned well before it would end. */
static void note_new_flows(stepping *self, fc_ticks now)
{
    static const double MOST_WAITING = 0.5;
    const fc_crowd *crowd = &self->crowd;
    for (; self->first_unseen < crowd->cell_count;
         self->first_unseen += fc_crowd_cells_of(&crowd->cells[self->first_unseen])) {
        fc_ticks duration = expected_duration(crowd, &crowd->cells[self->first_unseen]);
        self->due = MIN(self->due, now + fc_whole_ticks(MOST_WAITING * duration));
        self->new_turnover += 1 / duration;
    }
}

/* A step that is cut short has given away bytes that its links had yet to carry. So the next is no
 * longer than that one lasted, and they grow back slowly. */
static fc_ticks choose_length(const stepping *self, fc_ticks now)
{
    static const double GROWTH = 1.5;
    const fc_solver_step *step = &self->step;
    fc_ticks elapsed = now - step->start,
             length = (double)self->crowd.count / (step->turnover + self->new_turnover) /
                      fc_steps_in_flow(self->crowd.count, self->crowd.setup.tolerance);
    if (elapsed > 0)
        length =
            MIN(length, elapsed < step->length ? MAX(elapsed, step->length / 4) : GROWTH * elapsed);
    return MAX(fc_whole_ticks(length), FC_STEP_MOMENTS);
}

static void plan_step(stepping *self, fc_ticks now)
{
    fc_crowd *crowd = &self->crowd;
    for (uint32_t cell = self->first_new; cell < crowd->cell_count;
         cell += fc_crowd_cells_of(&crowd->cells[cell]))
        crowd->cells[cell].waited =
            MAX((float)(now - self->step.start) - crowd->cells[cell].waited, 0);
    fc_solver_step_plan(&self->step, self->first_new, now, choose_length(self, now));
    self->first_new = self->first_unseen = crowd->cell_count;
    self->due = now + self->step.length;
    self->next_moment = 0;
    self->new_turnover = 0;
}

static fc_ticks settle(fc_solver *solver, fc_ticks now)
{
    stepping *self = (stepping *)solver;
    if (self->crowd.count == 0)
        return FC_NEVER;
    note_new_flows(self, now);
    if (self->due <= now)
        plan_step(self, now);
    while (self->next_moment < FC_STEP_MOMENTS && self->step.ends[self->next_moment]->len == 0)
        self->next_moment++;
    return self->next_moment < FC_STEP_MOMENTS ? MIN(time_of_moment(self), self->due) : self->due;
}

static void free_solver(fc_solver *solver)
{
    stepping *self = (stepping *)solver;
    fc_solver_step_clear(&self->step);
    fc_crowd_clear(&self->crowd);
    g_free(self);
}

fc_solver *fc_stepping_solver_new(const fc_solver_setup *setup)
{
    stepping *self = g_new(stepping, 1);
    *self = (stepping){.solver = {start, settle, advance, free_solver, .joins_subflows = false},
                       .next_moment = FC_STEP_MOMENTS};
    fc_crowd_init(&self->crowd, setup);
    fc_solver_step_init(&self->step, &self->crowd);
    return &self->solver;
}

bool fc_stepping_solver_should_stop(const fc_solver *solver, fc_ticks now)
{
    const stepping *self = (const stepping *)solver;
    return self->crowd.count < FC_LEAST_STEPPED_FLOWS / 8 &&
           (self->step.start == now || self->crowd.count == 0);
}

void fc_stepping_solver_hand_over(fc_solver *solver, fc_solver *successor, fc_ticks now)
{
    const fc_crowd *crowd = &((stepping *)solver)->crowd;
    g_auto(fc_route) route = {0};
    for (uint32_t cell = fc_crowd_next(crowd, 0); cell < crowd->cell_count;
         cell = fc_crowd_next(crowd, cell + fc_crowd_cells_of(&crowd->cells[cell]))) {
        const fc_crowd_flow *flow = &crowd->cells[cell];
        route.count = 0;
        for (uint32_t i = 0; i < flow->hop_count; i++)
            fc_route_add(&route, flow->hops[i].link, flow->hops[i].units);
        successor->start(successor,
                         &(fc_flow){&route, MAX(flow->left, 1), flow->limit * FC_TICKS_PER_S, true,
                                    flow->owner, 0},
                         now);
    }
    free_solver(solver);
}
