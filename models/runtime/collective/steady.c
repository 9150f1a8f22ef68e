/* Skips through the steady state of rings and pipelines.
 *
 * Each lane times its steps over consecutive windows. The lanes of one channel of one call form a
 * crew, which must move together. When every crew's period has stopped changing, and none of its
 * lanes is falling behind, the state of the simulation repeats. So the lanes' counters jump ahead
 * by the steps that fit in one stretch of time, and that stretch is added to all later times. */
#include "models/runtime/collective/steady.h"

/* Fewer steps than these are not worth an approximation. */
enum { LEAST_STEPS = 24, LEAST_WORK = 200000, FIRST_WINDOW = 8 };

typedef struct {
    fc_ticks window_start;
    double period, earlier_period; /* 0 until known */
    int64_t alike;
    int steps; /* of this window */
    int window;
    uint16_t stride;
    bool has_repeated;
} watch;

typedef struct {
    double period, earlier_period, slowest; /* the first two are sums at first */
    int64_t room, skip;
    int lanes, section;
    bool has_gap; /* a lane has yet to start, or has left the repeated steps for good */
} crew;

struct fc_steady {
    watch *watches;
    crew *crews;
    int *first_crew; /* of each instance */
    int window;
    uint32_t witness;
    uint64_t notes, next_look, next_growth;
};

static int channels_of(const fc_instance *instance)
{
    return MAX(instance->plan->method.channels, 1);
}

/* A ring's hops repeat with its nodes, so a window spans whole nodes. */
static struct fc_steady *steady_new(const fc_running *running, const fc_instance *instance)
{
    struct fc_steady *self = g_new0(struct fc_steady, 1);
    int instances = (int)running->instances->len, per_node = instance->plan->ranks_per_node;
    self->watches = g_new0(watch, running->lane_count);
    self->first_crew = g_new0(int, instances + 1);
    for (int i = 0; i < instances; i++)
        self->first_crew[i + 1] =
            self->first_crew[i] + channels_of(fc_running_instance(running, i));
    self->crews = g_new0(crew, self->first_crew[instances] + 1);
    self->window = fc_divide_up(FIRST_WINDOW, per_node) * per_node;
    return self;
}

void fc_steady_free(struct fc_steady *self)
{
    g_free(self->watches);
    g_free(self->crews);
    g_free(self->first_crew);
    g_free(self);
}

static uint32_t lanes_of(const fc_instance *instance)
{
    return (uint32_t)(instance->plan->call.ranks + fc_plan_switches(instance->plan)) *
           instance->lanes;
}

static crew *crew_of(const struct fc_steady *self, const fc_instance *instance, int index,
                     uint32_t own)
{
    return &self->crews[self->first_crew[index] +
                        own % instance->lanes / (instance->lanes / channels_of(instance))];
}

/* Adds a lane to its crew. Returns false when it is at work but not in a measured repetition. */
static bool enrol(crew *own, const fc_lane *lane, const watch *seen)
{
    if (lane->unfinished == 0) {
        own->has_gap |= lane->next_step != FC_LANE_FINISHED || seen->has_repeated;
        return true;
    }
    int section = seen->stride ? (int)(lane->next_step % seen->stride) + seen->stride : 0;
    if (seen->earlier_period <= 0 || (own->lanes && section != own->section))
        return false;
    own->room = own->lanes++ ? MIN(own->room, seen->alike) : seen->alike;
    own->section = section;
    own->period += seen->period;
    own->earlier_period += seen->earlier_period;
    own->slowest = MAX(own->slowest, seen->period);
    return true;
}

/* The switches of a call that no rank has entered only wait. */
static bool muster(const fc_running *running)
{
    const struct fc_steady *self = running->steady;
    for (int index = 0; index < (int)running->instances->len; index++) {
        const fc_instance *instance = fc_running_instance(running, index);
        for (int i = self->first_crew[index]; i < self->first_crew[index + 1]; i++)
            self->crews[i] = (crew){0};
        for (uint32_t own = 0, count = instance->entered ? lanes_of(instance) : 0; own < count;
             own++)
            if (!enrol(crew_of(self, instance, index, own),
                       &running->lanes[instance->first_lane + own],
                       &self->watches[instance->first_lane + own]))
                return false;
    }
    return running->computing == 0;
}

/* The time that can be skipped: a whole number of the slowest crew's periods. Negative when a crew
 * is not steady. */
static fc_ticks find_stretch(const fc_running *running)
{
    const struct fc_steady *self = running->steady;
    double allowed = running->program.tolerance / 2, slowest = 0;
    fc_ticks stretch = FC_NEVER;
    for (crew *own = self->crews; own < self->crews + self->first_crew[running->instances->len];
         own++) {
        if (own->lanes == 0)
            continue;
        own->period /= own->lanes;
        if (own->has_gap ||
            fabs(own->earlier_period / own->lanes - own->period) > allowed * own->period ||
            own->slowest > (1 + allowed) * own->period)
            return -1;
        slowest = MAX(slowest, own->period);
        stretch = MIN(stretch, (double)own->room * own->period);
    }
    return slowest > 0 ? floor(stretch / slowest + 1e-9) * slowest : 0;
}

static void count_skipped(fc_running *running, const fc_instance *instance, uint32_t own,
                          int64_t steps, fc_step *scratch)
{
    fc_skip_listener *listener = running->program.skipped.listener;
    fc_call call = instance->plan->call;
    int position = (int)(own / instance->lanes), rank = fc_instance_endpoint(instance, position);
    call.lane = (int)(own % instance->lanes);
    fc_call_step(&call, position, running->lanes[instance->first_lane + own].next_step, scratch);
    for (int i = 0; i < scratch->count; i++) {
        const fc_message *message = &scratch->messages[i];
        if (message->action != FC_SEND)
            continue;
        running->program.skipped.messages += steps;
        if (listener)
            listener->send_skipped(
                listener,
                &(fc_op){.bytes = message->bytes,
                         .rank = rank,
                         .peer = fc_instance_endpoint(instance, message->peer),
                         .flags = instance->plan->method.relayed ? FC_OP_RELAYED : 0,
                         .nic = scratch->nic,
                         .channel = message->channel,
                         .profile = instance->profile},
                (double)steps);
        if (fc_running_node(running, instance, rank) !=
            fc_running_node(running, instance, fc_instance_endpoint(instance, message->peer)))
            running->program.skipped.network_bytes += (double)steps * (double)message->bytes;
    }
}

static void skip(fc_running *running, fc_ticks stretch)
{
    struct fc_steady *self = running->steady;
    fc_step scratch = {0};
    for (int index = 0; index < (int)running->instances->len; index++) {
        const fc_instance *instance = fc_running_instance(running, index);
        for (uint32_t own = 0, count = instance->entered ? lanes_of(instance) : 0; own < count;
             own++) {
            fc_lane *lane = &running->lanes[instance->first_lane + own];
            watch *seen = &self->watches[instance->first_lane + own];
            const crew *mates = crew_of(self, instance, index, own);
            int64_t steps =
                lane->unfinished ? MIN((int64_t)round(stretch / mates->period), mates->room) : 0;
            if (steps == 0)
                continue;
            count_skipped(running, instance, own, steps, &scratch);
            lane->next_step += steps * seen->stride;
            seen->alike -= steps;
        }
    }
    g_free(scratch.messages);
    running->program.skipped.time += fc_whole_ticks(stretch);
    fc_skip_listener *listener = running->program.skipped.listener;
    if (listener)
        listener->time_skipped(listener, fc_whole_ticks(stretch));
}

/* The listener hears of the windows of one lane, for as long as that repeats. */
static void tell_of_window(const fc_running *running, uint32_t token)
{
    struct fc_steady *self = running->steady;
    fc_skip_listener *listener = running->program.skipped.listener;
    if (self->watches[self->witness].alike == 0 || running->lanes[self->witness].unfinished == 0)
        self->witness = token;
    if (listener && token == self->witness)
        listener->period_ended(listener);
}

/* A period that will not settle may be noisy, so it is measured over longer windows. */
static void look(fc_running *running)
{
    struct fc_steady *self = running->steady;
    self->next_look = self->notes + running->lane_count / MAX(running->program.copies, 1);
    if (!muster(running))
        return;
    fc_ticks stretch = find_stretch(running);
    if (stretch > 0)
        skip(running, stretch);
    if (stretch < 0 && self->next_growth && self->notes >= self->next_growth)
        self->window *= 2;
    if (stretch >= 0)
        self->next_growth = 0;
    else if (self->notes >= self->next_growth)
        self->next_growth = self->notes + (uint64_t)3 * self->window * running->working;
}

void fc_steady_note(fc_running *running, uint32_t token, int64_t step, fc_ticks time)
{
    const fc_step *issued = &running->step;
    if (!running->steady) {
        const fc_instance *instance = fc_running_instance(running, running->lanes[token].instance);
        if (issued->alike < LEAST_STEPS || (double)issued->alike * running->working < LEAST_WORK)
            return;
        running->steady = steady_new(running, instance);
    }
    struct fc_steady *self = running->steady;
    watch *seen = &self->watches[token];
    if (seen->alike == 0 || issued->alike == 0) {
        *seen = (watch){
            .window_start = time, .window = self->window, .has_repeated = seen->has_repeated};
    } else if (++seen->steps == seen->window) {
        seen->earlier_period = seen->period;
        seen->period = (time - seen->window_start) / seen->window;
        seen->window_start = time;
        seen->window = self->window;
        seen->steps = 0;
        tell_of_window(running, token);
    }
    seen->alike = issued->alike;
    seen->stride = (uint16_t)(issued->next - step);
    seen->has_repeated |= issued->alike > 0;
    if (++self->notes >= self->next_look)
        look(running);
}
