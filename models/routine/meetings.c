/* Runs the calls of a program of routines. A meeting is one call by one group.
 *
 * A call that is simulated message by message is a program of its own, which each member enters and
 * leaves in its own time. A condensed one starts when the last member has entered, and releases
 * them all together. Either way its operations number the ranks as the call does, and are
 * translated. */
#include "models/collective/run.h"
#include "models/routine/running.h"

/* A context has this mark, the track and the group's serial number of the call. */
enum { OF_MEETING = 1 << 15, TRACK_SHIFT = 12, NOT_ENTERED = -1 };

/* Each track's calls have connections of their own, so that none fills the buffers of another. */
static const uint8_t FIRST_CHANNEL[FC_CALL_TRACKS] = {0, 32, 128, 160};

struct fc_meeting {
    fc_meeting *next;
    fc_job_state *job;
    const fc_group *group;
    fc_group_state *state;
    const fc_call_form *form;
    fc_program *inner; /* NULL when it is condensed */
    uint16_t context;
    bool flowing;
    int track, entered, unfinished;
    int own_unfinished[]; /* of each member */
};

static int network_switches(const fc_meeting *meeting)
{
    return fc_plan_network_switches(meeting->form->plan);
}

static int endpoint_of(const fc_meeting *meeting, int position)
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

/* Translates the operations from `first` on, and returns how many they are. */
static int adopt(fc_routines *self, fc_meeting *meeting, int first)
{
    for (fc_op *op = self->ready->items + first; op < self->ready->items + self->ready->count;
         op++) {
        op->ready = self->now;
        op->rank = endpoint_of(meeting, op->rank);
        op->peer = endpoint_of(meeting, op->peer);
        op->context = meeting->context;
        op->cpu += self->first_cpu[meeting->track];
        op->channel += FIRST_CHANNEL[meeting->track];
        op->style = op->style ? meeting->form->style : 0;
        if (op->kind != FC_OP_SEND || !meeting->inner)
            continue;
        meeting->job->sent.messages++;
        if (fc_routines_node(self, op->rank) != fc_routines_node(self, op->peer))
            meeting->job->sent.network_bytes += (double)op->bytes;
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

static void pause_for(fc_routines *self, fc_meeting *meeting, double seconds)
{
    fc_ops_add(self->ready, (fc_op){.kind = FC_OP_PAUSE, .seconds = seconds});
    adopt(self, meeting, self->ready->count - 1);
}

static fc_meeting *open_meeting(fc_routines *self, fc_job_state *job, const fc_call_site *site,
                                int index, int track)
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
    if (form->condensed) {
        job->sent.messages += form->tally.messages;
        job->sent.network_bytes += form->tally.network_bytes;
        job->condensed += form->tally.messages - form->condensed->flows->len;
    } else if (form->plan) {
        meeting->inner = fc_plan_program(self->reader, form->plan);
    }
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

bool fc_meeting_enter(fc_routines *self, fc_track_state *track, const fc_call_site *site)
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
        meeting->inner ? start_inner(self, meeting, position) : 1;
    if (!meeting->inner && meeting->entered == meeting->group->size)
        pause_for(self, meeting, meeting->form->condensed ? meeting->form->condensed->pause_s : 0);
    close_if_over(meeting);
    return busy > 0;
}

static void release(fc_routines *self, const fc_meeting *meeting, int position)
{
    fc_track_state *track = &self->members[endpoint_of(meeting, position)].tracks[meeting->track];
    fc_track_release(self, track, track->tasks[track->next - 1].activity);
}

static void go_on_condensed(fc_routines *self, fc_meeting *meeting)
{
    const fc_condensed *condensed = meeting->form->condensed;
    if (!meeting->flowing && condensed && condensed->flows->len) {
        int first = self->ready->count;
        fc_flows_issue(condensed->flows, self->ready);
        adopt(self, meeting, first);
        pause_for(self, meeting, condensed->least_s);
        meeting->flowing = true;
    }
    for (int position = 0; meeting->unfinished == 0 && position < meeting->group->size; position++)
        release(self, meeting, position);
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

static const fc_track_state *track_of(const fc_routines *self, const fc_op *op)
{
    return &self->members[op->rank].tracks[(op->context - OF_MEETING) >> TRACK_SHIFT];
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
        go_on_condensed(self, meeting);
    close_if_over(meeting);
}

/* A meeting's pauses are those of its first rank. */
fc_causes fc_meeting_apportion(const fc_routines *self, const fc_op *op)
{
    const fc_meeting *meeting = track_of(self, op)->meeting;
    const fc_condensed *condensed = meeting->form->condensed;
    if (op->kind != FC_OP_PAUSE || !condensed)
        return fc_causes_only(FC_CAUSE_OVERHEAD);
    return meeting->flowing ? condensed->least_causes : condensed->pause_causes;
}

void fc_meetings_free(fc_meeting *first)
{
    for (fc_meeting *next; first; first = next) {
        next = first->next;
        g_clear_pointer(&first->inner, fc_program_free);
        g_free(first);
    }
}
