/* Advances the tracks of a program of routines. The token of a task's operation is its track and
 * its activity; the operations of calls have a context instead. */
#include "models/runtime/tracks/running.h"

enum { ACTIVITY_BITS = 3 };
#define STARTING UINT32_MAX

static void account(fc_routines *self, const fc_track_state *track, fc_activity activity)
{
    fc_member_state *member = &self->members[track->rank];
    if (track != member->tracks)
        return;
    member->account.spent[activity] += self->now - member->account.clock;
    member->account.clock = self->now;
}

fc_track_state *fc_track_of_task(const fc_routines *self, const fc_op *op)
{
    return &self->tracks[op->token >> ACTIVITY_BITS];
}

void fc_track_release(fc_routines *self, fc_track_state *track, fc_activity activity)
{
    account(self, track, activity);
    track->unfinished--;
    track->clock = self->now;
    g_ptr_array_add(self->stirred, track);
}

static void rewind_track(fc_routines *self, fc_track_state *track)
{
    track->next = track->done = 0;
    track->has_ended = false;
    g_ptr_array_add(self->stirred, track);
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

static int peer_of(const fc_routine *routine, int member, const fc_track_task *task)
{
    if (task->to_partner)
        return member +
               (member < routine->workers ? routine->first_partner : -routine->first_partner);
    return task->relative ? (member + task->peer + routine->workers) % routine->workers
                          : task->peer;
}

void fc_routines_count(fc_routines *self, fc_job_state *job, const fc_op *send)
{
    bool is_local = fc_routines_node(self, send->rank) == fc_routines_node(self, send->peer),
         by_worker = send->rank < self->program.ranks &&
                     self->members[send->rank].member < job->routine->workers;
    fc_tally one = {1, is_local ? 0 : (double)send->bytes};
    fc_tally_add(&job->sent, one);
    if (job->routine->repeats->len)
        fc_tally_add(&self->members[by_worker ? send->rank : send->peer].account.sent, one);
}

static void issue(fc_routines *self, fc_track_state *track, const fc_track_task *task)
{
    static const uint8_t kinds[] = {[FC_TRACK_COMPUTE] = FC_OP_COMPUTE,
                                    [FC_TRACK_PAUSE] = FC_OP_PAUSE,
                                    [FC_TRACK_SEND] = FC_OP_SEND,
                                    [FC_TRACK_RECV] = FC_OP_RECV,
                                    [FC_TRACK_SHARE] = FC_OP_SHARE};
    const fc_member_state *member = &self->members[track->rank];
    fc_job_state *job = member->job;
    fc_op op = {.bytes = task->bytes,
                .ready = self->now,
                .rank = track->rank,
                .token = (uint32_t)(track - self->tracks) << ACTIVITY_BITS | task->activity,
                .kind = kinds[task->kind],
                .cpu = task->thread};
    if (op.kind == FC_OP_SHARE)
        op.peer = task->peer + (task->peer < FC_GPU ? 0
                                                    : 2 * (self->program.locations[op.rank].slot /
                                                           job->routine->ranks_per_gpu));
    if (op.kind == FC_OP_SEND || op.kind == FC_OP_RECV) {
        op.peer = job->ranks[peer_of(job->routine, member->member, task)];
        op.tag = task->tag;
        op.channel = (uint8_t)(UINT8_MAX - task->connection); /* apart from those of calls */
        op.profile = job->profile;
        op.flags = job->routine->relayed ? FC_OP_RELAYED : 0;
    }
    if (op.kind == FC_OP_SEND) {
        bool is_local = fc_routines_node(self, op.rank) == fc_routines_node(self, op.peer);
        fc_routines_count(self, job, &op);
        fc_primitives_check_message(self->diagnostics, job->primitives, is_local, op.bytes,
                                    &self->program.extrapolated);
    }
    track->unfinished++;
    fc_ops_add(self->ready, op);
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

static void advance(fc_routines *self, fc_track_state *track)
{
    for (;; track->next++) {
        if (track->unfinished == 0)
            track->done = track->next;
        for (; track->waiters && track->done >= track->wanted;
             track->waiters = track->waiters->next_waiter) {
            track->waiters->waits = false;
            g_ptr_array_add(self->stirred, track->waiters);
        }
        if (track->next == track->count)
            break;
        const fc_track_task *task = &track->tasks[track->next];
        if (track->unfinished > task->beside ||
            (task->kind == FC_TRACK_AWAIT && !await(self, track, task)))
            return;
        if (task->kind == FC_TRACK_CALL)
            track->unfinished += fc_meeting_enter(self, track, task->site);
        else if (task->kind == FC_TRACK_MARK)
            fc_repeats_mark(&self->members[track->rank]);
        else if (task->kind != FC_TRACK_AWAIT)
            issue(self, track, task);
    }
    if (track->unfinished == 0 && !track->has_ended)
        end_track(self, track);
}

/* A rank's first operation is a pause, so that no call starts before a late rank has. */
void fc_routines_start(fc_program *program, int rank, fc_ops *ready)
{
    const fc_member_state *member =
        rank < program->ranks ? &((fc_routines *)program)->members[rank] : NULL;
    if (!member || !member->job)
        return;
    const fc_routine *routine = member->job->routine;
    double delay_s = member->member < routine->workers
                         ? routine->delay_s + member->member * routine->stagger_s
                         : 0;
    fc_ops_add(ready,
               (fc_op){.kind = FC_OP_PAUSE, .seconds = delay_s, .rank = rank, .token = STARTING});
}

void fc_routines_finished(fc_program *program, const fc_op *op, fc_ticks time, fc_ops *ready)
{
    fc_routines *self = (fc_routines *)program;
    self->now = time;
    self->ready = ready;
    if (op->context) {
        fc_meeting_finished(self, op);
    } else if (op->token == STARTING) {
        fc_member_state *member = &self->members[op->rank];
        member->began = member->account.clock = time;
        begin_step(self, member);
    } else {
        fc_track_state *track = fc_track_of_task(self, op);
        if (op->kind == FC_OP_RECV)
            fc_uncertainty_receive(&self->members[op->rank], track);
        fc_track_release(self, track, op->token & ((1 << ACTIVITY_BITS) - 1));
    }
    for (guint i = 0; i < self->stirred->len; i++)
        advance(self, self->stirred->pdata[i]);
    self->stirred->len = 0;
}

fc_causes fc_routines_apportion(const fc_program *program, const fc_op *op)
{
    static const fc_cause causes[] = {
        [FC_COMPUTING] = FC_CAUSE_COMPUTE,   [FC_COMMUNICATING] = FC_CAUSE_OVERHEAD,
        [FC_READING] = FC_CAUSE_INPUT,       [FC_IN_BUBBLE] = FC_CAUSE_WAITING,
        [FC_SCHEDULING] = FC_CAUSE_OVERHEAD, [FC_REACHING_GPU] = FC_CAUSE_GPU_ACCESS};
    if (op->context)
        return fc_meeting_apportion((const fc_routines *)program, op);
    return fc_causes_only(op->token == STARTING ? FC_CAUSE_UNTIMED
                                                : causes[op->token & ((1 << ACTIVITY_BITS) - 1)]);
}
