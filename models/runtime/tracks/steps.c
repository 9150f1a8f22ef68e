/* Decides how many steps each routine runs, and reports its mean step.
 *
 * A job that has run its steps goes on until every other job has too, so that each is measured
 * while all the others run. Its extra steps count, except the last, during which the others may
 * stop.
 *
 * Asynchronous workers are treated alike: they start one after another, so a step counts only if it
 * runs after all have done one and before any has stopped. */
#include "models/runtime/tracks/state.h"

static bool has_enough_steps(const fc_routines *self, const fc_job_state *job)
{
    /* Fast workers do not go on for ever for the sake of one that is far slower. */
    enum { MOST_TIMES_AS_MANY = 10, MOST_WARM_UP_STEPS = 20 };
    bool waits_for_workers =
        job->routine->asynchronous && job->lagging > 0 &&
        job->granted < MOST_TIMES_AS_MANY * job->routine->steps + MOST_WARM_UP_STEPS;
    return !waits_for_workers && self->lagging_jobs == (job->lagging > 0);
}

/* The first member to ask decides for all. A step that took no time is never repeated. */
bool fc_steps_go_on(fc_routines *self, fc_job_state *job, int steps)
{
    if (steps == job->granted && !job->closed) {
        job->closed = has_enough_steps(self, job) || self->now == job->granted_at;
        job->granted += !job->closed;
        job->granted_at = self->now;
    }
    return steps < job->granted;
}

static void stop_lagging(fc_routines *self, fc_member_state *worker)
{
    worker->has_done_steps = true;
    if (--worker->job->lagging == 0)
        self->lagging_jobs--;
}

static bool count_asynchronous_step(fc_routines *self, fc_member_state *worker)
{
    fc_job_state *job = worker->job;
    int steps = ++worker->account.steps;
    job->started += steps == 1;
    if (self->lagging_jobs > 0)
        worker->counted = worker->account;
    if (!worker->has_done_steps && worker->uncounted.steps &&
        steps - worker->uncounted.steps == job->routine->steps)
        stop_lagging(self, worker);
    bool goes_on = fc_steps_go_on(self, job, steps);
    if (goes_on && !worker->uncounted.steps && job->started == job->routine->workers)
        worker->uncounted = worker->account;
    if (!goes_on && !worker->has_done_steps)
        stop_lagging(self, worker);
    return goes_on;
}

bool fc_steps_count(fc_routines *self, fc_member_state *member)
{
    fc_job_state *job = member->job;
    bool is_worker = member->member < job->routine->workers;
    if (is_worker && job->routine->asynchronous)
        return count_asynchronous_step(self, member);
    int steps = ++member->account.steps;
    if (is_worker && steps == job->routine->steps)
        stop_lagging(self, member);
    bool goes_on = fc_steps_go_on(self, job, steps);
    if (goes_on || steps <= job->routine->steps)
        member->counted = member->account;
    return goes_on;
}

double fc_steps_progress(const fc_program *program)
{
    const fc_routines *self = (const fc_routines *)program;
    double least = 1;
    for (guint i = 0; i < self->routines->len; i++) {
        const fc_member_state *first = &self->members[self->jobs[i].ranks[0]];
        double steps =
            first->account.steps + (double)first->tracks->done / (first->tracks->count + 1);
        least = MIN(least, steps / self->jobs[i].routine->steps);
    }
    return least;
}

/* Asynchronous workers add up their rates. The activities are means over all the steps done. */
static json_t *mean_step(const fc_routines *self, const fc_job_state *job)
{
    const fc_routine *routine = job->routine;
    double slowest = 0, rates = 0, spent[FC_ACTIVITY_COUNT] = {0}, busy = 0;
    for (int worker = 0; worker < routine->workers; worker++) {
        const fc_member_state *member = fc_state_of_worker(self, job, worker);
        const fc_account *account = &member->counted, *before = &member->uncounted;
        slowest = MAX(slowest, (account->clock - fc_to_ticks(routine->delay_s)) / account->steps);
        int steps = account->steps - before->steps;
        double rate = steps / MAX(account->clock - MAX(before->clock, member->began), 1);
        rates += rate;
        for (int i = 0; i < FC_ACTIVITY_COUNT; i++)
            spent[i] +=
                (account->spent[i] - before->spent[i]) / steps * (routine->asynchronous ? rate : 1);
    }
    for (int i = 0; i < FC_ACTIVITY_COUNT; i++)
        busy += spent[i] /= routine->asynchronous ? rates : routine->workers;
    fc_ticks time = routine->asynchronous ? routine->workers / rates : slowest;
    spent[routine->idle] += MAX(time - busy, 0);
    json_t *step =
        json_pack("{sfsososo}", "time_s", fc_to_seconds(time), "messages",
                  fc_json_count(round(job->sent.messages / job->granted)), "network_bytes",
                  fc_json_count(round(job->sent.network_bytes / job->granted)), "skipped_messages",
                  fc_json_count(round(job->skipped_messages / job->granted)));
    for (int i = 0; i < FC_ACTIVITY_COUNT; i++)
        json_object_set_new(step, fc_activity_keys[i],
                            json_real(fc_to_seconds(
                                fc_whole_ticks(busy > time ? spent[i] * time / busy : spent[i]))));
    return step;
}

void fc_steps_report(const fc_program *program, json_t *result)
{
    static const char *const sums[] = {"messages", "network_bytes", "skipped_messages"};
    const fc_routines *self = (const fc_routines *)program;
    json_object_del(result, "mean_rank_time_s");
    if (self->routines->len == 1) {
        json_object_update_new(result, mean_step(self, self->jobs));
        json_object_update(result, self->jobs->routine->results);
        return;
    }
    json_t *jobs = json_array();
    double longest_s = 0, totals[G_N_ELEMENTS(sums)] = {0};
    for (guint i = 0; i < self->routines->len; i++) {
        json_t *step = mean_step(self, &self->jobs[i]);
        longest_s = MAX(longest_s, fc_json_get_number(step, "time_s"));
        for (size_t j = 0; j < G_N_ELEMENTS(sums); j++)
            json_object_set_new(result, sums[j],
                                fc_json_count(totals[j] += fc_json_get_number(step, sums[j])));
        json_array_append_new(jobs, step);
    }
    json_object_update_new(result, json_pack("{sfso}", "time_s", longest_s, "job_results", jobs));
}

void fc_steps_mark_timed(const fc_program *program, bool *is_timed)
{
    const fc_routines *self = (const fc_routines *)program;
    const fc_job_state *slowest = self->jobs;
    double longest_s = 0;
    for (const fc_job_state *job = self->jobs; job < self->jobs + self->routines->len; job++) {
        g_autoptr(json_t) step = mean_step(self, job);
        slowest = fc_json_get_number(step, "time_s") > longest_s ? job : slowest;
        longest_s = MAX(longest_s, fc_json_get_number(step, "time_s"));
    }
    for (int rank = 0; rank < program->ranks; rank++)
        is_timed[rank] = self->members[rank].job == slowest &&
                         self->members[rank].member < slowest->routine->workers;
}
