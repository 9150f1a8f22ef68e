/* Turns the steps of a call's algorithm into sends, receives and reductions.
 *
 * A lane issues all the messages of one step together. When they have all finished, it adds up what
 * it received, if that costs time, and then issues its next step. So its whole state is the number
 * of that step and a count of unfinished operations. */
#include "models/runtime/collective/state.h"

uint32_t fc_lane_take(fc_calls *self, fc_instance *instance, int position)
{
    uint32_t token = self->free_lane ? self->free_lane - 1 : self->lane_count++;
    if (self->free_lane) {
        self->free_lane = (uint32_t)self->lanes[token].next_step;
    } else if (token == self->lane_capacity) {
        self->lane_capacity = 2 * token + 64;
        self->lanes = g_renew(fc_lane, self->lanes, self->lane_capacity);
    }
    self->lanes[token] = (fc_lane){.instance = instance, .unfinished = 1, .position = position};
    self->busy_lanes++;
    return token;
}

void fc_lane_release(fc_calls *self, uint32_t token)
{
    g_assert(self->lanes[token].instance);
    if (self->steady)
        fc_steady_end_lane(self, token);
    self->lanes[token] = (fc_lane){.next_step = self->free_lane};
    self->free_lane = token + 1;
    self->busy_lanes--;
}

/* The size of a message in an uneven call. It matters to a receive too, which may register and
 * advertise its buffer. A receiver cannot know it before the sender has entered, and then expects
 * as much as it sends to that rank itself. */
static uint64_t uneven_bytes(const fc_instance *instance, int position, const fc_message *message)
{
    bool is_from_peer =
        message->action != FC_SEND && instance->members[message->peer].stage != FC_MEMBER_ABSENT;
    const fc_uneven_sends *sender = &instance->uneven[is_from_peer ? message->peer : position];
    return sender->blocks ? sender->blocks[is_from_peer ? position : message->peer] : sender->bytes;
}

/* Adds an operation of the same lane as `last`, for the caller to complete. */
static inline fc_op *add_operation(const fc_op *last, fc_op_kind kind, unsigned flags,
                                   fc_ticks time, fc_ops *ready)
{
    fc_op *op = fc_ops_extend(ready);
    *op = (fc_op){.ready = time,
                  .rank = last->rank,
                  .token = last->token,
                  .context = last->context,
                  .kind = kind,
                  .flags = flags,
                  .correction = last->correction,
                  .cpu = last->cpu,
                  .profile = last->profile};
    return op;
}

static void issue_step(fc_calls *self, fc_lane *lane, const fc_op *last, fc_ticks time,
                       fc_ops *ready)
{
    const fc_instance *instance = lane->instance;
    const fc_plan *plan = instance->call->plan;
    bool is_rank = lane->position < instance->communicator->size,
         pays_to_reduce = is_rank && plan->reduction_Bps > 0,
         is_uneven = instance->uneven && !plan->is_priced;
    for (int i = 0; i < self->step.count; i++) {
        const fc_message *message = &self->step.messages[i];
        fc_op *op = add_operation(last, message->action == FC_SEND ? FC_OP_SEND : FC_OP_RECV,
                                  fc_plan_send_flags(plan), time, ready);
        op->nic = self->step.nic;
        op->peer = fc_instance_endpoint(instance, message->peer);
        op->bytes = is_uneven ? uneven_bytes(instance, lane->position, message) : message->bytes;
        op->channel = instance->first_channel + message->channel;
        op->tag = fc_call_tag(instance->serial, message->tag);
        if (message->action > FC_RECV && pays_to_reduce) /* a receive that reduces */
            lane->unreduced_bytes += message->bytes;
    }
    lane->unfinished = self->step.count;
}

/* For the operations that a lane has just issued. */
static inline void readdress(const fc_calls *self, const fc_lane *lane, fc_ops *ready)
{
    if (self->program->block_ranks)
        fc_symmetry_readdress(self, lane, ready);
}

bool fc_lane_advance(fc_calls *self, const fc_op *last, fc_ticks time, fc_ops *ready)
{
    fc_lane *lane = &self->lanes[last->token];
    const fc_instance *instance = lane->instance;
    const fc_plan *plan = instance->call->plan;
    if (lane->unreduced_bytes) {
        add_operation(last, FC_OP_REDUCE, fc_plan_send_flags(plan), time, ready)->seconds =
            (double)lane->unreduced_bytes / plan->reduction_Bps;
        lane->unreduced_bytes = 0;
        lane->unfinished = 1;
        readdress(self, lane, ready);
        return true;
    }
    const fc_call *call = &plan->call;
    fc_call of_lane;
    if (lane->number || self->program->copies) {
        of_lane = fc_lane_call(self, lane);
        call = &of_lane;
    }
    int64_t step = 0;
    do {
        step = lane->next_step;
        if (!fc_call_step(call, lane->position, step, &self->step))
            return false;
        lane->next_step = self->step.next;
    } while (self->step.count == 0);
    if (self->thinning.factor)
        fc_thinning_apply(self, lane->position);
    issue_step(self, lane, last, time, ready);
    readdress(self, lane, ready);
    if ((self->steady || (self->step.alike && self->program->may_skip)) && instance->may_repeat)
        fc_steady_note(self, last->token, step, time);
    return true;
}

/* An operation has eight bits for its CPU, so the lanes of the widest programs share some. */
static uint8_t cpu_of_lane(const fc_calls *self, const fc_instance *instance, int number)
{
    int cpu = instance->first_cpu + number, cpus = self->program->cpus, own = self->own_cpus;
    return (uint8_t)(cpu < cpus ? cpu : own + (cpu - own) % (cpus - own));
}

static double launch_s(const fc_instance *instance, int position)
{
    if (position >= instance->communicator->size)
        return 0;
    return instance->uneven ? instance->uneven[position].launch_s
                            : fc_plan_launch_of_s(instance->call->plan, position);
}

int fc_lanes_start(fc_calls *self, fc_instance *instance, int position, fc_ticks time,
                   fc_ops *ready)
{
    const fc_prepared_call *call = instance->call;
    int busy = 0;
    fc_op launch = {.kind = FC_OP_COMPUTE,
                    .seconds = launch_s(instance, position),
                    .ready = time,
                    .rank = fc_instance_endpoint(instance, position),
                    .context = instance->context,
                    .flags = FC_OP_OVERHEAD,
                    .correction = call->correction,
                    .profile = call->profile};
    /* Even an empty launch lets the ranks that enter at the same instant give their sizes first. */
    bool is_launched = launch.seconds > 0 || instance->uneven;
    for (int number = 0; number < call->lanes; number++) {
        if (self->program->twins && !fc_lane_is_simulated(self->program, call, position, number))
            continue;
        launch.token = fc_lane_take(self, instance, position);
        launch.cpu = cpu_of_lane(self, instance, number);
        self->lanes[launch.token].number = number;
        if (is_launched)
            fc_ops_add(ready, launch);
        if (is_launched || fc_lane_advance(self, &launch, time, ready))
            busy++;
        else
            fc_lane_release(self, launch.token);
    }
    return busy;
}
