/* Simulates one replica of a model in place of all that are alike (likeness.c).
 *
 * A worker that is simulated leads those that it stands for. These followers run no tracks. They
 * only take part in the calls that span replicas, which must all be condensed: they enter with
 * their leader, and it leaves with the last of them. */
#include "models/runtime/tracks/state.h"

static bool groups_span_replicas(const fc_routine *routine, const fc_grouping *grouping)
{
    for (int worker = 0; worker < routine->workers; worker++) {
        int group = grouping->group_of[worker];
        if (group >= 0 &&
            routine->replica_of[worker] != routine->replica_of[grouping->groups[group].members[0]])
            return true;
    }
    return false;
}

/* Marks the sites that span replicas. False if one of their calls cannot be condensed. */
static bool mark_sites(const fc_job_state *job)
{
    bool can = true;
    for (guint i = 0; i < job->sites->len; i++) {
        fc_call_site *site = job->sites->pdata[i];
        const fc_grouping *grouping = site->request.grouping;
        site->condensed.spans_replicas = groups_span_replicas(job->routine, grouping);
        for (int group = 0; site->condensed.spans_replicas && group < grouping->count; group++)
            can &= !site->prepared[group] || fc_can_condense(site->prepared[group]);
    }
    return can;
}

/* A later attempt simulates some calls, and so needs all their members. */
static bool may_have_followers(const fc_routines *self)
{
    const fc_routine *routine = self->jobs->routine;
    const fc_attempt *attempt = self->condenser_client.attempt;
    return routine->replica_of && self->routines->len == 1 && attempt->number == 0 &&
           !attempt->is_observed && !fc_noise_is_on(&self->platform->noise) &&
           !self->program.shares_node_resources && routine->stagger_s == 0 &&
           (int)routine->locations->len == routine->workers;
}

void fc_replicas_choose_leaders(fc_routines *self, fc_fabric *fabric)
{
    fc_job_state *job = self->jobs;
    g_autofree int *first_alike = self->is_contended && may_have_followers(self) && mark_sites(job)
                                      ? fc_find_alike_workers(self, fabric)
                                      : NULL;
    if (!first_alike)
        return;
    for (int worker = job->routine->workers; worker-- > 0;) {
        fc_member_state *member = &self->members[job->ranks[worker]],
                        *leader = &self->members[job->ranks[first_alike[worker]]];
        if (member == leader)
            continue;
        member->leader = leader;
        member->next_follower = leader->next_follower;
        leader->next_follower = member;
        leader->followers++;
        job->followers++;
    }
    job->lagging -= job->followers;
    for (guint i = 0; i < job->sites->len; i++) {
        fc_call_site *site = job->sites->pdata[i];
        bool must_condense = site->condensed.spans_replicas && site->messages > 0;
        site->is_condensed |= must_condense;
        self->condenser_client.spans_nodes |= must_condense;
    }
}

void fc_replicas_enter(fc_routines *self, fc_track_state *track, const fc_call_site *site,
                       fc_call_entry entry)
{
    const fc_member_state *leader = &self->members[track->rank];
    g_assert(track->call.members == 0);
    track->call = (fc_followed_call){leader->followers + 1, FC_NEVER, 0};
    for (fc_member_state *follower = leader->next_follower; follower;
         follower = follower->next_follower) {
        follower->tracks[track - leader->tracks].clock = track->clock;
        entry.position = site->request.grouping->position_of[follower->member];
        fc_calls_enter(self->calls, &entry, self->now, self->ready);
    }
}

/* Those that left first would have gone on that much sooner. */
bool fc_replicas_leave(fc_routines *self, fc_track_state *track, int rank)
{
    const fc_member_state *leader = &self->members[track->rank];
    fc_followed_call *call = &track->call;
    call->first_exit = MIN(call->first_exit, self->now);
    call->uncertainty = MAX(call->uncertainty,
                            self->members[rank].tracks[track - leader->tracks].clock.uncertainty);
    if (--call->members > 0)
        return false;
    track->clock.uncertainty = call->uncertainty + self->now - call->first_exit;
    track->held_back += self->now - call->first_exit;
    return true;
}

double fc_replicas_held_back(const fc_routines *self)
{
    double most = 0;
    for (const fc_member_state *member = self->members;
         member < self->members + self->program.ranks; member++)
        for (int i = 0; member->followers && i < member->track_count; i++)
            most = MAX(most,
                       member->tracks[i].held_back / MAX(member->account.clock - member->began, 1));
    return most;
}
