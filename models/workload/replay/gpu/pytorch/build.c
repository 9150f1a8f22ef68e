/* Turns a profile into a graph with a few nodes for each collective, however many kernels it has.
 *
 * Between two waits, a stream's kernels become one node of work. They cannot end before the host
 * has launched them, and the host's time follows from its last wait. So those kernels end at the
 * later of two times: the stream's own start plus all their work, and the host's last wait plus the
 * latest of each launch with the work that follows it. That is exact for any network. */
#include <math.h>

#include "models/workload/replay/gpu/pytorch/profile.h"

static const double S_PER_US = 1e-6;

/* A time in the graph: so long after a node has ended. */
typedef struct {
    uint32_t node;
    double delay_s;
} moment;

/* A launch, less the work that its stream had before it. */
typedef struct {
    moment at;
    double computed_s; /* the computation in that work */
} launch;

/* A stream ends at the latest of its `starts` and its `launches`, plus its work. */
typedef struct {
    GArray *starts, *launches;
    double work_s;
    double compute_s; /* the part of that which is not gaps or communication */
    double earlier_s; /* when its work of earlier steps ends, until that has a node */
    int queue;
} stream_state;

typedef struct {
    const fc_profile *profile;
    fc_trace_options options;
    fc_rank_graph *graph;
    stream_state *streams;
    int queues;
    double earlier_scale; /* on the ends of the operations of earlier steps */
    moment *ends;         /* of the operations that something waits for */
    moment host;
    double host_time; /* the recorded time of that moment */
    guint next_wait;
} builder;

static moment later(moment at, double delay_s)
{
    return (moment){at.node, at.delay_s + delay_s};
}

static void add_moment(GArray *moments, moment at)
{
    moment *last = moments->len ? &g_array_index(moments, moment, moments->len - 1) : NULL;
    if (last && last->node == at.node)
        last->delay_s = MAX(last->delay_s, at.delay_s);
    else
        g_array_append_val(moments, at);
}

/* Of the launches that follow one wait of the host, only that which ends its stream last counts. */
static void add_launch(stream_state *stream, moment at)
{
    GArray *launches = stream->launches;
    launch own = {later(at, -stream->work_s), stream->compute_s},
           *last = launches->len ? &g_array_index(launches, launch, launches->len - 1) : NULL;
    if (!last || last->at.node != at.node)
        g_array_append_val(launches, own);
    else if (own.at.delay_s > last->at.delay_s)
        *last = own;
}

static void add_edge(const builder *self, moment from, uint32_t to)
{
    fc_graph_add_edge(self->graph, from.node, to, from.delay_s);
}

/* Makes a new node wait for all the moments, and replaces them by its end. */
static void lead_to(const builder *self, GArray *moments, uint32_t node)
{
    for (guint i = 0; i < moments->len; i++)
        add_edge(self, g_array_index(moments, moment, i), node);
    g_array_set_size(moments, 0);
    add_moment(moments, (moment){node, 0});
}

/* When the stream would end if only this launch held it back. The computation that follows the
 * launch has a node, so that `explain` can tell it from the host's time. */
static moment end_after(const builder *self, const stream_state *stream, launch own)
{
    double compute_s = stream->compute_s - own.computed_s;
    moment end = later(own.at, stream->work_s);
    if (compute_s <= 0)
        return end;
    uint32_t node = fc_graph_add_work(self->graph, compute_s, compute_s, FC_NO_QUEUE);
    add_edge(self, (moment){end.node, MAX(end.delay_s - compute_s, 0)}, node);
    return (moment){node, 0};
}

/* Gives the stream's work its node, so that its `starts` alone say when it ends. */
static void close_work(builder *self, stream_state *stream)
{
    if (stream->earlier_s > 0) {
        uint32_t node = fc_graph_add_work(self->graph, stream->earlier_s, 0, FC_NO_QUEUE);
        fc_graph_node_at(self->graph, node)->is_earlier = true;
        add_moment(stream->starts, (moment){node, 0});
    }
    if (stream->work_s > 0) {
        stream->queue = stream->queue == FC_NONE ? self->queues++ : stream->queue;
        lead_to(self, stream->starts,
                fc_graph_add_work(self->graph, stream->work_s, stream->compute_s, stream->queue));
    }
    for (guint i = 0; i < stream->launches->len; i++)
        add_moment(stream->starts,
                   end_after(self, stream, g_array_index(stream->launches, launch, i)));
    g_array_set_size(stream->launches, 0);
    stream->work_s = stream->compute_s = stream->earlier_s = 0;
}

static moment end_of_stream(builder *self, stream_state *stream)
{
    close_work(self, stream);
    if (stream->starts->len != 1)
        lead_to(self, stream->starts, fc_graph_add_join(self->graph));
    return g_array_index(stream->starts, moment, 0);
}

static const fc_host_wait *wait_at(const fc_profile *profile, guint index)
{
    return index < profile->host_waits->len
               ? &g_array_index(profile->host_waits, fc_host_wait, index)
               : NULL;
}

/* What another thread launches while the host waits counts as launched when that wait began. */
static moment host_at(const builder *self, double time)
{
    const fc_host_wait *wait = wait_at(self->profile, self->next_wait);
    double elapsed = MAX(MIN(time, wait ? wait->start : time) - self->host_time, 0);
    return later(self->host, elapsed * S_PER_US * self->options.host_scale);
}

/* With a full queue nearly every launch waits. The last of such a run holds the host back as much
 * as all of them, so the others only lose their waiting. */
static bool holds_host(const fc_profile *profile, guint index)
{
    static const double MOST_BETWEEN_US = 1000;
    const fc_host_wait *wait = wait_at(profile, index), *next = wait_at(profile, index + 1);
    return !wait->is_for_queue || !next || !next->is_for_queue ||
           next->start - wait->end > MOST_BETWEEN_US;
}

static int awaited_by(const fc_profile *profile, const fc_host_wait *wait, int index)
{
    return g_array_index(profile->host_awaited, int, wait->first_awaited + index);
}

/* Takes the host through the waits that had ended by the launch of that operation. */
static void pass_host_waits(builder *self, int operation, double time)
{
    for (const fc_host_wait *wait; (wait = wait_at(self->profile, self->next_wait)) &&
                                   wait->end <= time && wait->operations_before <= operation;
         self->next_wait++) {
        self->host = host_at(self, wait->start);
        self->host_time = wait->end;
        if (!holds_host(self->profile, self->next_wait))
            continue;
        uint32_t join = fc_graph_add_join(self->graph);
        add_edge(self, self->host, join);
        for (int i = 0; i < wait->awaited; i++)
            add_edge(self, self->ends[awaited_by(self->profile, wait, i)], join);
        self->host = (moment){join, 0};
    }
}

/* The things that an operation starts after. */
enum { LAUNCH, PREVIOUS, FIRST_AWAITED, CAUSES = FIRST_AWAITED + 2 };

/* Gives the time from each cause to the start, or a negative one where there is no such cause. The
 * cause that came last keeps its recorded time. The others get the usual one, since theirs includes
 * waiting for the last. */
static void find_delays(const builder *self, const fc_gpu_operation *operation, double *delays_s)
{
    const fc_profile *profile = self->profile;
    int others[CAUSES] = {FC_NONE, operation->previous, operation->awaited[0],
                          operation->awaited[1]},
        last = LAUNCH;
    double since[CAUSES], excess[CAUSES];
    for (int cause = 0; cause < CAUSES; cause++) {
        double time = cause == LAUNCH
                          ? (operation->thread == FC_NONE ? -INFINITY : operation->handed_over)
                      : others[cause] == FC_NONE ? -INFINITY
                                                 : fc_operation_at(profile, others[cause])->end,
               usual = cause == LAUNCH ? profile->usual_latency : profile->usual_gap;
        since[cause] = MAX(operation->start - time, 0);
        excess[cause] = since[cause] - usual;
        delays_s[cause] = isinf(time)                      ? -1
                          : operation->kind == FC_GPU_WAIT ? 0
                                                           : MIN(since[cause], usual) * S_PER_US;
        last = excess[cause] < excess[last] ? cause : last;
    }
    if (isfinite(since[last]))
        delays_s[last] = since[last] * S_PER_US;
    else /* Nothing in the trace explains it, so it starts when it did. */
        delays_s[PREVIOUS] = MAX(operation->start - profile->start, 0) * S_PER_US;
}

static void add_nccl(builder *self, stream_state *stream, const fc_gpu_operation *kernel)
{
    moment start = end_of_stream(self, stream);
    if (kernel->parts > 0)
        g_array_set_size(stream->starts, 0);
    for (int i = 0; i < kernel->parts; i++) {
        fc_nccl_part part =
            g_array_index(self->profile->parts, fc_nccl_part, kernel->first_part + i);
        part.call.recorded_s = part.message.recorded_s = (kernel->end - kernel->start) * S_PER_US;
        part.call.end_s = (kernel->end - self->profile->start) * S_PER_US;
        part.call.is_blocking = kernel->is_blocking;
        uint32_t node = part.is_call ? fc_graph_add_call(self->graph, part.call)
                                     : fc_graph_add_message(self->graph, part.message);
        add_edge(self, start, node);
        add_moment(stream->starts, (moment){node, 0});
    }
}

static void add_operation(builder *self, stream_state *stream, const fc_gpu_operation *operation)
{
    double delays_s[CAUSES];
    find_delays(self, operation, delays_s);
    double gap_s = MAX(delays_s[PREVIOUS], 0);
    if (operation->awaited[0] != FC_NONE || operation->awaited[1] != FC_NONE ||
        operation->kind == FC_GPU_NCCL) {
        moment start = later(end_of_stream(self, stream), gap_s);
        g_array_index(stream->starts, moment, 0) = start;
    } else {
        stream->work_s += gap_s;
    }
    for (int i = 0; i < CAUSES - FIRST_AWAITED; i++)
        if (operation->awaited[i] != FC_NONE)
            add_moment(stream->starts,
                       later(self->ends[operation->awaited[i]], delays_s[FIRST_AWAITED + i]));
    if (delays_s[LAUNCH] >= 0)
        add_launch(stream, later(host_at(self, operation->handed_over), delays_s[LAUNCH]));
    double recorded_s = (operation->end - operation->start) * S_PER_US;
    if (operation->kind == FC_GPU_NCCL) {
        add_nccl(self, stream, operation);
    } else if (operation->kind == FC_GPU_KEPT) {
        stream->work_s += recorded_s;
    } else {
        stream->work_s += recorded_s * self->options.compute_scale;
        stream->compute_s += recorded_s * self->options.compute_scale;
    }
}

/* The GPU may still be busy with the step before the first. Only the end of that work matters. */
static void add_earlier(builder *self, stream_state *stream, const fc_gpu_operation *operation)
{
    stream->earlier_s =
        MAX(operation->end - self->profile->start, 0) * S_PER_US * self->earlier_scale;
}

static void mark_awaited(const fc_profile *profile)
{
    for (int i = 0; i < (int)profile->operations->len; i++)
        for (int j = 0; j < CAUSES - FIRST_AWAITED; j++)
            if (fc_operation_at(profile, i)->awaited[j] != FC_NONE)
                fc_operation_at(profile, fc_operation_at(profile, i)->awaited[j])->is_awaited =
                    true;
    for (guint i = 0; i < profile->host_waits->len; i++)
        for (int j = 0; holds_host(profile, i) && j < wait_at(profile, i)->awaited; j++)
            fc_operation_at(profile, awaited_by(profile, wait_at(profile, i), j))->is_awaited =
                true;
}

static void add_operations(builder *self)
{
    const fc_profile *profile = self->profile;
    fc_rank_span *recorded = &self->graph->recorded;
    recorded->host_end_s = recorded->end_s = (profile->end - profile->start) * S_PER_US;
    for (int i = 0; i < (int)profile->operations->len; i++) {
        const fc_gpu_operation *operation = fc_operation_at(profile, i);
        stream_state *stream = &self->streams[operation->stream];
        pass_host_waits(self, i, operation->launch);
        (operation->is_earlier ? add_earlier : add_operation)(self, stream, operation);
        if (operation->is_awaited)
            self->ends[i] = end_of_stream(self, stream);
        recorded->end_s = MAX(recorded->end_s, (operation->end - profile->start) * S_PER_US);
    }
    pass_host_waits(self, INT_MAX, profile->end);
    self->graph->host_end = fc_graph_add_join(self->graph);
    add_edge(self, host_at(self, profile->end), self->graph->host_end);
}

void fc_profile_build(const fc_profile *profile, fc_trace_options options, fc_rank_graph *graph)
{
    guint count = g_hash_table_size(profile->streams);
    g_autofree stream_state *streams = g_new0(stream_state, count);
    g_autofree moment *ends = g_new0(moment, profile->operations->len);
    for (guint i = 0; i < count; i++) {
        streams[i] = (stream_state){g_array_new(FALSE, FALSE, sizeof(moment)),
                                    g_array_new(FALSE, FALSE, sizeof(launch)), .queue = FC_NONE};
        add_moment(streams[i].starts, (moment){FC_FIRST_NODE, 0});
    }
    builder self = {profile, options, graph, streams, .ends = ends, .host_time = profile->start};
    self.earlier_scale = fc_profile_measure_work(profile, options, graph);
    mark_awaited(profile);
    add_operations(&self);
    for (guint i = 0; i < count; i++) {
        close_work(&self, &streams[i]);
        lead_to(&self, streams[i].starts, fc_graph_add_join(graph));
        g_array_unref(streams[i].starts);
        g_array_unref(streams[i].launches);
    }
    fc_graph_seal(graph);
    graph->clock_s = profile->start * S_PER_US;
}
