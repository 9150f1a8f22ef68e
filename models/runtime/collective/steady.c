/* Skips through the steady state of rings and pipelines.
 *
 * Each lane measures its period, the time of one step, over consecutive windows of steps. The lanes
 * of one channel of one instance form a crew, which must move together. When every crew's period
 * has stopped changing, and none of its lanes is falling behind or running ahead, the state of the
 * simulation repeats. So each lane jumps ahead by the steps that fit into one stretch of time, and
 * that stretch is added to all later times.
 *
 * In a deep tree the first lanes run ahead of the others until the call is nearly over, so that
 * state never comes. But no call can go faster than its busiest link. Once every rank keeps exactly
 * that link's pace, all the lanes jump ahead by the same number of steps, at that pace. */
#include "models/runtime/collective/state.h"

/* Skipping is tried only if a lane has LEAST_STEPS repeated steps ahead of it, and all lanes
 * together have LEAST_WORK. */
enum { LEAST_STEPS = 24, LEAST_WORK = 200000, FIRST_WINDOW = 8 };

/* What has been measured of one lane. */
typedef struct {
    fc_ticks window_start;
    double period, earlier_period; /* 0 until known */
    int64_t alike;                 /* the steps to come that are like the present one */
    int64_t run;                   /* those that there were at first */
    int steps, window;             /* those taken in this window, and its length */
    uint16_t stride;               /* by which the number of its step grows */
    bool has_repeated;
} lane_watch;

typedef struct fc_crew {
    double period, earlier_period; /* sums over the lanes, until find_stretch takes the mean */
    double slowest, fastest;
    int64_t room; /* the steps that all its lanes can skip */
    int lanes, phase;
    bool has_lost_lane; /* one has repeated and then ended, so the pattern is breaking up */
} crew;

struct fc_steady {
    GArray *watches; /* by the index of the lane */
    int window;
    uint32_t witness; /* the lane whose windows the listener is told of */
    uint64_t notes;   /* the steps issued so far */
    /* The values of `notes` at which to look for a steady state, and to double the window. */
    uint64_t next_look, next_growth;
    /* What form_crews found: the steps that all the lanes can skip, and their longest period. */
    int64_t room;
    double slowest;
    double earlier_slowest; /* when `next_growth` was set */
    fc_ticks link_period;   /* how long the busiest link takes for a round */
    uint64_t next_routing;  /* the value of `notes` up to which that is trusted */
};

/* A ring's hops repeat with its nodes, so a window spans whole nodes. */
static struct fc_steady *steady_new(const fc_plan *plan)
{
    struct fc_steady *self = g_new0(struct fc_steady, 1);
    self->watches = g_array_new(FALSE, TRUE, sizeof(lane_watch));
    int period = plan->method.algorithm->in_nvswitch ? 1 : plan->ranks_per_node;
    self->window = fc_divide_up(FIRST_WINDOW, period) * period;
    return self;
}

void fc_steady_free(struct fc_steady *self)
{
    g_array_unref(self->watches);
    g_free(self);
}

static lane_watch *watch_of(const fc_calls *calls, uint32_t token)
{
    GArray *watches = calls->steady->watches;
    if (token >= watches->len)
        g_array_set_size(watches, calls->lane_count);
    return &g_array_index(watches, lane_watch, token);
}

void fc_steady_prefetch(const struct fc_steady *self, uint32_t token)
{
    if (token < self->watches->len)
        fc_prefetch_record(&g_array_index(self->watches, lane_watch, token), sizeof(lane_watch));
}

static int crews_of(const fc_instance *instance)
{
    return MAX(instance->call->plan->method.channels, 1);
}

static crew *crew_of(const fc_lane *lane)
{
    fc_instance *instance = lane->instance;
    if (!instance->crews)
        instance->crews = g_new0(crew, crews_of(instance));
    return &instance->crews[lane->number / (instance->call->lanes / crews_of(instance))];
}

void fc_steady_end_lane(fc_calls *calls, uint32_t token)
{
    lane_watch *watch = watch_of(calls, token);
    if (watch->has_repeated)
        crew_of(&calls->lanes[token])->has_lost_lane = true;
    *watch = (lane_watch){0};
}

/* Adds a lane to its crew. False unless it has measured two periods, at the same point of a
 * repeated group of steps as the crew's other lanes. */
static bool add_to_crew(const fc_lane *lane, const lane_watch *watch)
{
    if (watch->earlier_period <= 0)
        return false;
    crew *own = crew_of(lane);
    int phase = watch->stride ? (int)(lane->next_step % watch->stride) + watch->stride : 0;
    if (own->lanes && phase != own->phase)
        return false;
    own->fastest = own->lanes ? MIN(own->fastest, watch->period) : watch->period;
    own->room = own->lanes++ ? MIN(own->room, watch->alike) : watch->alike;
    own->phase = phase;
    own->period += watch->period;
    own->earlier_period += watch->earlier_period;
    own->slowest = MAX(own->slowest, watch->period);
    return true;
}

/* False if anything but repeating lanes is at work. */
static bool form_crews(const fc_calls *calls)
{
    for (const GList *link = calls->open.head; link; link = link->next) {
        fc_instance *instance = link->data;
        if (instance->condensed)
            return false;
        for (int i = 0; instance->crews && i < crews_of(instance); i++)
            instance->crews[i] = (crew){.has_lost_lane = instance->crews[i].has_lost_lane};
    }
    struct fc_steady *self = calls->steady;
    self->room = INT64_MAX;
    self->slowest = 0;
    for (uint32_t token = 0; token < calls->lane_count; token++) {
        if (!calls->lanes[token].instance)
            continue;
        if (!add_to_crew(&calls->lanes[token], watch_of(calls, token)))
            return false;
        self->room = MIN(self->room, watch_of(calls, token)->alike);
        self->slowest = MAX(self->slowest, watch_of(calls, token)->period);
    }
    return calls->client.is_only_in_calls(calls->program);
}

/* The share by which the periods of a steady crew may differ. In MPI's segmented trees, ranks that
 * drift apart ever so slowly come to meet on links in another pattern, which can change the pace by
 * a tenth. So their periods must be all but equal. */
static double allowed_drift(const fc_calls *calls, const fc_instance *instance)
{
    static const double ALL_BUT_EQUAL = 5e-5;
    const fc_algorithm *algorithm = instance->call->plan->method.algorithm;
    double allowed = calls->program->tolerance / 2;
    return !algorithm->nccl && algorithm->uses & FC_USES_SEGMENT ? MIN(allowed, ALL_BUT_EQUAL)
                                                                 : allowed;
}

/* The time that can be skipped: a whole number of the slowest crew's periods. Negative when a crew
 * is not steady. Even one lane that runs ahead matters: an eager sender keeps its receiver's CPU
 * busy, and so slows a whole pipeline, but only until it has sent everything. */
static fc_ticks find_stretch(const fc_calls *calls)
{
    double slowest = 0;
    fc_ticks stretch = FC_NEVER;
    for (const GList *link = calls->open.head; link; link = link->next) {
        const fc_instance *instance = link->data;
        for (int i = 0; instance->crews && i < crews_of(instance); i++) {
            crew *own = &instance->crews[i];
            if (own->lanes == 0)
                continue;
            double allowed = allowed_drift(calls, instance);
            own->period /= own->lanes;
            if (own->has_lost_lane || instance->begun < instance->communicator->size ||
                fabs(own->earlier_period / own->lanes - own->period) > allowed * own->period ||
                own->slowest > (1 + allowed) * own->period ||
                own->fastest < (1 - allowed) * own->period)
                return -1;
            slowest = MAX(slowest, own->period);
            stretch = MIN(stretch, (double)own->room * own->period);
        }
    }
    return slowest > 0 ? floor(stretch / slowest + 1e-9) * slowest : 0;
}

/* Of a lone instance. A rank's period is that of its slowest lane. */
typedef struct {
    double fastest, slowest;
    int64_t run; /* the shortest of its lanes' */
} rank_periods;

static rank_periods find_rank_periods(const fc_calls *calls, int ranks)
{
    rank_periods found = {INFINITY, calls->steady->slowest, INT64_MAX};
    g_autofree double *periods = g_new0(double, ranks);
    for (uint32_t token = 0; token < calls->lane_count; token++) {
        const fc_lane *lane = &calls->lanes[token];
        if (!lane->instance)
            continue;
        const lane_watch *watch = watch_of(calls, token);
        if (lane->position < ranks)
            periods[lane->position] = MAX(periods[lane->position], watch->period);
        found.run = MIN(found.run, watch->run);
    }
    for (int position = 0; position < ranks; position++)
        if (periods[position] > 0)
            found.fastest = MIN(found.fastest, periods[position]);
    return found;
}

/* An observer is told of one lane's periods, which would not stand for those of the others. */
static bool may_skip_at_link_pace(const fc_calls *calls)
{
    const fc_instance *instance = calls->open.head->data;
    for (int i = 0; instance->crews && i < crews_of(instance); i++)
        if (instance->crews[i].has_lost_lane)
            return false;
    return calls->program->shared_fabric && !calls->program->skipped.listener &&
           calls->open.length == 1 && instance->begun == instance->communicator->size &&
           calls->steady->room >= FIRST_WINDOW;
}

/* The time that can be skipped at the pace of the busiest link, or -1. Each step that is skipped
 * may be off by as much as a rank's period is. Together they may cost half the tolerance of the
 * whole run of steps, which has no room for a second skip. */
static fc_ticks find_stretch_at_link_pace(const fc_calls *calls)
{
    struct fc_steady *self = calls->steady;
    fc_instance *instance = calls->open.head->data;
    rank_periods ranks = find_rank_periods(calls, instance->communicator->size);
    double allowed = calls->program->tolerance / 2 * (double)ranks.run / (double)self->room;
    if (ranks.slowest * (1 - allowed) > ranks.fastest * (1 + allowed))
        return -1;
    if (self->notes >= self->next_routing) {
        self->link_period = fc_round_on_busiest_link(calls);
        self->next_routing = self->notes + (uint64_t)FIRST_WINDOW * calls->busy_lanes;
    }
    if (ranks.slowest > (1 + allowed) * self->link_period ||
        ranks.fastest < (1 - allowed) * self->link_period)
        return -1;
    for (int i = 0; i < crews_of(instance); i++)
        instance->crews[i].period = self->link_period;
    return (double)self->room * self->link_period;
}

static void count_skipped(const fc_calls *calls, const fc_lane *lane, int64_t steps,
                          fc_step *scratch)
{
    fc_program *program = calls->program;
    fc_lane_peek(calls, lane, scratch);
    for (int i = 0; i < scratch->count; i++) {
        if (scratch->messages[i].action != FC_SEND)
            continue;
        fc_op send = fc_lane_send(lane, scratch, i);
        program->skipped.messages += steps;
        if (fc_calls_crosses_network(calls, send.rank, send.peer))
            program->skipped.network_bytes += (double)steps * (double)send.bytes;
        if (program->skipped.listener)
            program->skipped.listener->send_skipped(program->skipped.listener, &send,
                                                    (double)steps);
    }
}

static void skip(fc_calls *calls, fc_ticks stretch)
{
    fc_step scratch = {0};
    for (uint32_t token = 0; token < calls->lane_count; token++) {
        fc_lane *lane = &calls->lanes[token];
        const crew *own = lane->instance ? crew_of(lane) : NULL;
        int64_t steps = own ? MIN((int64_t)round(stretch / own->period), own->room) : 0;
        if (steps == 0)
            continue;
        lane_watch *watch = watch_of(calls, token);
        count_skipped(calls, lane, steps, &scratch);
        lane->next_step += steps * watch->stride;
        watch->alike -= steps;
    }
    g_free(scratch.messages);
    calls->program->skipped.time += fc_whole_ticks(stretch);
    fc_skip_listener *listener = calls->program->skipped.listener;
    if (listener)
        listener->time_skipped(listener, fc_whole_ticks(stretch));
}

/* The listener is told of the windows of one lane, for as long as that lane repeats. */
static void report_window(const fc_calls *calls, uint32_t token)
{
    struct fc_steady *self = calls->steady;
    fc_skip_listener *listener = calls->program->skipped.listener;
    if (watch_of(calls, self->witness)->alike == 0)
        self->witness = token;
    if (listener && token == self->witness)
        listener->period_ended(listener);
}

/* A look visits every lane, so there is one for each round of steps. */
static uint64_t steps_in_round(const fc_calls *calls)
{
    uint64_t lanes = 0;
    for (const GList *link = calls->open.head; link; link = link->next) {
        const fc_instance *instance = link->data;
        const fc_call_queue *queue = instance->communicator->queues[instance->stream];
        if (instance->may_repeat && queue->instances->pdata[queue->oldest] == instance)
            lanes += (uint64_t)instance->call->lanes *
                     (instance->communicator->size + fc_plan_switches(instance->call->plan));
    }
    return MAX(lanes / fc_program_fold(calls->program), MAX(calls->lane_count, calls->open.length));
}

/* A period that will not settle may only be noisy, so it is then measured over longer windows. One
 * that is clearly falling needs only time. */
static void grow_window(struct fc_steady *self, uint32_t lanes)
{
    static const double CLEARLY_FALLEN = 0.95;
    if (self->next_growth && self->slowest > CLEARLY_FALLEN * self->earlier_slowest)
        self->window *= 2;
    self->next_growth = self->notes + (uint64_t)3 * self->window * lanes;
    self->earlier_slowest = self->slowest;
}

static void look_for_steady_state(fc_calls *calls)
{
    struct fc_steady *self = calls->steady;
    self->next_look = self->notes + steps_in_round(calls);
    if (!form_crews(calls))
        return;
    fc_ticks stretch = find_stretch(calls);
    if (stretch < 0 && may_skip_at_link_pace(calls))
        stretch = find_stretch_at_link_pace(calls);
    if (stretch > 0)
        skip(calls, stretch);
    if (stretch >= 0)
        self->next_growth = 0;
    else if (self->notes >= self->next_growth)
        grow_window(self, calls->busy_lanes);
}

void fc_steady_note(fc_calls *calls, uint32_t token, int64_t step, fc_ticks time)
{
    const fc_step *issued = &calls->step;
    if (!calls->steady) {
        if (issued->alike < LEAST_STEPS || (double)issued->alike * calls->busy_lanes < LEAST_WORK ||
            !calls->client.is_only_in_calls)
            return;
        calls->steady = steady_new(calls->lanes[token].instance->call->plan);
    }
    struct fc_steady *self = calls->steady;
    lane_watch *watch = watch_of(calls, token);
    if (watch->alike == 0 || issued->alike == 0) {
        *watch = (lane_watch){.window_start = time,
                              .run = issued->alike,
                              .window = self->window,
                              .has_repeated = watch->has_repeated};
    } else if (++watch->steps == watch->window) {
        watch->earlier_period = watch->period;
        watch->period = (time - watch->window_start) / watch->window;
        watch->window_start = time;
        watch->window = self->window;
        watch->steps = 0;
        report_window(calls, token);
        watch = watch_of(calls, token);
    }
    watch->alike = issued->alike;
    watch->stride = (uint16_t)(issued->next - step);
    watch->has_repeated |= issued->alike > 0;
    if (++self->notes >= self->next_look)
        look_for_steady_state(calls);
}
