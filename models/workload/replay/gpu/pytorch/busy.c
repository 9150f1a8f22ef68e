/* Measures how long the GPU works: on the profile's steps, and on its backlog, which is the work
 * that was launched before the first step and had not ended by then. */
#include <math.h>

#include "models/workload/replay/gpu/pytorch/profile.h"

static const double S_PER_US = 1e-6;

/* The time for which some stream does work of one of these kinds, in the backlog or else in the
 * steps. That is the sum, over the starts in order, of how far each moves the latest end. Starts
 * and ends may be sorted apart for that. */
static double busy_s(const fc_profile *profile, bool of_backlog, fc_gpu_kind kind,
                     fc_gpu_kind other_kind)
{
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(double));
    for (int i = 0; i < (int)profile->operations->len; i++) {
        const fc_gpu_operation *operation = fc_operation_at(profile, i);
        if (operation->is_earlier == of_backlog && operation->end > profile->start &&
            (operation->kind == kind || operation->kind == other_kind)) {
            g_array_append_val(starts, operation->start);
            g_array_append_val(ends, operation->end);
        }
    }
    fc_sort_numbers(starts);
    fc_sort_numbers(ends);
    double busy = 0, latest = profile->start;
    for (guint i = 0; i < starts->len; i++) {
        busy += g_array_index(ends, double, i) - MAX(g_array_index(starts, double, i), latest);
        latest = g_array_index(ends, double, i);
    }
    return busy * S_PER_US;
}

static double recorded_backlog_s(const fc_profile *profile)
{
    double end = profile->start;
    for (int i = 0; i < (int)profile->operations->len; i++)
        if (fc_operation_at(profile, i)->is_earlier)
            end = MAX(end, fc_operation_at(profile, i)->end);
    return (end - profile->start) * S_PER_US;
}

/* The host's time until it first launches something or waits for the GPU. */
static double undisturbed_s(const fc_profile *profile)
{
    double first = profile->host_waits->len
                       ? g_array_index(profile->host_waits, fc_host_wait, 0).start
                       : profile->end;
    for (int i = 0; i < (int)profile->operations->len; i++)
        if (!fc_operation_at(profile, i)->is_earlier)
            first = MIN(first, fc_operation_at(profile, i)->launch);
    return (first - profile->start) * S_PER_US;
}

/* Without steps, the GPU's time counts from its first operation. What kept it until then is work
 * from before the profiler began. */
static void start_with_gpu(const fc_profile *profile, fc_rank_graph *graph)
{
    double first = INFINITY;
    for (int i = 0; i < (int)profile->operations->len; i++)
        first = MIN(first, fc_operation_at(profile, i)->start);
    if (profile->steps->len == 0)
        graph->backlog_s = graph->recorded.start_s = MAX(first - profile->start, 0) * S_PER_US;
}

/* Of the backlog only the computation is scaled, and not its gaps or its collectives. It grows only
 * into time in which nothing can wait for it, since such a wait would count for the steps. */
double fc_profile_measure_work(const fc_profile *profile, fc_trace_options options,
                               fc_rank_graph *graph)
{
    graph->compute_s = busy_s(profile, false, FC_GPU_COMPUTE, FC_GPU_COPY) * options.compute_scale;
    graph->kept_s = busy_s(profile, false, FC_GPU_KEPT, FC_GPU_KEPT);
    double recorded_s = graph->recorded.start_s = recorded_backlog_s(profile);
    if (recorded_s == 0) {
        start_with_gpu(profile, graph);
        return 1;
    }
    double scaled_s = recorded_s + (options.compute_scale - 1) *
                                       busy_s(profile, true, FC_GPU_COMPUTE, FC_GPU_COPY),
           longest_s = MAX(recorded_s, undisturbed_s(profile) * options.host_scale);
    graph->backlog_s = CLAMP(scaled_s, 0, longest_s);
    return graph->backlog_s / recorded_s;
}
