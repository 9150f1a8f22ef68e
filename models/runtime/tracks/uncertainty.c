/* Passes uncertainty along the dependencies of a program of routines.
 *
 * A track's uncertainty is how far its clock may be from that of a run without shortcuts. Where it
 * goes on from the later of two times, each counts less the time by which it was the earlier. So
 * what has slack, such as a call that is hidden behind computation, costs nothing. */
#include "models/runtime/tracks/condensed.h"

void fc_uncertainty_join(fc_track_state *track, const fc_track_state *other, fc_ticks now)
{
    fc_ticks latest = MAX(track->clock + track->uncertainty, other->clock + other->uncertainty);
    track->uncertainty = MAX(latest - now, 0);
    track->clock = now;
}

void fc_uncertainty_end_step(fc_member_state *member, fc_ticks now)
{
    fc_track_state *main = &member->tracks[FC_MAIN_TRACK];
    for (int i = 0; i < member->track_count; i++)
        fc_uncertainty_join(main, &member->tracks[i], now);
    for (int i = 0; i < member->track_count; i++)
        fc_uncertainty_join(&member->tracks[i], main, now);
}

/* Which message a receive took is not known here, so all those that came for its member count. */
void fc_uncertainty_receive(const fc_member_state *member, fc_track_state *track)
{
    fc_ticks met = MAX(track->clock, member->mail.sent_at);
    track->uncertainty = MAX(MAX(track->clock + track->uncertainty, member->mail.latest) - met, 0);
}

static fc_ticks *uncertainty_in_call(const fc_routines *self, const fc_op *send, int endpoint)
{
    int ranks = self->program.ranks;
    return endpoint < ranks ? &self->members[endpoint].tracks[fc_meeting_track(send)].uncertainty
                            : &self->condenser->switch_uncertainty[endpoint - ranks];
}

void fc_uncertainty_send(fc_routines *self, const fc_op *send, fc_ticks end, fc_ticks added)
{
    if (send->context) {
        fc_ticks *sender = uncertainty_in_call(self, send, send->rank),
                 *receiver = uncertainty_in_call(self, send, send->peer);
        *sender = *receiver = MAX(*sender + added, *receiver);
        return;
    }
    fc_track_state *track = fc_track_of_task(self, send);
    fc_member_state *receiver = &self->members[send->peer];
    track->uncertainty += added;
    receiver->mail.latest = MAX(receiver->mail.latest, end + track->uncertainty);
    receiver->mail.sent_at = MAX(receiver->mail.sent_at, end);
}

/* Asynchronous workers each count, and others only as far as they could be the last. */
double fc_uncertainty_of_job(const fc_routines *self, const fc_job_state *job)
{
    fc_ticks end = 0, elapsed = 0, latest = 0, most = 0;
    for (int worker = 0; worker < job->routine->workers; worker++) {
        const fc_member_state *member = &self->members[job->ranks[worker]];
        fc_ticks own = member->tracks[FC_MAIN_TRACK].uncertainty;
        end = MAX(end, member->account.clock);
        elapsed = MAX(elapsed, member->account.clock - member->began);
        latest = MAX(latest, member->account.clock + own);
        most = MAX(most, own);
    }
    return elapsed > 0 ? (job->routine->asynchronous ? most : latest - end) / elapsed : 0;
}
