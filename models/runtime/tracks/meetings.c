/* Runs the calls of a program of routines. A meeting is one call by one group.
 *
 * A call that is simulated message by message is a program of its own, which each member enters and
 * leaves in its own time. A condensed one (condensed.h) only pauses until each member's exit.
 * Either way its operations number the ranks as the call does, and are translated. */
#include "models/runtime/collective/run.h"
#include "models/runtime/tracks/condensed.h"

/* A context has this mark, the track and the group's serial number of the call. */
enum { OF_MEETING = 1 << 15, TRACK_SHIFT = 12, NOT_ENTERED = -1 };

/* Each track's calls have connections of their own, so that none fills the buffers of another. */
static const uint8_t FIRST_CHANNEL[FC_CALL_TRACKS] = {0, 32, 128, 160};

static int network_switches(const fc_meeting *meeting)
{
    return fc_plan_network_switches(meeting->form->plan);
}

int fc_meeting_endpoint(const fc_meeting *meeting, int position)
{
    int index = position - meeting->group->size;
    if (index < 0)
        return meeting->job->ranks[meeting->group->members[position]];
    return meeting->state->first_switch + index +
           (index < network_switches(meeting)
                ? 0
                : meeting->state->network_switches - network_switches(meeting));
}

static int position_of_switch(const fc_meeting *meeting, int endpoint)
{
    int index = endpoint - meeting->state->first_switch,
        spare = meeting->state->network_switches - network_switches(meeting);
    return meeting->group->size + index - (index < network_switches(meeting) ? 0 : spare);
}

int fc_meeting_first_channel(const fc_meeting *meeting)
{
    return FIRST_CHANNEL[meeting->track];
}

void fc_meeting_translate(const fc_routines *self, const fc_meeting *meeting, fc_op *op)
{
    op->ready = self->now;
    op->rank = fc_meeting_endpoint(meeting, op->rank);
    op->peer = fc_meeting_endpoint(meeting, op->peer);
    op->context = meeting->context;
    op->cpu += self->first_cpu[meeting->track];
    op->channel += fc_meeting_first_channel(meeting);
    op->profile = op->profile ? meeting->form->profile : 0;
}

/* Translates the operations from `first` on, and returns how many they are. */
static int adopt(fc_routines *self, fc_meeting *meeting, int first)
{
    for (fc_op *op = self->ready->items + first; op < self->ready->items + self->ready->count;
         op++) {
        fc_meeting_translate(self, meeting, op);
        if (op->kind == FC_OP_SEND)
            fc_routines_count(self, meeting->job, op);
    }
    meeting->unfinished += self->ready->count - first;
    return self->ready->count - first;
}

static int start_inner(fc_routines *self, fc_meeting *meeting, int position)
{
    int first = self->ready->count;
    meeting->inner->start(meeting->inner, position, self->ready);
    return adopt(self, meeting, first);
}

static int enter_condensed(fc_routines *self, fc_meeting *meeting, int position)
{
    int first = self->ready->count;
    fc_condensed_enter(self, meeting, position);
    if (self->ready->count > first)
        adopt(self, meeting, first);
    return 1;
}

static fc_meeting *open_meeting(fc_routines *self, fc_job_state *job, fc_call_site *site, int index,
                                int track)
{
    const fc_group *group = &site->request.grouping->groups[index];
    fc_group_state *state = &job->groups[site->request.grouping->number][index];
    const fc_call_form *form = &site->forms[group->shape];
    fc_meeting *meeting = g_malloc(sizeof *meeting + group->size * sizeof(int));
    *meeting = (fc_meeting){.job = job,
                            .group = group,
                            .state = state,
                            .form = form,
                            .track = track,
                            .context = (uint16_t)(OF_MEETING | track << TRACK_SHIFT |
                                                  state->serial++ % (1 << TRACK_SHIFT))};
    memset(meeting->own_unfinished, NOT_ENTERED, group->size * sizeof(int));
    fc_condensed_open(self, meeting, site, index);
    if (!meeting->condensed)
        meeting->inner = fc_plan_program(self->diagnostics, form->plan);
    for (int i = 0; meeting->inner && i < meeting->inner->switches; i++)
        start_inner(self, meeting, group->size + i);
    return meeting;
}

static void close_if_over(fc_meeting *meeting)
{
    if (meeting->unfinished || meeting->entered < meeting->group->size)
        return;
    fc_meeting **link = &meeting->state->meetings;
    while (*link != meeting)
        link = &(*link)->next;
    *link = g_steal_pointer(&meeting->next);
    fc_meetings_free(meeting);
}

bool fc_meeting_enter(fc_routines *self, fc_track_state *track, fc_call_site *site)
{
    const fc_member_state *member = &self->members[track->rank];
    const fc_grouping *grouping = site->request.grouping;
    int index = grouping->group_of[member->member],
        position = grouping->position_of[member->member], number = (int)(track - member->tracks);
    if (index < 0 || grouping->groups[index].size == 1)
        return false;
    fc_meeting **link = &member->job->groups[grouping->number][index].meetings;
    while (*link && ((*link)->track != number || (*link)->own_unfinished[position] != NOT_ENTERED))
        link = &(*link)->next;
    if (!*link)
        *link = open_meeting(self, member->job, site, index, number);
    fc_meeting *meeting = track->meeting = *link;
    track->position = position;
    meeting->entered++;
    int busy = meeting->own_unfinished[position] =
        meeting->inner       ? start_inner(self, meeting, position)
        : meeting->condensed ? enter_condensed(self, meeting, position)
                             : 1;
    close_if_over(meeting);
    return busy > 0;
}

static void release(fc_routines *self, const fc_meeting *meeting, int position)
{
    fc_track_state *track =
        &self->members[fc_meeting_endpoint(meeting, position)].tracks[meeting->track];
    fc_track_release(self, track, track->tasks[track->next - 1].activity);
}

static void exit_condensed(fc_routines *self, fc_meeting *meeting, int first, int count)
{
    for (int position = first; position < first + count; position++) {
        fc_condensed_exit(self, meeting, position);
        release(self, meeting, position);
    }
}

static void go_on_inner(fc_routines *self, fc_meeting *meeting, const fc_op *op, int position)
{
    fc_op own = *op;
    own.rank = position;
    own.context = 0;
    int first = self->ready->count;
    meeting->inner->finished(meeting->inner, &own, self->now, self->ready);
    int added = adopt(self, meeting, first);
    if (position < meeting->group->size && (meeting->own_unfinished[position] += added - 1) == 0)
        release(self, meeting, position);
}

int fc_meeting_track(const fc_op *op)
{
    return (op->context - OF_MEETING) >> TRACK_SHIFT;
}

static const fc_track_state *track_of(const fc_routines *self, const fc_op *op)
{
    return &self->members[op->rank].tracks[fc_meeting_track(op)];
}

void fc_meeting_finished(fc_routines *self, const fc_op *op)
{
    fc_meeting *meeting = NULL;
    int position = 0;
    if (op->rank < self->program.ranks) {
        const fc_track_state *track = track_of(self, op);
        meeting = track->meeting;
        position = track->position;
    } else {
        meeting = ((fc_group_state *)self->switch_groups->pdata[op->rank - self->program.ranks])
                      ->meetings;
        while (meeting->context != op->context)
            meeting = meeting->next;
        position = position_of_switch(meeting, op->rank);
    }
    meeting->unfinished--;
    if (meeting->inner)
        go_on_inner(self, meeting, op, position);
    else
        exit_condensed(self, meeting, position, (int)op->token);
    close_if_over(meeting);
}

fc_causes fc_meeting_apportion(const fc_routines *self, const fc_op *op)
{
    const fc_meeting *meeting = track_of(self, op)->meeting;
    return meeting->condensed ? fc_condensed_causes(meeting) : fc_causes_only(FC_CAUSE_OVERHEAD);
}

void fc_meetings_free(fc_meeting *first)
{
    for (fc_meeting *next; first; first = next) {
        next = first->next;
        g_clear_pointer(&first->inner, fc_program_free);
        g_free(first->condensed);
        g_free(first);
    }
}
