/* Turns calls of collectives into operations, a step at a time. */
#include <string.h>

#include "base/limits.h"
#include "models/runtime/collective/steady.h"
#include "models/runtime/profiles.h"

/* The tokens of an entry that only computes, and of the pause before a rank starts. */
#define COMPUTING UINT32_MAX
#define STARTING (UINT32_MAX - 1)

static const fc_entry *entry_at(const fc_running *self, int index)
{
    return &g_array_index(self->entries, fc_entry, index);
}

static void issue(fc_running *self, const fc_instance *instance, fc_op op, fc_ops *ready)
{
    fc_lane *lane = &self->lanes[op.token];
    bool timed = instance->plan->reduction_Bps > 0 && op.rank < self->program.ranks;
    op.nic = self->step.nic;
    for (int i = 0; i < self->step.count; i++) {
        const fc_message *message = &self->step.messages[i];
        op.kind = message->action == FC_SEND ? FC_OP_SEND : FC_OP_RECV;
        op.peer = fc_instance_endpoint(instance, message->peer);
        op.bytes = message->bytes;
        op.channel = message->channel;
        op.tag = message->tag;
        fc_ops_add(ready, op);
        if (message->action > FC_RECV && timed)
            lane->unreduced_bytes += message->bytes;
    }
    lane->unfinished = self->step.count;
}

/* An operation of a lane, still to be given its kind. */
static fc_op operation(const fc_running *self, uint32_t token, int rank, int own_lane,
                       fc_ticks time)
{
    const fc_instance *instance = fc_running_instance(self, self->lanes[token].instance);
    return (fc_op){.ready = time,
                   .rank = rank,
                   .token = token,
                   .context = (uint16_t)instance->entry,
                   .flags = instance->plan->method.relayed ? FC_OP_RELAYED : 0,
                   .cpu = (uint8_t)own_lane,
                   .profile = instance->profile};
}

/* Issues the lane's next step that has anything in it, or returns false when it has none. */
static bool advance(fc_running *self, uint32_t token, int rank, fc_ticks time, fc_ops *ready)
{
    fc_lane *lane = &self->lanes[token];
    const fc_instance *instance = fc_running_instance(self, lane->instance);
    const fc_call *call = &instance->plan->call;
    int position = (int)(token - instance->first_lane);
    fc_call of_lane;
    if (instance->lanes > 1) {
        of_lane = *call;
        of_lane.lane = position % instance->lanes;
        position /= instance->lanes;
        call = &of_lane;
    }
    fc_op op = operation(self, token, rank, call->lane, time);
    if (lane->unreduced_bytes) {
        op.kind = FC_OP_REDUCE;
        op.seconds = (double)lane->unreduced_bytes / instance->plan->reduction_Bps;
        fc_ops_add(ready, op);
        lane->unreduced_bytes = 0;
        lane->unfinished = 1;
        return true;
    }
    int64_t step = 0;
    do {
        step = lane->next_step;
        if (!fc_call_step(call, position, step, &self->step)) {
            *lane = (fc_lane){.next_step = FC_LANE_FINISHED, .instance = lane->instance};
            self->working--;
            return false;
        }
        lane->next_step = self->step.next;
    } while (self->step.count == 0);
    issue(self, instance, op, ready);
    if (self->steady || (self->step.alike && self->program.may_skip))
        fc_steady_note(self, token, step, time);
    return true;
}

/* Starts the lanes of one endpoint of an instance, and returns how many have anything to do. */
static int launch(fc_running *self, int index, int position, fc_ticks time, fc_ops *ready)
{
    const fc_instance *instance = fc_running_instance(self, index);
    int rank = fc_instance_endpoint(instance, position), busy = 0;

    g_array_index(self->instances, fc_instance, index).entered |= rank < self->program.ranks;
    for (int own = 0; own < instance->lanes; own++) {
        if (self->program.copies && fc_running_simulated_lane(self, instance, own) != own)
            continue;
        self->working++;
        uint32_t token = instance->first_lane + (uint32_t)position * instance->lanes + own;
        self->lanes[token] = (fc_lane){.unfinished = 1, .instance = index};
        fc_op op = operation(self, token, rank, own, time);
        op.kind = FC_OP_COMPUTE;
        op.flags |= FC_OP_OVERHEAD;
        op.seconds = instance->plan->launch_s;
        bool waits = op.seconds > 0 && rank < self->program.ranks;
        if (waits)
            fc_ops_add(ready, op);
        busy += waits || advance(self, token, rank, time, ready);
    }
    return busy;
}

static int enter(fc_running *self, int index, int rank, fc_ticks time, fc_ops *ready)
{
    const fc_entry *entry = entry_at(self, index);
    const fc_roster *roster = &self->rosters[index];
    if (!entry->plans) {
        self->computing++;
        fc_ops_add(ready, (fc_op){.kind = FC_OP_COMPUTE,
                                  .seconds = entry->compute_s,
                                  .ready = time,
                                  .rank = rank,
                                  .token = COMPUTING,
                                  .context = (uint16_t)index});
        return 1;
    }
    if (!roster->instance_of)
        return launch(self, roster->first_instance, rank, time, ready);
    return roster->instance_of[rank] < 0
               ? 0
               : launch(self, roster->instance_of[rank], roster->position_of[rank], time, ready);
}

/* Enters the rank's next entries, up to one that it must wait for. */
static void proceed(fc_running *self, int rank, fc_ticks time, fc_ops *ready)
{
    fc_turn *turn = &self->turns[rank];
    while (turn->awaited == 0 && turn->next_entry < (int)self->entries->len) {
        int busy = enter(self, turn->next_entry, rank, time, ready);
        turn->awaited = entry_at(self, turn->next_entry++)->blocking ? busy : 0;
    }
}

static void start(fc_program *program, int rank, fc_ops *ready)
{
    fc_running *self = (fc_running *)program;
    if (rank >= program->ranks) {
        int index = g_array_index(self->switch_instances, int, rank - program->ranks);
        const fc_instance *instance = fc_running_instance(self, index);
        launch(self, index, instance->plan->call.ranks + rank - instance->first_switch, 0, ready);
    } else if (self->starts) {
        self->computing++;
        fc_ops_add(ready, (fc_op){.kind = FC_OP_PAUSE,
                                  .seconds = fc_to_seconds(self->starts[rank]),
                                  .rank = rank,
                                  .token = STARTING});
    } else if (self->turns) {
        self->turns[rank] = (fc_turn){0};
        proceed(self, rank, 0, ready);
    } else {
        enter(self, 0, rank, 0, ready);
    }
}

static void finished(fc_program *program, const fc_op *op, fc_ticks time, fc_ops *ready)
{
    fc_running *self = (fc_running *)program;
    self->computing -= op->token >= STARTING;
    if (op->token == STARTING) {
        enter(self, 0, op->rank, time, ready);
        return;
    }
    if (op->token != COMPUTING &&
        (--self->lanes[op->token].unfinished || advance(self, op->token, op->rank, time, ready)))
        return;
    fc_turn *turn = self->turns && op->rank < program->ranks ? &self->turns[op->rank] : NULL;
    if (turn && turn->awaited && op->context == turn->next_entry - 1 && --turn->awaited == 0)
        proceed(self, op->rank, time, ready);
}

static char *locate(const fc_program *program, const fc_op *op)
{
    const fc_running *self = (const fc_running *)program;
    const fc_algorithm *algorithm =
        fc_running_instance(self, self->lanes[op->token].instance)->plan->method.algorithm;
    return g_strdup_printf("call %d, %s %s", op->context + 1,
                           fc_collectives[algorithm->collective].name, algorithm->name);
}

static void free_running(fc_program *program)
{
    fc_running *self = (fc_running *)program;
    for (guint i = 0; i < self->entries->len; i++) {
        g_free(self->rosters[i].instance_of);
        g_free(self->rosters[i].position_of);
    }
    GArray *arrays[] = {self->entries, self->instances, self->switch_nodes, self->switch_instances,
                        self->profiles};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_clear_pointer(&self->steady, fc_steady_free);
    g_free(self->rosters);
    g_free(self->turns);
    g_free(self->lanes);
    g_free(self->step.messages);
    g_free(self);
}

static void add_instance(fc_running *self, int entry, const fc_plan *plan)
{
    fc_program *program = &self->program;
    int index = (int)self->instances->len;
    fc_instance instance = {plan,
                            entry,
                            fc_plan_lanes(plan),
                            self->lane_count,
                            fc_program_endpoints(program),
                            (uint8_t)fc_profiles_find(self->profiles, &plan->profiles),
                            false};
    g_array_append_val(self->instances, instance);
    for (int i = 0; i < fc_plan_switches(plan); i++, program->switches++) {
        int node = fc_plan_switch_node(plan, i);
        g_array_append_val(self->switch_nodes, node);
        g_array_append_val(self->switch_instances, index);
    }
    self->lane_count += (uint32_t)(plan->call.ranks + fc_plan_switches(plan)) * instance.lanes;
    program->cpus = MAX(program->cpus, instance.lanes);
    fc_roster *roster = &self->rosters[entry];
    if (!plan->members)
        return;
    if (!roster->instance_of) {
        roster->instance_of = memset(g_new(int, program->ranks), -1, program->ranks * sizeof(int));
        roster->position_of = g_new0(int, program->ranks);
    }
    for (int position = 0; position < plan->call.ranks; position++) {
        roster->instance_of[plan->members[position]] = index;
        roster->position_of[plan->members[position]] = position;
    }
}

/* Tokens have 32 bits, and profiles 8. */
static bool fits(const fc_running *self, const fc_plan *plan)
{
    return self->lane_count +
                   (double)(plan->call.ranks + fc_plan_switches(plan)) * fc_plan_lanes(plan) <
               0x1p30 &&
           self->profiles->len < UINT8_MAX &&
           fc_program_endpoints(&self->program) + fc_plan_switches(plan) <= FC_MAX_RANKS;
}

fc_program *fc_entries_program(fc_diagnostics *diagnostics, GArray *entries, int ranks)
{
    fc_running *self = g_new(fc_running, 1);
    *self = (fc_running){.program = {.ranks = ranks,
                                     .cpus = 1,
                                     .nics = 1,
                                     .is_repeatable = true,
                                     .fold = fc_running_fold,
                                     .start = start,
                                     .finished = finished,
                                     .locate = locate,
                                     .progress = fc_running_progress,
                                     .free = free_running},
                         .entries = entries,
                         .instances = g_array_new(FALSE, FALSE, sizeof(fc_instance)),
                         .switch_nodes = g_array_new(FALSE, FALSE, sizeof(int)),
                         .switch_instances = g_array_new(FALSE, FALSE, sizeof(int)),
                         .profiles = g_array_new(FALSE, FALSE, sizeof(fc_connection_profiles)),
                         .rosters = g_new0(fc_roster, entries->len),
                         .turns = entries->len > 1 ? g_new0(fc_turn, ranks) : NULL};
    for (guint i = 0; i < entries->len; i++) {
        const GPtrArray *plans = entry_at(self, (int)i)->plans;
        self->rosters[i].first_instance = (int)self->instances->len;
        for (guint j = 0; plans && j < plans->len && fc_is_ok(diagnostics); j++)
            if (fits(self, plans->pdata[j]))
                add_instance(self, (int)i, plans->pdata[j]);
            else
                fc_fail(diagnostics, FC_NOWHERE,
                        "the calls are above the limit of 2^30 channels over all ranks; use "
                        "fewer of either");
    }
    self->program.switch_nodes = (const int *)(void *)self->switch_nodes->data;
    self->program.profiles =
        self->profiles->len ? (const fc_connection_profiles *)(void *)self->profiles->data : NULL;
    if (!fc_is_ok(diagnostics)) {
        free_running(&self->program);
        return NULL;
    }
    self->lanes = g_new0(fc_lane, self->lane_count);
    return &self->program;
}

static void clear_entry(void *entry)
{
    g_clear_pointer(&((fc_entry *)entry)->plans, g_ptr_array_unref);
}

GArray *fc_entries_new(void)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(fc_entry));
    g_array_set_clear_func(entries, clear_entry);
    return entries;
}

fc_program *fc_plan_program(fc_diagnostics *diagnostics, fc_plan *plan)
{
    fc_entry entry = {.plans = g_ptr_array_new(), .blocking = true};
    g_ptr_array_add(entry.plans, plan);
    return fc_entries_program(diagnostics, g_array_append_val(fc_entries_new(), entry),
                              plan->call.ranks);
}

static fc_causes apportion(const fc_program *program G_GNUC_UNUSED, const fc_op *op)
{
    return fc_causes_only(op->token == STARTING ? FC_CAUSE_UNTIMED : FC_CAUSE_COMPUTE);
}

void fc_program_start_at(fc_program *program, const fc_ticks *starts)
{
    fc_running *self = (fc_running *)program;
    g_assert(!self->turns);
    self->starts = starts;
    program->needs_ordered_completions = true;
    program->apportion = apportion;
}
