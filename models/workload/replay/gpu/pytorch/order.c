/* Joins the GPU's operations to their launches, puts both in order, and finds the steps. */
#include <math.h>
#include <stdlib.h>

#include "models/workload/replay/gpu/pytorch/profile.h"

static int compare_correlations(const void *left, const void *right)
{
    int64_t a = ((const fc_host_call *)left)->correlation,
            b = ((const fc_host_call *)right)->correlation;
    return (a > b) - (a < b);
}

static int compare_calls(const void *a, const void *b)
{
    return fc_order_of(((const fc_host_call *)a)->start, ((const fc_host_call *)b)->start);
}

static int compare_starts(const void *left, const void *right)
{
    const fc_gpu_operation *a = left, *b = right;
    return a->start != b->start ? fc_order_of(a->start, b->start) : fc_order_of(a->end, b->end);
}

static int compare_launches(const void *a, const void *b)
{
    return fc_order_of(((const fc_gpu_operation *)a)->launch,
                       ((const fc_gpu_operation *)b)->launch);
}

static int compare_steps(const void *a, const void *b)
{
    return fc_order_of(((const fc_profiler_step *)a)->start, ((const fc_profiler_step *)b)->start);
}

/* Correlations rise with time, so an operation with a lower one than any host call was launched
 * before the profiler began. */
static void join_launches(const fc_profile *self)
{
    static const double LEAST_STALL_US = 50;
    g_array_sort(self->host_calls, compare_correlations);
    guint first = 0, count = self->host_calls->len;
    while (first < count && fc_host_call_at(self, first)->correlation < 0)
        first++;
    for (int i = 0; i < (int)self->operations->len; i++) {
        fc_gpu_operation *operation = fc_operation_at(self, i);
        operation->launch = operation->handed_over = operation->start;
        if (first == count || operation->correlation < 0)
            continue;
        const fc_host_call *launch = bsearch(&(fc_host_call){.correlation = operation->correlation},
                                             fc_host_call_at(self, first), count - first,
                                             sizeof *launch, compare_correlations);
        if (launch) {
            operation->launch = MIN(launch->start, operation->start);
            bool has_stalled =
                launch->kind == FC_HOST_LAUNCH && launch->end - launch->start > LEAST_STALL_US;
            operation->handed_over =
                has_stalled ? MIN(launch->end, operation->start) : operation->launch;
            operation->thread = launch->thread;
            operation->is_in_graph_launch = launch->kind == FC_HOST_GRAPH_LAUNCH;
        } else if (operation->correlation < fc_host_call_at(self, first)->correlation) {
            operation->launch = -INFINITY;
        }
    }
    g_array_sort(self->host_calls, compare_calls);
}

/* A stream runs its operations in the order of their launches, so none counts as launched after
 * the next. GLib's sort is stable, which keeps those of one launch in order. */
static void order_by_launch(const fc_profile *self)
{
    guint streams = g_hash_table_size(self->streams);
    g_autofree double *next_launch = g_new0(double, streams);
    for (guint stream = 0; stream < streams; stream++)
        next_launch[stream] = INFINITY;
    g_array_sort(self->operations, compare_starts);
    for (int i = (int)self->operations->len; i-- > 0;) {
        fc_gpu_operation *operation = fc_operation_at(self, i);
        operation->launch = next_launch[operation->stream] =
            MIN(operation->launch, next_launch[operation->stream]);
    }
    g_array_sort(self->operations, compare_launches);
}

/* How many operations were launched before that time. */
static guint launched_before(const fc_profile *self, double time)
{
    guint low = 0, high = self->operations->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (fc_operation_at(self, (int)middle)->launch < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Between two profiling cycles nothing is recorded, so only the last cycle counts. */
static void keep_last_cycle(const fc_profile *self)
{
    g_array_sort(self->steps, compare_steps);
    for (guint i = self->steps->len; i-- > 1;) {
        double number = g_array_index(self->steps, fc_profiler_step, i).number,
               before = g_array_index(self->steps, fc_profiler_step, i - 1).number;
        if (number == before) {
            g_array_remove_index(self->steps, i);
        } else if (number != before + 1) {
            fc_warn(
                self->diagnostics, self->at,
                "its steps jump from number %.0f to %.0f, so only those from there on are replayed",
                before, number);
            g_array_remove_range(self->steps, 0, i);
            return;
        }
    }
}

/* A loop that ends while the profiler is active leaves a last step in which nothing happens. */
static void drop_empty_steps(const fc_profile *self)
{
    guint kept = 0;
    for (guint i = 0; i < self->steps->len; i++) {
        fc_profiler_step step = g_array_index(self->steps, fc_profiler_step, i);
        if (launched_before(self, step.end) > launched_before(self, step.start))
            g_array_index(self->steps, fc_profiler_step, kept++) = step;
    }
    g_array_set_size(self->steps, kept);
}

/* Without steps, the trace lasts from its first launch to the end of the GPU's work. */
static void find_window(fc_profile *self)
{
    const GArray *steps = self->steps;
    if (steps->len) {
        self->start = g_array_index(steps, fc_profiler_step, 0).start;
        self->end = g_array_index(steps, fc_profiler_step, steps->len - 1).end;
        g_array_set_size(self->operations, launched_before(self, self->end));
        return;
    }
    int first = (int)launched_before(self, -G_MAXDOUBLE), count = (int)self->operations->len;
    if (first == count) {
        fc_fail(self->diagnostics, self->at,
                "this trace has no work of a GPU; profile with activities=[ProfilerActivity.CPU, "
                "ProfilerActivity.CUDA]");
        return;
    }
    self->start = fc_operation_at(self, first)->launch;
    self->end = fc_operation_at(self, count - 1)->launch;
}

/* The limits keep a wait for another stream from passing for a usual time, in a short trace. */
static void find_usual_times(fc_profile *self)
{
    static const double MOST_LATENCY_US = 20, MOST_GAP_US = 5;
    g_autoptr(GArray) latencies = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(double));
    g_autofree const fc_gpu_operation **last =
        g_new0(const fc_gpu_operation *, g_hash_table_size(self->streams));
    for (int i = 0; i < (int)self->operations->len; i++) {
        const fc_gpu_operation *own = fc_operation_at(self, i), *previous = last[own->stream];
        bool is_idle = !previous || previous->end <= own->launch;
        double taken = own->start - (is_idle ? own->launch : previous->end);
        if (taken >= 0 && taken <= (is_idle ? MOST_LATENCY_US : MOST_GAP_US))
            g_array_append_val(is_idle ? latencies : gaps, taken);
        last[own->stream] = own;
    }
    self->usual_latency = fc_median_of(latencies, 0);
    self->usual_gap = fc_median_of(gaps, 0);
}

void fc_profile_order(fc_profile *self)
{
    static const double LONGEST_US = 1e12;
    join_launches(self);
    order_by_launch(self);
    keep_last_cycle(self);
    drop_empty_steps(self);
    find_window(self);
    for (int i = 0; i < (int)self->operations->len; i++) {
        fc_gpu_operation *operation = fc_operation_at(self, i);
        operation->is_earlier = operation->launch < self->start;
        if (MAX(operation->end, self->end) - self->start > LONGEST_US)
            fc_fail(self->diagnostics, self->at,
                    "its events lie more than 11 days apart, so their times are damaged");
    }
    find_usual_times(self);
}
