/* Adds to a step the repetitions that were not simulated, at the pace of those that were. */
#include "models/runtime/tracks/state.h"

static const fc_account *account_at(const fc_routines *self, const fc_job_state *job, int worker,
                                    int mark)
{
    return &g_array_index(fc_state_of_worker(self, job, worker)->marks, fc_account, mark);
}

void fc_repeats_mark(fc_member_state *member)
{
    if (!member->marks)
        member->marks = g_array_new(FALSE, FALSE, sizeof(fc_account));
    g_array_append_val(member->marks, member->account);
}

/* Gives the mean time of a repetition, and returns the furthest that any worker was from it.
 * Workers that wait for one another all go at one pace, so the rest will stay within that range. */
static fc_ticks measure(const fc_routines *self, const fc_job_state *job, fc_repeat repeat,
                        fc_ticks *mean)
{
    fc_ticks least = FC_NEVER, most = 0, sum = 0;
    for (int worker = 0; worker < job->routine->workers; worker++)
        for (int mark = repeat.first_mark; mark < repeat.first_mark + repeat.measured; mark++) {
            fc_ticks taken = account_at(self, job, worker, mark + 1)->clock -
                             account_at(self, job, worker, mark)->clock;
            least = MIN(least, taken);
            most = MAX(most, taken);
            sum += taken;
        }
    *mean = sum / ((double)job->routine->workers * repeat.measured);
    return MAX(most - *mean, *mean - least);
}

/* Interruptions that are too rare to have shown in the measured repetitions may still fall into the
 * others, and each can hold up all the workers. Their number follows Poisson's law. */
static fc_ticks unseen_noise(const fc_routines *self, const fc_job_state *job, fc_repeat repeat,
                             fc_ticks mean)
{
    enum { ENOUGH_SEEN = 8, DEVIATIONS = 4 };
    if (self->platform->noise.interval_s == 0)
        return 0;
    double each = job->routine->workers * fc_to_seconds(mean) / self->platform->noise.interval_s,
           expected = each * repeat.measured < ENOUGH_SEEN ? each * repeat.left_out : 0;
    return (expected + DEVIATIONS * sqrt(expected)) *
           fc_to_ticks(self->platform->noise.interruption_s);
}

static void extend(fc_routines *self, fc_job_state *job, fc_repeat repeat, fc_ticks mean)
{
    double times = repeat.left_out / repeat.measured;
    for (int worker = 0; worker < job->routine->workers; worker++) {
        if (self->members[job->ranks[worker]].leader)
            continue;
        fc_account *total = &self->members[job->ranks[worker]].counted;
        const fc_account *first = account_at(self, job, worker, repeat.first_mark),
                         *last = account_at(self, job, worker, repeat.first_mark + repeat.measured);
        total->clock += repeat.left_out * mean;
        for (int i = 0; i < FC_ACTIVITY_COUNT; i++)
            total->spent[i] += times * (last->spent[i] - first->spent[i]);
        double messages = times * (last->sent.messages - first->sent.messages);
        job->sent.messages += messages;
        job->skipped_messages += messages;
        job->sent.network_bytes += times * (last->sent.network_bytes - first->sent.network_bytes);
    }
}

double fc_repeats_extend(fc_routines *self, fc_job_state *job)
{
    const GArray *repeats = job->routine->repeats;
    g_assert(repeats->len == 0 || job->routine->steps == 1);
    fc_ticks uncertainty = 0;
    for (guint i = 0; i < repeats->len; i++) {
        fc_repeat repeat = g_array_index(repeats, fc_repeat, i);
        fc_ticks mean = 0;
        uncertainty += repeat.left_out * measure(self, job, repeat, &mean);
        uncertainty += unseen_noise(self, job, repeat, mean);
        extend(self, job, repeat, mean);
    }
    return uncertainty > 0 ? uncertainty / self->members[job->ranks[0]].counted.clock : 0;
}
