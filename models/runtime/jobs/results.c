/* Reports each job's mean round. */
#include "base/rows.h"
#include "models/runtime/jobs/state.h"

/* What the executor would report of the round if it were the whole run. */
static json_t *measure_round(const fc_shared_job *job)
{
    int ranks = job->program->ranks;
    json_t *rank_times = job->setup->reports_ranks ? json_array() : NULL;
    fc_ticks last = 0, sum = 0;
    for (int rank = 0; rank < ranks; rank++) {
        last = MAX(last, job->rank_ends[rank]);
        sum += job->rank_ends[rank];
        if (rank_times)
            json_array_append_new(rank_times, json_real(fc_to_seconds(job->rank_ends[rank])));
    }
    return json_pack("{sfsfsIsosiso*}", "time_s", fc_to_seconds(last), "mean_rank_time_s",
                     fc_to_seconds(sum / ranks), "messages", (json_int_t)job->messages,
                     "network_bytes", fc_json_count(job->network_bytes), "skipped_messages", 0,
                     "rank_time_s", rank_times);
}

/* Makes `mean` that of `count` values, of which `latest` is the last. Counts and texts stay those
 * of the first. */
static void add_to_mean(json_t *mean, const json_t *latest, int count)
{
    if (json_is_real(mean))
        json_real_set(mean, json_real_value(mean) +
                                (json_number_value(latest) - json_real_value(mean)) / count);
    for (size_t i = 0; i < json_array_size(mean); i++)
        add_to_mean(json_array_get(mean, i), json_array_get(latest, i), count);
    for (void *entry = json_object_iter(mean); entry; entry = json_object_iter_next(mean, entry))
        add_to_mean(json_object_iter_value(entry),
                    json_object_get(latest, json_object_iter_key(entry)), count);
}

void fc_jobs_report_round(fc_shared_job *job)
{
    g_autoptr(json_t) round = measure_round(job);
    if (job->program->report)
        job->program->report(job->program, round);
    if (job->mean)
        add_to_mean(job->mean, round, job->rounds);
    else
        job->mean = json_deep_copy(round);
    if (job->program->extrapolated)
        json_object_set_new(job->mean, "extrapolated", json_true());
}

/* Under LogGP a rank's CPU may be busy beyond its last operation, which only the executor knows. */
static void report_last_round(fc_shared_job *job, const json_t *rank_times)
{
    for (int rank = 0; rank < job->program->ranks; rank++) {
        double end_s = json_number_value(json_array_get(rank_times, job->endpoints[rank]));
        job->rank_ends[rank] = MAX(job->rank_ends[rank], fc_to_ticks(end_s) - job->began);
    }
    fc_jobs_report_round(job);
    json_object_update_new(job->mean, json_pack("{sisf}", "rounds", job->rounds, "alone_share",
                                                job->running > 0 ? job->alone / job->running : 0));
}

static double time_of(const fc_shared_job *job)
{
    return job->setup->time_share * fc_json_get_number(job->mean, "time_s");
}

static const fc_shared_job *slowest_job(const fc_jobs *self)
{
    const fc_shared_job *slowest = NULL;
    for (const fc_shared_job *job = self->jobs; job < self->jobs + self->count; job++)
        if (job->mean && (!slowest || time_of(job) > time_of(slowest)))
            slowest = job;
    g_assert(slowest);
    return slowest;
}

void fc_jobs_report(const fc_program *program, json_t *result)
{
    const fc_jobs *self = (const fc_jobs *)program;
    json_t *results = json_array();
    for (fc_shared_job *job = self->jobs; job < self->jobs + self->count; job++) {
        if (job->setup->is_absent)
            continue;
        report_last_round(job, json_object_get(result, "rank_time_s"));
        json_array_append(results, job->mean);
    }
    if (fc_rows_any_true(results, "extrapolated"))
        json_object_set_new(result, "extrapolated", json_true());
    json_object_del(result, "rank_time_s");
    json_object_del(result, "mean_rank_time_s");
    json_object_update_new(
        result, json_pack("{sfso}", "time_s", time_of(slowest_job(self)), "job_results", results));
}

/* Marks the ranks that the slowest job's own time is about. */
void fc_jobs_mark_timed(const fc_program *program, bool *is_timed)
{
    const fc_shared_job *job = slowest_job((const fc_jobs *)program);
    const fc_program *own = job->program;
    g_autofree bool *marks = g_new(bool, own->ranks);
    memset(marks, true, own->ranks * sizeof *marks);
    if (own->mark_timed)
        own->mark_timed(own, marks);
    memset(is_timed, false, program->ranks * sizeof *is_timed);
    for (int rank = 0; rank < own->ranks; rank++)
        is_timed[job->endpoints[rank]] = marks[rank];
}
