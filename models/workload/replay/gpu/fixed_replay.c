/* Follows the graphs of a trace's files, taking nodes in the order in which they become ready. */
#include "models/workload/replay/gpu/fixed_replay.h"

#include "base/heap.h"
#include "models/workload/replay/gpu/matching.h"
#include "models/workload/replay/gpu/steps.h"

typedef struct {
    double ready_s;
    uint32_t followed; /* of the edges that lead to it */
    bool waits;        /* it is a call or a message, and its peers have not all come */
} node_state;

typedef struct {
    const fc_rank_graph *graph;
    bool takes_part;
    node_state *nodes;
    double queue_free_s[FC_MOST_QUEUES];
} file_state;

typedef struct {
    const fc_gpu_trace *trace;
    const fc_gpu_job *job;
    bool is_free;
    file_state *files;
    fc_rank_span *spans;
    int *file_of;    /* each rank that has one */
    guint *arrived;  /* for each group, the members that have entered its present call */
    guint *expected; /* for each group, its members that take part */
    fc_heap ready;
} replay;

static void make_ready(replay *self, int file, uint32_t node)
{
    fc_heap_push(&self->ready, self->files[file].nodes[node].ready_s,
                 GSIZE_TO_POINTER((size_t)file << 32 | node));
}

static void finish(replay *self, int file, uint32_t node, double end_s)
{
    const file_state *own = &self->files[file];
    g_assert(own->graph);
    own->nodes[node].waits = false;
    self->spans[file].end_s = MAX(self->spans[file].end_s, end_s);
    if (node == own->graph->host_end)
        self->spans[file].host_end_s = end_s;
    for (uint32_t i = fc_graph_node_at(own->graph, node)->first_edge;
         fc_graph_edge_leaves(own->graph, i, node); i++) {
        const fc_graph_edge *edge = fc_graph_edge_at(own->graph, i);
        node_state *next = &own->nodes[edge->to];
        next->ready_s = MAX(next->ready_s, end_s + edge->delay_s);
        if (++next->followed == fc_graph_node_at(own->graph, edge->to)->inputs)
            make_ready(self, file, edge->to);
    }
}

static guint count_taking_part(const replay *self, const fc_job_group *group)
{
    guint count = 0;
    for (guint i = 0; i < group->filed->len; i++)
        count += self->files[g_array_index(group->filed, fc_filed_member, i).graph].takes_part;
    return count;
}

static void enter_call(replay *self, int file, const fc_traced_call *call, double now_s)
{
    int number = self->job->groups_of[self->files[file].graph->rank][call->group];
    const fc_job_group *group = fc_gpu_job_group(self->job, number);
    self->files[file].nodes[call->node].waits = true;
    if (++self->arrived[number] < self->expected[number])
        return;
    self->arrived[number] = 0;
    for (guint i = 0; i < group->filed->len; i++) {
        fc_filed_member member = g_array_index(group->filed, fc_filed_member, i);
        if (!self->files[member.graph].takes_part)
            continue;
        finish(self, member.graph,
               fc_group_call_at(fc_gpu_trace_graph(self->trace, member.graph), member.group,
                                call->serial)
                   ->node,
               now_s + (self->is_free ? 0 : fc_job_call_at(group, call->serial)->least_s));
    }
}

/* The first end to come is marked as waiting, even a send that has already finished. */
static void post_message(replay *self, int file, const fc_traced_message *message, double now_s)
{
    int peer_file = self->file_of[message->peer];
    const file_state *peer = &self->files[peer_file];
    g_assert(peer->graph);
    const fc_traced_message *other =
        fc_graph_message_at(peer->graph, fc_graph_node_at(peer->graph, message->peer_node)->item);
    double taken_s = self->is_free ? 0 : MIN(message->recorded_s, other->recorded_s);
    bool has_met = peer->nodes[other->node].waits;
    if (has_met || (message->is_send && !message->is_synchronous))
        finish(self, file, message->node, now_s + taken_s);
    if (has_met && (!other->is_send || other->is_synchronous))
        finish(self, peer_file, other->node, now_s + taken_s);
    peer->nodes[other->node].waits = false;
    self->files[file].nodes[message->node].waits = !has_met;
}

static void start(replay *self, int file, uint32_t index, double now_s)
{
    file_state *own = &self->files[file];
    g_assert(own->graph);
    const fc_graph_node *node = fc_graph_node_at(own->graph, index);
    if (node->kind == FC_NODE_CALL) {
        enter_call(self, file, fc_graph_call_at(own->graph, node->item), now_s);
    } else if (node->kind == FC_NODE_MESSAGE) {
        post_message(self, file, fc_graph_message_at(own->graph, node->item), now_s);
    } else if (node->kind == FC_NODE_WORK && node->queue != FC_NO_QUEUE) {
        own->queue_free_s[node->queue] = MAX(own->queue_free_s[node->queue], now_s) + node->seconds;
        finish(self, file, index, own->queue_free_s[node->queue]);
    } else {
        finish(self, file, index, now_s + node->seconds);
    }
}

/* Adds where the rank is stuck, and returns whether it is. */
static bool describe_wait(const file_state *own, GString *text)
{
    for (uint32_t i = 0; i < own->graph->nodes->len; i++) {
        const fc_graph_node *node = fc_graph_node_at(own->graph, i);
        if (own->nodes[i].waits && node->kind == FC_NODE_CALL) {
            const fc_traced_call *call = fc_graph_call_at(own->graph, node->item);
            g_autofree char *group = fc_group_text(fc_graph_group_at(own->graph, call->group));
            g_string_append_printf(text, "; rank %d waits in call %u (%s) of %s", own->graph->rank,
                                   call->serial + 1, fc_collectives[call->collective].name, group);
            return true;
        }
        const fc_traced_message *message =
            own->nodes[i].waits ? fc_graph_message_at(own->graph, node->item) : NULL;
        if (message && (!message->is_send || message->is_synchronous)) {
            g_string_append_printf(text, "; rank %d waits to %s rank %d", own->graph->rank,
                                   message->is_send ? "send to" : "receive from", message->peer);
            return true;
        }
    }
    return false;
}

static void check_finished(fc_diagnostics *diagnostics, const fc_gpu_trace *trace,
                           const replay *self)
{
    enum { MOST_NAMED = 4 };
    g_autoptr(GString) text = g_string_new(NULL);
    for (int file = 0, named = 0; file < (int)trace->graphs->len && named < MOST_NAMED; file++)
        named += describe_wait(&self->files[file], text);
    if (text->len > 0 && fc_is_ok(diagnostics))
        g_set_error(&diagnostics->error, FC_ERROR, FC_ERROR_STUCK,
                    "%s: the ranks wait for one another in a cycle%s", trace->at.source, text->str);
}

static void start_files(replay *self, const fc_gpu_job *scaled)
{
    int count = (int)self->trace->graphs->len;
    for (int file = 0; file < count; file++) {
        const fc_rank_graph *graph = fc_gpu_trace_graph(self->trace, file);
        self->files[file] = (file_state){
            .graph = graph, .takes_part = !scaled, .nodes = g_new0(node_state, graph->nodes->len)};
        self->files[file].nodes[FC_FIRST_NODE].ready_s = graph->late_s;
        self->spans[file] = fc_span_at_start(graph);
        self->file_of[graph->rank] = file;
    }
    for (int rank = 0; scaled && rank < scaled->ranks; rank++)
        self->files[self->file_of[scaled->graphs[rank]->rank]].takes_part = true;
    for (int i = 0; i < (int)self->job->groups->len; i++)
        self->expected[i] = count_taking_part(self, fc_gpu_job_group(self->job, i));
    for (int file = 0; file < count; file++)
        if (self->files[file].takes_part)
            make_ready(self, file, FC_FIRST_NODE);
}

/* A file counts once for each rank that follows it. */
static double scaled_step_s(const replay *self, const fc_gpu_job *scaled)
{
    g_autofree fc_rank_span *spans = g_new0(fc_rank_span, scaled->ranks);
    for (int rank = 0; rank < scaled->ranks; rank++)
        spans[rank] = self->spans[self->file_of[scaled->graphs[rank]->rank]];
    return fc_step_time_s(self->trace, spans, scaled->ranks, NULL);
}

double fc_fixed_replay_s(fc_diagnostics *diagnostics, const fc_gpu_trace *trace,
                         const fc_gpu_job *recorded, const fc_gpu_job *scaled, fc_fixed_times times)
{
    int count = (int)trace->graphs->len;
    g_autofree file_state *files = g_new0(file_state, count);
    g_autofree fc_rank_span *spans = g_new0(fc_rank_span, count);
    g_autofree int *file_of = g_new0(int, recorded->ranks);
    g_autofree guint *arrived = g_new0(guint, recorded->groups->len + 1);
    g_autofree guint *expected = g_new0(guint, recorded->groups->len + 1);
    replay self = {trace,   recorded, times == FC_FREE_COMMUNICATION,
                   files,   spans,    file_of,
                   arrived, expected, fc_heap_new()};
    start_files(&self, scaled);
    while (self.ready.count > 0) {
        fc_heap_entry next = fc_heap_pop(&self.ready);
        start(&self, (int)(GPOINTER_TO_SIZE(next.item) >> 32),
              (uint32_t)GPOINTER_TO_SIZE(next.item), next.key);
    }
    check_finished(diagnostics, trace, &self);
    fc_heap_clear(&self.ready);
    for (int file = 0; file < count; file++)
        g_free(files[file].nodes);
    return scaled ? scaled_step_s(&self, scaled) : fc_step_time_s(trace, spans, count, NULL);
}
