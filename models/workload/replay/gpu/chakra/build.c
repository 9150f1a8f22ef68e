/* Turns the nodes of a Chakra file into a graph.
 *
 * In a synthetic trace the host and the GPU each do one thing at a time, whichever is ready first.
 * In a recorded one, each thread and stream keeps its order. The converter also leaves out that a
 * collective waits for the kernels that were launched before it, so that is added here. */
#include "base/limits.h"
#include "models/workload/replay/gpu/chakra/nodes.h"

/* A host thread or a stream. */
typedef struct {
    int64_t number;
    bool is_on_host;
    uint32_t last; /* its latest node in the graph */
    double busy_s;
} lane;

typedef struct {
    const fc_chakra_file *file;
    fc_gpu_trace *trace;
    fc_rank_graph *graph;
    GArray *lanes;
    uint32_t *made; /* for each of the file's nodes, that of the graph */
    uint32_t last_kernel;
} builder;

static void G_GNUC_PRINTF(3, 4)
    fail_at(const builder *self, const fc_chakra_node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fc_fail(self->file->diagnostics, self->file->at, "node %" G_GUINT64_FORMAT " (%s) %s", node->id,
            node->name, text);
}

/* Older converters give a kernel's stream as its thread. */
static int lane_of(const builder *self, const fc_chakra_node *node)
{
    lane wanted = {node->is_on_host || node->stream < 0 ? node->thread : node->stream,
                   node->is_on_host, FC_FIRST_NODE, 0};
    for (guint i = 0; i < self->lanes->len; i++)
        if (g_array_index(self->lanes, lane, i).number == wanted.number &&
            g_array_index(self->lanes, lane, i).is_on_host == wanted.is_on_host)
            return (int)i;
    if (self->lanes->len == FC_MAX_TRACE_STREAMS)
        fail_at(self, node, "is beyond the limit of %d streams and threads", FC_MAX_TRACE_STREAMS);
    return (int)g_array_append_val(self->lanes, wanted)->len - 1;
}

/* Without a duration, work takes as long as the device needs for its flops or for its bytes. */
static double seconds_of(const builder *self, const fc_chakra_node *node)
{
    static const double LONGEST_S = 1e6;
    const fc_device *device = self->trace->options.device;
    double seconds = node->seconds;
    if (seconds == 0 && device && (node->flops > 0 || node->tensor_bytes > 0)) {
        double flops_per_s = device->fp16_flops * device->efficiency,
               bytes_per_s = device->memory_Bps * device->memory_efficiency;
        if (flops_per_s > 0 && bytes_per_s > 0)
            seconds = MAX(node->flops / flops_per_s, node->tensor_bytes / bytes_per_s);
        else
            fail_at(self, node,
                    "has flops but no duration, and the platform has no device to time them; set "
                    "nodes.device, such as h100");
    }
    if (seconds > LONGEST_S)
        fail_at(self, node, "takes longer than the limit of 11 days");
    return seconds;
}

static uint32_t add_kept(const builder *self, const fc_chakra_node *node, fc_kept_cause cause)
{
    double seconds = seconds_of(self, node);
    fc_gpu_trace_note_kept(self->trace, cause, node->name);
    self->graph->kept_s += seconds;
    return fc_graph_add_work(self->graph, seconds, 0, FC_NO_QUEUE);
}

static uint32_t add_work(builder *self, const fc_chakra_node *node, int queue)
{
    const fc_trace_options *options = &self->trace->options;
    if (self->file->is_recorded && !node->is_on_host && fc_is_foreign_communication(node->name))
        return add_kept(self, node, FC_KEPT_FOREIGN);
    double seconds =
        seconds_of(self, node) * (node->is_on_host ? options->host_scale : options->compute_scale);
    uint32_t made = fc_graph_add_work(self->graph, seconds, node->is_on_host ? 0 : seconds, queue);
    if (!node->is_on_host) {
        g_array_index(self->lanes, lane, queue).busy_s += seconds;
        self->last_kernel = made;
    }
    return made;
}

static uint64_t bytes_of(const builder *self, const fc_chakra_node *node)
{
    if (node->bytes < 0)
        fail_at(self, node, "has no comm_size; profile with record_shapes=True, and convert again");
    if (node->bytes > (double)FC_MAX_MESSAGE_BYTES)
        fail_at(self, node, "is above the limit of 2^50 bytes");
    return (uint64_t)MAX(node->bytes, 0);
}

/* The size of an allgather or a gather is one rank's block, until the group's size is known. */
static uint32_t add_call(const builder *self, const fc_chakra_node *node)
{
    static const fc_collective_id collectives[] = {
        FC_ALLREDUCE, FC_REDUCE,   FC_ALLGATHER,      FC_GATHER,         FC_SCATTER,
        FC_BCAST,     FC_ALLTOALL, FC_REDUCE_SCATTER, FC_REDUCE_SCATTER, FC_BARRIER};
    if (node->collective < 0 || node->collective >= (int)G_N_ELEMENTS(collectives)) {
        fail_at(self, node, "is a collective without a known comm_type");
        return fc_graph_add_join(self->graph);
    }
    int group = fc_graph_find_group(self->graph, node->group);
    if (group < 0)
        group = fc_graph_add_group(self->graph, node->group, "", fc_ranks_in_steps(0, 1, 0));
    if (group == FC_MAX_TRACE_GROUPS)
        fail_at(self, node, "is beyond the limit of %d groups", FC_MAX_TRACE_GROUPS);
    fc_collective_id collective = collectives[node->collective];
    bool is_barrier = collective == FC_BARRIER; /* NCCL has none, so it sums one number */
    return fc_graph_add_call(
        self->graph, (fc_traced_call){.collective = is_barrier ? FC_ALLREDUCE : collective,
                                      .bytes = is_barrier ? sizeof(float) : bytes_of(self, node),
                                      .group = group,
                                      .recorded_s = seconds_of(self, node)});
}

/* The converter of PyTorch's traces writes no peers. */
static uint32_t add_message(const builder *self, const fc_chakra_node *node)
{
    bool is_send = node->type == FC_CHAKRA_SEND;
    if (node->peer < 0 && node->seconds > 0)
        return add_kept(self, node, FC_KEPT_NO_PEER);
    if (node->peer < 0)
        fail_at(self, node, "names no peer in %s", is_send ? "comm_dst" : "comm_src");
    else if (!fc_gpu_trace_has_file(self->trace, node->peer))
        fail_at(self, node,
                "%s rank %d, whose file is missing; give the folder with the files of all ranks",
                is_send ? "sends to" : "receives from", node->peer);
    else if (node->peer == self->graph->rank)
        fail_at(self, node, "has its own rank as its peer");
    return fc_graph_add_message(self->graph,
                                (fc_traced_message){.peer = node->peer,
                                                    .tag = (uint32_t)MAX(node->tag, 0),
                                                    .bytes = bytes_of(self, node),
                                                    .recorded_s = seconds_of(self, node),
                                                    .is_send = is_send});
}

/* On the host, a node of communication is only the call that launches it. */
static void add_node(builder *self, uint32_t index)
{
    const fc_chakra_node *node = fc_chakra_node_at(self->file, index);
    int queue = lane_of(self, node);
    bool is_only_launch = node->is_on_host && (self->file->is_recorded || node->bytes < 0),
         is_call = !is_only_launch && node->type == FC_CHAKRA_COLLECTIVE,
         is_message =
             !is_only_launch && (node->type == FC_CHAKRA_SEND || node->type == FC_CHAKRA_RECEIVE);
    uint32_t made = is_call      ? add_call(self, node)
                    : is_message ? add_message(self, node)
                                 : add_work(self, node, queue);
    self->made[index] = made;
    for (uint32_t i = 0; i < node->on_data; i++)
        fc_graph_add_edge(self->graph, self->made[*fc_chakra_dependency(self->file, node, i)], made,
                          0);
    lane *own = &g_array_index(self->lanes, lane, queue);
    if (own->number >= 0 && !is_message) {
        fc_graph_add_edge(self->graph, own->last, made, 0);
        own->last = made;
    }
    if (is_call && self->file->is_recorded)
        fc_graph_add_edge(self->graph, self->last_kernel, made, 0);
}

/* A collective on a stream of its own needs a dependant, or nothing waits for it. */
static void warn_of_loose_calls(const builder *self)
{
    const fc_rank_graph *graph = self->graph;
    for (guint i = 0; i < graph->edges->len; i++) {
        const fc_graph_edge *edge = fc_graph_edge_at(graph, i);
        if (fc_graph_node_at(graph, edge->from)->kind == FC_NODE_CALL &&
            fc_graph_node_at(graph, edge->to)->kind != FC_NODE_CALL)
            return;
    }
    if (self->file->is_recorded && graph->calls->len > 0 &&
        fc_graph_call_at(graph, 0)->node < self->last_kernel)
        fc_warn(
            self->file->diagnostics, self->trace->at,
            "no computation in this trace waits for a collective, which Chakra's converter often "
            "fails to record, so too much communication may be hidden; PyTorch's own trace has "
            "those waits");
}

void fc_chakra_build(const fc_chakra_file *file, const GArray *order, fc_gpu_trace *trace,
                     fc_rank_graph *graph)
{
    g_autoptr(GArray) lanes = g_array_new(FALSE, FALSE, sizeof(lane));
    g_autofree uint32_t *made = g_new0(uint32_t, order->len);
    builder self = {file, trace, graph, lanes, made, FC_FIRST_NODE};
    for (guint i = 0; i < order->len && fc_is_ok(file->diagnostics); i++)
        add_node(&self, g_array_index(order, uint32_t, i));
    for (guint i = 0; i < lanes->len; i++)
        graph->compute_s += g_array_index(lanes, lane, i).busy_s;
    fc_graph_seal(graph);
    warn_of_loose_calls(&self);
}
