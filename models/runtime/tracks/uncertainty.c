/* Passes uncertainty along the dependencies of a program of routines.
 *
 * A track's uncertainty is how far its clock may be from that of a run without shortcuts. When a
 * track waits for two things, the one that came earlier had slack, and only its uncertainty beyond
 * that slack is passed on. So a call that is hidden behind computation adds none. */
#include "models/runtime/tracks/state.h"

static fc_ticks latest_possible(const fc_track_state *track)
{
    return track->clock.time + track->clock.uncertainty;
}

void fc_uncertainty_join(fc_track_state *track, const fc_track_state *other, fc_ticks now)
{
    fc_ticks latest = MAX(latest_possible(track), latest_possible(other));
    track->clock = (fc_uncertain_clock){now, MAX(latest - now, 0)};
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
    fc_ticks matched = MAX(track->clock.time, member->last_sent),
             latest = MAX(latest_possible(track), member->latest_possible);
    track->clock.uncertainty = MAX(latest - matched, 0);
}

fc_uncertain_clock *fc_uncertainty_clock_of(fc_program *program, int rank, int stream)
{
    return &((fc_routines *)program)->members[rank].tracks[stream - fc_stream_of_track(0)].clock;
}

void fc_uncertainty_send(fc_program *program, const fc_op *send, fc_ticks end, fc_ticks added)
{
    const fc_routines *self = (const fc_routines *)program;
    fc_track_state *track = fc_track_of_token(self, send->token);
    fc_member_state *receiver = &self->members[send->peer];
    track->clock.uncertainty += added;
    receiver->latest_possible = MAX(receiver->latest_possible, end + track->clock.uncertainty);
    receiver->last_sent = MAX(receiver->last_sent, end);
}

/* Every asynchronous worker counts. Others count only as far as they could be the last to finish.
 */
double fc_uncertainty_of_job(const fc_routines *self, const fc_job_state *job)
{
    fc_ticks end = 0, elapsed = 0, latest = 0, most = 0;
    for (int worker = 0; worker < job->routine->workers; worker++) {
        const fc_member_state *member = fc_state_of_worker(self, job, worker);
        fc_ticks own = member->tracks[FC_MAIN_TRACK].clock.uncertainty;
        end = MAX(end, member->account.clock);
        elapsed = MAX(elapsed, member->account.clock - member->began);
        latest = MAX(latest, member->account.clock + own);
        most = MAX(most, own);
    }
    return elapsed > 0 ? (job->routine->asynchronous ? most : latest - end) / elapsed : 0;
}
