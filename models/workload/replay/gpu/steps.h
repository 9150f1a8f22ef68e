/* The time of a step, from when each rank began and ended all of a trace's steps. The same rule
 * serves the recorded run and every replay, so that they can be compared.
 *
 * The steps last from the ranks' mean start to the last rank's end. That is taken once for the host
 * and once for the GPU, which may lag behind the host, and the longer counts. */
#pragma once

#include "models/workload/replay/gpu/trace/trace.h"

/* Returns the job's time for one step, and sets each rank's in `ranks_s` unless that is NULL. */
static inline double fc_step_time_s(const fc_gpu_trace *trace, const fc_rank_span *spans, int count,
                                    double *ranks_s)
{
    double host_start_s = 0, start_s = 0, longest_s = 0;
    for (int i = 0; i < count; i++) {
        host_start_s += spans[i].host_start_s / count;
        start_s += spans[i].start_s / count;
    }
    for (int i = 0; i < count; i++) {
        double own_s = MAX(MAX(spans[i].host_end_s - host_start_s, spans[i].end_s - start_s), 0) /
                       MAX(trace->steps, 1);
        longest_s = MAX(longest_s, own_s);
        if (ranks_s)
            ranks_s[i] = own_s;
    }
    return longest_s;
}

/* The span of a rank that has not ended yet. */
static inline fc_rank_span fc_span_at_start(const fc_rank_graph *graph)
{
    return (fc_rank_span){graph->late_s, graph->late_s + graph->backlog_s, 0, 0};
}
