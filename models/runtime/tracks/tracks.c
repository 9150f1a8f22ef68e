/* Advances the tracks of a program of routines. It issues computation and messages itself, and
 * hands collectives to ../collective/calls.h. */
#include "models/runtime/tracks/state.h"

/* The token of the pause before a member's first step. */
#define STARTING UINT32_MAX

static uint32_t token_of(const fc_routines *self, const fc_track_state *track,
                         const fc_track_task *task)
{
    return (uint32_t)(track - self->tracks) << FC_ACTIVITY_BITS | task->activity;
}

static fc_activity activity_of(uint32_t token)
{
    return token & ((1 << FC_ACTIVITY_BITS) - 1);
}

/* Charges the time since a main track's last event to an activity. Other tracks keep no account. */
static void account(fc_routines *self, const fc_track_state *track, fc_activity activity)
{
    fc_member_state *member = &self->members[track->rank];
    if (track != member->tracks)
        return;
    member->account.spent[activity] += self->now - member->account.clock;
    member->account.clock = self->now;
}

static void finish_task(fc_routines *self, uint32_t token)
{
    fc_track_state *track = fc_track_of_token(self, token);
    g_assert(track->unfinished > 0);
    account(self, track, activity_of(token));
    track->unfinished--;
    track->clock.time = self->now;
    if (track->thread_blocks && track->unfinished == 0)
        fc_contention_occupy(self, track, 0);
    g_ptr_array_add(self->runnable, track);
}

static void rewind_track(fc_routines *self, fc_track_state *track)
{
    track->next = track->done = 0;
    track->has_ended = false;
    g_ptr_array_add(self->runnable, track);
}

static void begin_step(fc_routines *self, fc_member_state *member)
{
    for (int i = member->track_count; i-- > 0;)
        if (member->tracks[i].count || i == FC_MAIN_TRACK) {
            member->busy_tracks++;
            rewind_track(self, &member->tracks[i]);
        }
}

static void end_track(fc_routines *self, fc_track_state *track)
{
    fc_member_state *member = &self->members[track->rank];
    track->has_ended = true;
    if (track->runs_free && fc_steps_go_on(self, member->job, ++track->steps))
        rewind_track(self, track);
    if (track->runs_free || --member->busy_tracks > 0)
        return;
    account(self, member->tracks, member->job->routine->idle);
    fc_uncertainty_end_step(member, self->now);
    if (fc_steps_count(self, member))
        begin_step(self, member);
}

/* A node has one disk and one adapter. After those, each of its GPUs and its bus follow in turn. */
static int resource_of(const fc_routines *self, const fc_track_state *track, fc_resource resource)
{
    int gpu = self->program.locations[track->rank].slot /
              self->members[track->rank].job->routine->ranks_per_gpu;
    return (int)resource + (resource < FC_GPU ? 0 : 2 * gpu);
}

static void issue(fc_routines *self, fc_track_state *track, const fc_track_task *task)
{
    static const uint8_t kinds[] = {[FC_TRACK_COMPUTE] = FC_OP_COMPUTE,
                                    [FC_TRACK_PAUSE] = FC_OP_PAUSE,
                                    [FC_TRACK_SEND] = FC_OP_SEND,
                                    [FC_TRACK_RECV] = FC_OP_RECV,
                                    [FC_TRACK_SHARE] = FC_OP_SHARE};
    fc_member_state *member = &self->members[track->rank];
    if (task->kind == FC_TRACK_COMPUTE && track == member->tracks)
        fc_contention_begin_computing(self, member);
    fc_op *op = fc_ops_extend(self->ready);
    *op = (fc_op){.bytes = task->bytes, /* or seconds */
                  .ready = self->now,
                  .rank = track->rank,
                  .token = token_of(self, track, task),
                  .kind = kinds[task->kind],
                  .cpu = task->thread};
    if (op->kind == FC_OP_SHARE)
        op->peer = resource_of(self, track, task->peer);
    if (op->kind == FC_OP_SEND || op->kind == FC_OP_RECV)
        fc_routines_address(member->job, member->member, task, op);
    if (op->kind == FC_OP_SEND)
        fc_primitives_check_message(self->diagnostics, &self->platform->primitives,
                                    !fc_calls_crosses_network(self->calls, op->rank, op->peer),
                                    op->bytes, &self->program.extrapolated);
    track->unfinished++;
}

/* A worker that is in no group, or alone in its group, has nothing to do. */
static void enter_call(fc_routines *self, fc_track_state *track, const fc_track_task *task)
{
    const fc_member_state *member = &self->members[track->rank];
    fc_call_site *site = task->site;
    const fc_grouping *grouping = site->request.grouping;
    int group = grouping->group_of[member->member];
    if (group < 0 || grouping->groups[group].size == 1)
        return;
    fc_call_entry entry = {.communicator = grouping->groups[group].communicator,
                           .position = grouping->position_of[member->member],
                           .stream = fc_stream_of_track((int)(track - member->tracks)),
                           .token = token_of(self, track, task),
                           .prepared = site->prepared[group],
                           .condensed = site->is_condensed ? &site->condensed : NULL};
    if (!fc_calls_enter(self->calls, &entry, self->now, self->ready))
        return;
    track->unfinished++;
    if (member->followers && site->condensed.spans_replicas)
        fc_replicas_enter(self, track, site, entry);
    if (entry.prepared && track != member->tracks && member->job->routine->multiprocessors)
        fc_contention_occupy(
            self, track,
            MAX(track->thread_blocks, fc_prepared_plan(entry.prepared)->thread_blocks));
}

/* False when the track has to wait. */
static bool await(fc_routines *self, fc_track_state *track, const fc_track_task *task)
{
    fc_track_state *other = &self->members[track->rank].tracks[task->peer];
    int wanted = MIN((int)task->tag, other->count);
    if (other->done >= wanted) {
        account(self, track, task->activity);
        fc_uncertainty_join(track, other, self->now);
        return true;
    }
    other->wanted = other->waiters ? MIN(other->wanted, wanted) : wanted;
    if (!track->waits) {
        track->next_waiter = other->waiters;
        other->waiters = track;
        track->waits = true;
    }
    return false;
}

static void wake_waiters(fc_routines *self, fc_track_state *track)
{
    for (; track->waiters && track->done >= track->wanted;
         track->waiters = track->waiters->next_waiter) {
        track->waiters->waits = false;
        g_ptr_array_add(self->runnable, track->waiters);
    }
}

/* Starts a track's next tasks, until it has to wait. */
static void advance(fc_routines *self, fc_track_state *track)
{
    for (;; track->next++) {
        if (track->unfinished == 0)
            track->done = track->next;
        wake_waiters(self, track);
        if (track->next == track->count)
            break;
        const fc_track_task *task = &track->tasks[track->next];
        if (track->unfinished > task->beside ||
            (task->kind == FC_TRACK_AWAIT && !await(self, track, task)))
            return;
        if (task->kind == FC_TRACK_CALL)
            enter_call(self, track, task);
        else if (task->kind == FC_TRACK_MARK)
            fc_repeats_mark(&self->members[track->rank]);
        else if (task->kind != FC_TRACK_AWAIT)
            issue(self, track, task);
    }
    if (track->unfinished == 0 && !track->has_ended)
        end_track(self, track);
}

/* A send counts for its job and, where steps are repeated, for the worker at one of its ends. */
static void count_send(fc_routines *self, const fc_op *send)
{
    int ranks = self->program.ranks;
    g_assert(send->rank < ranks || send->peer < ranks);
    fc_member_state *member = &self->members[send->rank < ranks ? send->rank : send->peer];
    fc_job_state *job = member->job;
    double times = member->followers + 1;
    fc_tally one = {times, fc_calls_crosses_network(self->calls, send->rank, send->peer)
                               ? times * (double)send->bytes
                               : 0};
    fc_tally_add(&job->sent, one);
    job->skipped_messages += member->followers;
    if (job->routine->repeats->len == 0)
        return;
    member = member->member < job->routine->workers ? member : &self->members[send->peer];
    fc_tally_add(&member->account.sent, one);
}

double fc_routines_count_replayed(fc_program *program, const fc_condensed_site *site, int rank,
                                  fc_tally traffic)
{
    fc_member_state *member = &((fc_routines *)program)->members[rank];
    fc_job_state *job = member->job;
    double times = site->spans_replicas ? 1 : member->followers + 1;
    traffic = (fc_tally){times * traffic.messages, times * traffic.network_bytes};
    fc_tally_add(&member->account.sent, traffic);
    fc_tally_add(&job->sent, traffic);
    job->skipped_messages += traffic.messages;
    return site->spans_replicas ? 1 - (double)job->followers / job->routine->workers : 1;
}

/* A rank's first operation is a pause, so that no call starts before a late rank has. */
void fc_routines_start(fc_program *program, int rank, fc_ops *ready)
{
    const fc_member_state *member =
        rank < program->ranks ? &((fc_routines *)program)->members[rank] : NULL;
    if (!member || !member->job || member->leader)
        return;
    const fc_routine *routine = member->job->routine;
    double delay_s = member->member < routine->workers
                         ? routine->delay_s + member->member * routine->stagger_s
                         : 0;
    fc_ops_add(ready,
               (fc_op){.kind = FC_OP_PAUSE, .seconds = delay_s, .rank = rank, .token = STARTING});
}

void fc_routines_left_call(fc_program *program, int rank, uint32_t token,
                           fc_ticks time G_GNUC_UNUSED, fc_ops *ready G_GNUC_UNUSED)
{
    fc_routines *self = (fc_routines *)program;
    fc_track_state *track = fc_track_of_token(self, token);
    if (track->call.members == 0 || fc_replicas_leave(self, track, rank))
        finish_task(self, token);
}

/* Prolongs a main track's computation that calls have slowed. False if they have not. */
static bool catch_up(fc_routines *self, const fc_op *op)
{
    fc_member_state *member = &self->members[op->rank];
    if (op->kind != FC_OP_COMPUTE || fc_track_of_token(self, op->token) != member->tracks)
        return false;
    fc_ticks lost = fc_contention_end_computing(self, member);
    if (lost > 0)
        fc_ops_add(self->ready, (fc_op){.kind = FC_OP_COMPUTE,
                                        .seconds = fc_to_seconds(lost),
                                        .ready = self->now,
                                        .rank = op->rank,
                                        .token = op->token,
                                        .cpu = op->cpu});
    return lost > 0;
}

void fc_routines_finished(fc_program *program, const fc_op *op, fc_ticks time, fc_ops *ready)
{
    fc_routines *self = (fc_routines *)program;
    int first_new = ready->count;
    g_assert(time >= self->now);
    self->now = time;
    self->ready = ready;
    if (fc_is_of_call(op)) {
        fc_calls_finished(self->calls, op, time, ready);
    } else if (op->token == STARTING) {
        fc_member_state *member = &self->members[op->rank];
        member->began = member->account.clock = time;
        begin_step(self, member);
    } else if (!catch_up(self, op)) {
        if (op->kind == FC_OP_RECV)
            fc_uncertainty_receive(&self->members[op->rank], fc_track_of_token(self, op->token));
        finish_task(self, op->token);
    }
    for (guint i = 0; i < self->runnable->len; i++)
        advance(self, self->runnable->pdata[i]);
    self->runnable->len = 0;
    for (int i = first_new; i < ready->count; i++)
        if (ready->items[i].kind == FC_OP_SEND)
            count_send(self, &ready->items[i]);
}

fc_causes fc_routines_apportion(const fc_program *program, const fc_op *op)
{
    static const fc_cause causes[] = {
        [FC_COMPUTING] = FC_CAUSE_COMPUTE,       [FC_COMMUNICATING] = FC_CAUSE_OVERHEAD,
        [FC_READING] = FC_CAUSE_INPUT,           [FC_IN_BUBBLE] = FC_CAUSE_WAITING,
        [FC_SCHEDULING] = FC_CAUSE_OVERHEAD,     [FC_REACHING_GPU] = FC_CAUSE_GPU_ACCESS,
        [FC_AWAITING_EXPERTS] = FC_CAUSE_WAITING};
    if (fc_is_of_call(op))
        return fc_condensed_causes(((const fc_routines *)program)->calls, op);
    return fc_causes_only(op->token == STARTING ? FC_CAUSE_UNTIMED
                                                : causes[activity_of(op->token)]);
}
