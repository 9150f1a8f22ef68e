/* Reports a replay of a traced GPU job. Times and traffic are those of one step. */
#include "models/workload/replay/gpu/fixed_replay.h"
#include "models/workload/replay/gpu/matching.h"
#include "models/workload/replay/gpu/run.h"
#include "models/workload/replay/gpu/steps.h"

static void set_time(json_t *object, const char *key, double seconds)
{
    json_object_set_new(object, key, json_real(fc_to_seconds(fc_to_ticks(seconds))));
}

static void set_if_known(json_t *object, const char *key, double seconds)
{
    if (seconds > 0)
        set_time(object, key, seconds);
}

/* What the calls of one group add up to in a step. */
typedef struct {
    double calls, bytes, time_s, least_s;
} call_sums;

/* `collective` is FC_COLLECTIVE_COUNT for all of them. */
static call_sums sum_calls(const fc_gpu_run *self, int number, fc_collective_id collective)
{
    const fc_job_group *group = fc_gpu_job_group(self->job, number);
    double share = 1.0 / MAX(self->recording->trace->steps, 1);
    call_sums sums = {0};
    for (guint i = 0; self->groups[number].calls && i < group->calls->len; i++) {
        const fc_job_call *call = fc_job_call_at(group, i);
        if (collective != FC_COLLECTIVE_COUNT && call->collective != collective)
            continue;
        sums.calls += share;
        sums.bytes += share * (double)call->bytes;
        sums.time_s += share * fc_to_seconds(self->groups[number].calls[i].least);
        sums.least_s += share * call->least_s;
    }
    return sums;
}

/* The collectives of rank 0, by group and kind. */
static json_t *list_collectives(const fc_gpu_run *self)
{
    const fc_rank_graph *graph = self->job->graphs[0];
    json_t *rows = json_array();
    for (int i = 0; i < (int)graph->groups->len; i++) {
        int number = self->job->groups_of[0][i];
        const char *name = fc_group_name(fc_graph_group_at(graph, i));
        for (int id = 0; number != FC_NO_GROUP && id < FC_COLLECTIVE_COUNT; id++) {
            call_sums sums = sum_calls(self, number, id);
            if (sums.calls == 0)
                continue;
            json_t *row =
                json_pack("{ssss*sisfso}", "collective", fc_collectives[id].name, "group",
                          *name ? name : NULL, "ranks",
                          (int)fc_gpu_job_group(self->job, number)->members->len, "calls",
                          round(sums.calls * 1e6) / 1e6, "bytes", fc_json_count(round(sums.bytes)));
            set_time(row, "time_s", sums.time_s);
            set_if_known(row, "recorded_least_s", sums.least_s);
            json_array_append_new(rows, row);
        }
    }
    return rows;
}

static void report_collectives(const fc_gpu_run *self, json_t *result)
{
    int ranks = self->job->ranks;
    g_autofree double *own_s = g_new0(double, ranks);
    for (int number = 0; number < (int)self->job->groups->len; number++) {
        const GArray *members = fc_gpu_job_group(self->job, number)->members;
        double time_s = sum_calls(self, number, FC_COLLECTIVE_COUNT).time_s;
        for (guint i = 0; i < members->len; i++)
            own_s[fc_rank_at(members, i)] += time_s;
    }
    json_t *times = json_array();
    double mean_s = 0;
    for (int rank = 0; rank < ranks; rank++) {
        json_array_append_new(times, json_real(own_s[rank]));
        mean_s += own_s[rank] / ranks;
    }
    set_time(result, "collective_s", mean_s);
    json_object_set_new(result, "rank_collective_s", times);
    json_t *rows = list_collectives(self);
    json_object_set(result, "collectives", json_array_size(rows) ? rows : NULL);
    json_decref(rows);
}

static double report_step(const fc_gpu_run *self, json_t *result)
{
    int ranks = self->job->ranks;
    g_assert(ranks > 0);
    g_autofree fc_rank_span *spans = g_new0(fc_rank_span, ranks);
    g_autofree double *own_s = g_new0(double, ranks);
    for (int rank = 0; rank < ranks; rank++) {
        spans[rank] = fc_span_at_start(self->job->graphs[rank]);
        spans[rank].host_end_s = fc_to_seconds(self->ranks[rank].host_end);
        spans[rank].end_s = fc_to_seconds(self->ranks[rank].end);
    }
    double time_s = fc_step_time_s(self->recording->trace, spans, ranks, own_s), mean_s = 0;
    json_t *times = json_array();
    for (int rank = 0; rank < ranks; rank++) {
        json_array_append_new(times, json_real(fc_to_seconds(fc_to_ticks(own_s[rank]))));
        mean_s += own_s[rank] / ranks;
    }
    set_time(result, "time_s", time_s);
    set_time(result, "mean_rank_time_s", mean_s);
    json_object_set_new(result, "rank_time_s", times);
    return time_s;
}

/* The step of the ranks that ran, on a network without any cost. */
static double free_step_s(const fc_gpu_run *self)
{
    const fc_gpu_recording *recording = self->recording;
    return self->scaled_job ? fc_fixed_replay_s(self->diagnostics, recording->trace, recording->job,
                                                self->scaled_job, FC_FREE_COMMUNICATION)
                            : recording->free_s;
}

/* Exposed communication is what a free network would save. What remains, beside the GPU's work, is
 * time in which the GPU waits for its host or for slower ranks. */
static void report_split(const fc_gpu_run *self, double time_s, json_t *result)
{
    int steps = MAX(self->recording->trace->steps, 1);
    double share = 1.0 / self->job->ranks / steps, compute_s = 0, busiest_s = 0, kept_s = 0,
           free_s = free_step_s(self);
    free_s = MIN(free_s, time_s);
    for (int rank = 0; rank < self->job->ranks; rank++) {
        compute_s += share * self->job->graphs[rank]->compute_s;
        busiest_s = MAX(busiest_s, self->job->graphs[rank]->compute_s / steps);
        kept_s += share * self->job->graphs[rank]->kept_s;
    }
    compute_s = MIN(compute_s, free_s);
    set_time(result, "compute_s", compute_s);
    set_time(result, "busiest_compute_s", MIN(busiest_s, free_s));
    set_time(result, "communication_s", time_s - free_s);
    set_if_known(result, "kept_s", MIN(kept_s, free_s - compute_s));
    set_time(result, "idle_s", MAX(free_s - compute_s - kept_s, 0));
}

void fc_gpu_run_report(const fc_program *program, json_t *result)
{
    static const char *const traffic[] = {"messages", "network_bytes", "skipped_messages"};
    const fc_gpu_run *self = (const fc_gpu_run *)program;
    const fc_gpu_recording *recording = self->recording;
    const fc_gpu_trace *trace = recording->trace;
    for (int rank = 0; rank < self->job->ranks && fc_is_ok(self->diagnostics); rank++)
        if (self->ranks[rank].finished < self->job->graphs[rank]->nodes->len)
            g_set_error(&self->diagnostics->error, FC_ERROR, FC_ERROR_STUCK,
                        "%s: rank %d waits for ever in a collective, since the ranks without files "
                        "do not fit the others; give all the files",
                        trace->at.source, rank);
    if (!fc_is_ok(self->diagnostics))
        return;
    report_split(self, report_step(self, result), result);
    report_collectives(self, result);
    for (size_t i = 0; i < G_N_ELEMENTS(traffic); i++)
        json_object_set_new(
            result, traffic[i],
            fc_json_count(round(fc_json_get_number(result, traffic[i]) / MAX(trace->steps, 1))));
    set_if_known(result, "recorded_s", recording->step_s);
    set_if_known(result, "recorded_least_s", recording->least_s);
    set_if_known(result, "recorded_replay_s", recording->replayed_s);
    json_object_update_new(result,
                           json_pack("{sssisisiss*}", "trace_format", trace->format, "trace_files",
                                     (int)trace->graphs->len, "recorded_ranks", trace->world,
                                     "steps", trace->steps, "recorded_device", trace->device));
}
