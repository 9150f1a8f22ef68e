/* Reads the trace of a GPU job in either format, and says what a replay of it loses. */
#include "models/workload/replay/gpu/recording.h"

#include <math.h>

#include "models/workload/replay/gpu/chakra/chakra.h"
#include "models/workload/replay/gpu/fixed_replay.h"
#include "models/workload/replay/gpu/pytorch/pytorch.h"
#include "models/workload/replay/gpu/steps.h"

int fc_gpu_recording_world(fc_diagnostics *diagnostics, const char *path, fc_gpu_format format)
{
    return (format == FC_CHAKRA_TRACE ? fc_chakra_world : fc_pytorch_world)(diagnostics, path);
}

void fc_gpu_recording_free(void *memory)
{
    fc_gpu_recording *self = memory;
    g_clear_pointer(&self->job, fc_gpu_job_free);
    g_clear_pointer(&self->trace, fc_gpu_trace_free);
    g_free(self->rank_step_s);
    g_free(self->rank_least_s);
    g_free(self);
}

static void sum_recorded_times(fc_gpu_recording *self)
{
    int files = (int)self->trace->graphs->len;
    g_autofree fc_rank_span *spans = g_new0(fc_rank_span, files);
    self->rank_step_s = g_new0(double, files);
    self->rank_least_s = g_new0(double, files);
    for (int file = 0; file < files; file++) {
        const fc_rank_graph *graph = fc_gpu_trace_graph(self->trace, file);
        spans[file] = (fc_rank_span){graph->late_s, graph->late_s + graph->recorded.start_s,
                                     graph->late_s + graph->recorded.host_end_s,
                                     graph->late_s + graph->recorded.end_s};
        for (guint i = 0; i < graph->calls->len; i++) {
            const fc_traced_call *call = fc_graph_call_at(graph, i);
            const fc_job_group *group =
                fc_gpu_job_group(self->job, self->job->groups_of[graph->rank][call->group]);
            self->rank_least_s[file] +=
                fc_job_call_at(group, call->serial)->least_s / MAX(self->trace->steps, 1);
        }
        self->least_s += self->rank_least_s[file] / files;
    }
    self->step_s = fc_step_time_s(self->trace, spans, files, self->rank_step_s);
}

static void warn_of_stand_ins(fc_diagnostics *diagnostics, const fc_gpu_trace *trace)
{
    g_autoptr(GArray) missing = fc_ranks_in_steps(0, 1, 0);
    for (int rank = 0; rank < trace->world; rank++)
        if (!fc_gpu_trace_has_file(trace, rank))
            g_array_append_val(missing, rank);
    if (missing->len == 0)
        return;
    g_autofree char *ranks = fc_ranks_text(missing);
    g_autofree char *which =
        trace->graphs->len == 1
            ? g_strdup_printf("the file of rank %d stands for all %d ranks",
                              fc_gpu_trace_graph(trace, 0)->rank, trace->world)
            : g_strdup_printf("rank%s %s of %d %s no file, so other ranks' files stand in",
                              missing->len > 1 ? "s" : "", ranks, trace->world,
                              missing->len > 1 ? "have" : "has");
    fc_warn(diagnostics, trace->at,
            "%s. That loses the waiting for slower ranks, so the step may come out too short, "
            "while the recorded collectives still include it",
            which);
}

static void warn_of_kept(fc_diagnostics *diagnostics, const fc_gpu_trace *trace)
{
    static const char *const subjects[FC_KEPT_CAUSES] = {
        [FC_KEPT_FOREIGN] = "communication that is not NCCL's keeps its recorded time",
        [FC_KEPT_NO_PEER] =
            "sends and receives whose peer is not named, or has no file, keep their recorded time",
        [FC_KEPT_NO_SIZE] =
            "NCCL's kernels without a size, as in a CUDA graph, keep their recorded time"};
    for (int cause = 0; cause < FC_KEPT_CAUSES; cause++) {
        g_autoptr(GString) names = g_string_new(NULL);
        for (guint i = 0; i < trace->kept[cause]->len; i++)
            g_string_append_printf(names, "%s%s", i ? ", " : "",
                                   (const char *)trace->kept[cause]->pdata[i]);
        if (names->len > 0)
            fc_warn(diagnostics, trace->at, "%s, waiting included, on any network: %s",
                    subjects[cause], names->str);
    }
}

/* The check that the dependencies were understood. It needs the recorded computation. */
static void check_replay(fc_diagnostics *diagnostics, fc_gpu_recording *self)
{
    static const double MOST_ERROR = 0.05;
    const fc_trace_options *options = &self->trace->options;
    if (self->step_s == 0 || options->compute_scale != 1 || options->host_scale != 1)
        return;
    self->replayed_s =
        fc_fixed_replay_s(diagnostics, self->trace, self->job, NULL, FC_RECORDED_COMMUNICATION);
    if (fabs(self->replayed_s / self->step_s - 1) > MOST_ERROR)
        fc_warn(diagnostics, self->trace->at,
                "with its collectives at their recorded times, a replay takes %s where the job "
                "took %s, so the prediction may be as far off; the collectives may have had other "
                "groups, or the files be of different runs",
                fc_format_time(self->replayed_s).text, fc_format_time(self->step_s).text);
}

fc_gpu_recording *fc_gpu_recording_read(fc_diagnostics *diagnostics, const char *path,
                                        fc_trace_options options)
{
    g_autoptr(fc_gpu_recording) self = g_new0(fc_gpu_recording, 1);
    self->trace = (fc_gpu_format_of(path) == FC_CHAKRA_TRACE ? fc_chakra_read : fc_pytorch_read)(
        diagnostics, path, options);
    self->job = self->trace ? fc_gpu_job_recorded(diagnostics, self->trace) : NULL;
    if (!self->job)
        return NULL;
    self->free_s =
        fc_fixed_replay_s(diagnostics, self->trace, self->job, NULL, FC_FREE_COMMUNICATION);
    if (!fc_is_ok(diagnostics))
        return NULL;
    sum_recorded_times(self);
    warn_of_stand_ins(diagnostics, self->trace);
    warn_of_kept(diagnostics, self->trace);
    check_replay(diagnostics, self);
    return g_steal_pointer(&self);
}
