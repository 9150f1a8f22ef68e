/* Takes the ranks of a replay through their graphs. It issues work and messages itself, and hands
 * collectives to the collective module.
 *
 * The edges that leave a node are sorted by their delays, and one pause after another leads from
 * each to the next. So a rank has few operations under way, however far ahead its host looks.
 *
 * Where calls are condensed, each node also learns how much later it could be in a run without
 * shortcuts. A call that is hidden behind computation thus adds nothing to the audit. */
#include "models/workload/replay/gpu/run.h"

/* An operation's token is its node or, with this bit, the edge that it is the pause of. */
#define OF_EDGE UINT32_C(0x80000000)

static fc_ticks uncertainty_of(const fc_replayed_rank *own, uint32_t node)
{
    return own->latest ? own->latest[node] : 0;
}

static void end_node(const fc_gpu_run *self, int rank, uint32_t node)
{
    fc_rank_node ended = {rank, node};
    g_array_append_val(self->ended, ended);
}

static void add_pause(const fc_gpu_run *self, int rank, uint32_t token, double seconds)
{
    fc_ops_add(self->ready, (fc_op){.kind = FC_OP_PAUSE,
                                    .seconds = seconds * self->ranks[rank].slowdown,
                                    .ready = self->now,
                                    .rank = rank,
                                    .token = token});
}

static fc_replayed_group *group_of(const fc_gpu_run *self, int rank, const fc_traced_call *call)
{
    int number = self->job->groups_of[rank][call->group];
    return number == FC_NO_GROUP || !self->groups[number].calls ? NULL : &self->groups[number];
}

static void leave_call(const fc_gpu_run *self, int rank, const fc_traced_call *call, fc_ticks time)
{
    fc_replayed_rank *own = &self->ranks[rank];
    const fc_replayed_group *group = group_of(self, rank, call);
    fc_ticks *least = &group->calls[call->serial].least;
    *least = MIN(*least, time - own->entered[call->group]);
    own->calls_on[group->stream - 1]--;
    if (own->latest)
        own->latest[call->node] = own->clocks[group->stream - 1].uncertainty;
    end_node(self, rank, call->node);
}

static void enter_call(const fc_gpu_run *self, int rank, const fc_traced_call *call)
{
    fc_replayed_rank *own = &self->ranks[rank];
    fc_replayed_group *group = group_of(self, rank, call);
    if (!group) {
        end_node(self, rank, call->node);
        return;
    }
    fc_replayed_call *replayed = &group->calls[call->serial];
    fc_uncertain_clock *clock = &own->clocks[group->stream - 1];
    bool shares_clock = own->calls_on[group->stream - 1]++ > 0;
    *clock = (fc_uncertain_clock){
        self->now, MAX(uncertainty_of(own, call->node), shares_clock ? clock->uncertainty : 0)};
    own->entered[call->group] = self->now;
    fc_call_entry entry = {.communicator = group->communicator,
                           .position = fc_communicator_position(group->communicator, rank),
                           .stream = group->stream,
                           .token = call->node,
                           .prepared = replayed->prepared,
                           .condensed =
                               replayed->site->is_condensed ? &replayed->site->condensed : NULL};
    if (!fc_calls_enter(self->calls, &entry, self->now, self->ready))
        leave_call(self, rank, call, self->now);
}

/* The two ends have been paired, so the send's node serves as the tag. */
static void post_message(fc_gpu_run *self, int rank, const fc_traced_message *message)
{
    int peer = fc_gpu_job_peer(self->job, rank, message);
    fc_ops_add(
        self->ready,
        (fc_op){.kind = message->is_send ? FC_OP_SEND : FC_OP_RECV,
                .bytes = message->bytes,
                .ready = self->now + (message->is_send ? fc_to_ticks(self->message_launch_s) : 0),
                .rank = rank,
                .peer = peer,
                .tag = message->is_send ? message->node : message->peer_node,
                .token = message->node,
                .flags = self->message_flags | (message->is_synchronous ? FC_OP_SYNCHRONOUS : 0),
                .cpu = self->message_cpu,
                .channel = UINT8_MAX, /* apart from those of calls */
                .profile = self->message_profile});
    if (message->is_send)
        fc_primitives_check_message(self->diagnostics, &self->platform->primitives,
                                    !fc_calls_crosses_network(self->calls, rank, peer),
                                    message->bytes, &self->program.extrapolated);
}

static void start_node(fc_gpu_run *self, int rank, uint32_t index)
{
    const fc_rank_graph *graph = self->job->graphs[rank];
    const fc_graph_node *node = fc_graph_node_at(graph, index);
    if (self->ranks[rank].latest)
        self->ranks[rank].latest[index] = MAX(self->ranks[rank].latest[index] - self->now, 0);
    if (node->kind == FC_NODE_CALL)
        enter_call(self, rank, fc_graph_call_at(graph, node->item));
    else if (node->kind == FC_NODE_MESSAGE)
        post_message(self, rank, fc_graph_message_at(graph, node->item));
    else if (node->kind == FC_NODE_JOIN)
        end_node(self, rank, index);
    else if (node->queue == FC_NO_QUEUE)
        add_pause(self, rank, index, node->seconds);
    else
        fc_ops_add(self->ready, (fc_op){.kind = FC_OP_COMPUTE,
                                        .seconds = node->seconds,
                                        .ready = self->now,
                                        .rank = rank,
                                        .token = index,
                                        .cpu = node->queue});
}

/* Follows a node's edges from `first` on, `elapsed_s` after it ended. */
static void follow_edges(fc_gpu_run *self, int rank, uint32_t node, uint32_t first,
                         double elapsed_s)
{
    const fc_rank_graph *graph = self->job->graphs[rank];
    const fc_replayed_rank *own = &self->ranks[rank];
    for (uint32_t i = first; fc_graph_edge_leaves(graph, i, node); i++) {
        const fc_graph_edge *edge = fc_graph_edge_at(graph, i);
        if (edge->delay_s > elapsed_s) {
            add_pause(self, rank, i | OF_EDGE, edge->delay_s - elapsed_s);
            return;
        }
        if (own->latest)
            own->latest[edge->to] = MAX(own->latest[edge->to], self->now + own->latest[node]);
        if (++own->followed[edge->to] == fc_graph_node_at(graph, edge->to)->inputs)
            start_node(self, rank, edge->to);
    }
}

static void finish_node(fc_gpu_run *self, fc_rank_node ended)
{
    const fc_rank_graph *graph = self->job->graphs[ended.rank];
    fc_replayed_rank *own = &self->ranks[ended.rank];
    own->finished++;
    own->end = self->now;
    own->latest_end = MAX(own->latest_end, self->now + uncertainty_of(own, ended.node));
    if (ended.node == graph->host_end)
        own->host_end = self->now;
    follow_edges(self, ended.rank, ended.node, fc_graph_node_at(graph, ended.node)->first_edge, 0);
}

/* A rank's first node is a pause, so that no call starts before a late rank has. */
void fc_gpu_run_start(fc_program *program, int rank, fc_ops *ready)
{
    if (rank < program->ranks)
        fc_ops_add(ready, (fc_op){.kind = FC_OP_PAUSE,
                                  .seconds = ((fc_gpu_run *)program)->job->graphs[rank]->late_s,
                                  .rank = rank,
                                  .token = FC_FIRST_NODE});
}

void fc_gpu_run_left_call(fc_program *program, int rank, uint32_t token, fc_ticks time,
                          fc_ops *ready G_GNUC_UNUSED)
{
    const fc_gpu_run *self = (fc_gpu_run *)program;
    const fc_rank_graph *graph = self->job->graphs[rank];
    leave_call(self, rank, fc_graph_call_at(graph, fc_graph_node_at(graph, token)->item), time);
}

void fc_gpu_run_finished(fc_program *program, const fc_op *op, fc_ticks time, fc_ops *ready)
{
    fc_gpu_run *self = (fc_gpu_run *)program;
    self->now = time;
    self->ready = ready;
    if (fc_is_of_call(op)) {
        fc_calls_finished(self->calls, op, time, ready);
    } else if (op->token & OF_EDGE) {
        const fc_graph_edge *edge =
            fc_graph_edge_at(self->job->graphs[op->rank], op->token & ~OF_EDGE);
        follow_edges(self, op->rank, edge->from, op->token & ~OF_EDGE, edge->delay_s);
    } else {
        const fc_replayed_rank *own = &self->ranks[op->rank];
        if (op->kind == FC_OP_RECV && own->latest)
            own->latest[op->token] = MAX(own->latest[op->token], own->message_uncertainty);
        end_node(self, op->rank, op->token);
    }
    for (guint i = 0; i < self->ended->len; i++)
        finish_node(self, g_array_index(self->ended, fc_rank_node, i));
    g_array_set_size(self->ended, 0);
}

/* Whatever is neither the GPU's computation nor simulated communication counts as overhead: the
 * host's time, the gaps between kernels, and communication that keeps its recorded time. */
fc_causes fc_gpu_run_apportion(const fc_program *program, const fc_op *op)
{
    const fc_gpu_run *self = (const fc_gpu_run *)program;
    if (fc_is_of_call(op))
        return fc_condensed_causes(self->calls, op);
    if (op->token & OF_EDGE)
        return fc_causes_only(FC_CAUSE_OVERHEAD);
    const fc_graph_node *node = fc_graph_node_at(self->job->graphs[op->rank], op->token);
    if (op->token == FC_FIRST_NODE || node->is_earlier)
        return fc_causes_only(FC_CAUSE_UNTIMED);
    return (fc_causes){.of = {[FC_CAUSE_COMPUTE] = node->compute_s,
                              [FC_CAUSE_OVERHEAD] = node->seconds - node->compute_s}};
}

fc_uncertain_clock *fc_gpu_run_clock_of(fc_program *program, int rank, int stream)
{
    return &((fc_gpu_run *)program)->ranks[rank].clocks[stream - 1];
}

void fc_gpu_run_sent(fc_program *program, const fc_op *send, fc_ticks end G_GNUC_UNUSED,
                     fc_ticks uncertainty)
{
    const fc_gpu_run *self = (fc_gpu_run *)program;
    fc_ticks *own = &self->ranks[send->rank].latest[send->token],
             *of_receiver = &self->ranks[send->peer].message_uncertainty;
    *own += uncertainty;
    *of_receiver = MAX(*of_receiver, *own);
}
