/* Condenses a long call to one flow on each of its connections. */
#include "models/routine/condensed.h"

#include "models/collective/run.h"

/* The least number of messages that a flow has to stand for, on average. */
enum { LEAST_SAVING = 4 };

typedef void send_visitor(void *context, const fc_op *send, double times);

/* A dry run, which leaps over the steps that are alike. */
static void visit_sends(const fc_plan *plan, send_visitor *visit, void *context)
{
    fc_step step = {0};
    fc_call call = plan->call;
    for (int rank = 0; rank < call.ranks + fc_plan_switches(plan); rank++)
        for (call.lane = 0; call.lane < fc_plan_lanes(plan); call.lane++)
            for (int64_t at = 0; fc_call_step(&call, rank, at, &step);
                 at = step.next + step.alike * (step.next - at))
                for (const fc_message *message = step.messages;
                     message < step.messages + step.count; message++)
                    if (message->action == FC_SEND)
                        visit(context,
                              &(fc_op){.bytes = message->bytes,
                                       .rank = rank,
                                       .peer = message->peer,
                                       .flags = plan->method.relayed ? FC_OP_RELAYED : 0,
                                       .cpu = (uint8_t)call.lane,
                                       .nic = step.nic,
                                       .channel = message->channel,
                                       .style = plan->style.network != NULL},
                              (double)step.alike + 1);
    g_free(step.messages);
}

static int node_of(const fc_plan *plan, int endpoint)
{
    if (endpoint < plan->call.ranks)
        return plan->seats[endpoint].node;
    return fc_plan_switch_node(plan, endpoint - plan->call.ranks);
}

static bool crosses_network(const fc_plan *plan, const fc_op *send)
{
    return node_of(plan, send->rank) != node_of(plan, send->peer);
}

typedef struct {
    const fc_plan *plan;
    fc_tally tally;
    GArray *flows[2];   /* inside the nodes, and between them */
    GHashTable *places; /* of the present sender's flows in those, from 1 */
    int sender;
} census;

static void count(void *context, const fc_op *send, double times)
{
    census *self = context;
    self->tally.messages += times;
    self->tally.network_bytes += crosses_network(self->plan, send) * times * (double)send->bytes;
}

fc_tally fc_plan_tally(const fc_plan *plan)
{
    census self = {.plan = plan};
    visit_sends(plan, count, &self);
    return self.tally;
}

static void merge(void *context, const fc_op *send, double times)
{
    census *self = context;
    count(self, send, times);
    if (send->rank != self->sender)
        g_hash_table_remove_all(self->places);
    self->sender = send->rank;
    GArray *flows = self->flows[crosses_network(self->plan, send)];
    void *connection = GSIZE_TO_POINTER((size_t)send->peer << 16 | send->nic << 8 | send->channel);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(self->places, connection));
    if (!place) {
        place = g_array_append_vals(flows, send, 1)->len;
        g_array_index(flows, fc_op, place - 1).bytes = 0;
        g_hash_table_insert(self->places, connection, GUINT_TO_POINTER(place));
    }
    g_array_index(flows, fc_op, place - 1).bytes += (uint64_t)times * send->bytes;
}

void fc_flows_issue(const GArray *flows, fc_ops *ready)
{
    for (guint i = 0; i < flows->len; i++) {
        fc_op send = g_array_index(flows, fc_op, i), receive = send;
        receive.kind = FC_OP_RECV;
        receive.rank = send.peer;
        receive.peer = send.rank;
        fc_ops_add(ready, send);
        fc_ops_add(ready, receive);
    }
}

/* Has the ranks, switches and styles of the call's own program. */
typedef struct {
    fc_program program;
    const GArray *flows;
} flows_program;

static void start_flows(fc_program *program, int rank, fc_ops *ready)
{
    if (rank == 0)
        fc_flows_issue(((flows_program *)program)->flows, ready);
}

static void ignore(fc_program *program G_GNUC_UNUSED, const fc_op *op G_GNUC_UNUSED,
                   fc_ticks time G_GNUC_UNUSED, fc_ops *ready G_GNUC_UNUSED)
{
}

static double rehearse_flows(fc_reader *reader, const fc_setting *setting, const fc_program *whole,
                             const fc_placement *placement, const GArray *flows, fc_causes *causes)
{
    flows_program self = {{.ranks = whole->ranks,
                           .switches = whole->switches,
                           .switch_nodes = whole->switch_nodes,
                           .styles = whole->styles,
                           .cpus = whole->cpus,
                           .nics = 1,
                           .start = start_flows,
                           .finished = ignore},
                          flows};
    return flows->len ? setting->rehearse(reader, setting, &self.program, placement, causes) : 0;
}

fc_condensed *fc_condensed_new(fc_reader *reader, const fc_setting *setting, fc_plan *plan,
                               const fc_placement *placement, bool overlaps)
{
    g_autoptr(GArray) inside = g_array_new(FALSE, FALSE, sizeof(fc_op));
    g_autoptr(GArray) between = g_array_new(FALSE, FALSE, sizeof(fc_op));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    census found = {plan, {0, 0}, {inside, between}, places, 0};
    visit_sends(plan, merge, &found);
    GArray *kept = between->len || !overlaps ? between : inside;
    if (found.tally.messages < (double)LEAST_SAVING * kept->len)
        return NULL;
    g_autoptr(fc_program) whole = fc_plan_program(reader, plan);
    if (!whole)
        return NULL;
    fc_causes of_kept = {{0}}, of_least = {{0}}, of_whole = {{0}};
    double kept_s = rehearse_flows(reader, setting, whole, placement, kept, &of_kept),
           least_s = between->len
                         ? rehearse_flows(reader, setting, whole, placement, inside, &of_least)
                         : 0,
           whole_s = setting->rehearse(reader, setting, whole, placement, &of_whole),
           pause_s = whole_s - MAX(kept_s, least_s);
    /* Flows that all start at once can be slower than messages that take turns. */
    if (pause_s < -setting->tolerance * whole_s)
        return NULL;
    fc_condensed self = {MAX(pause_s, 0), g_array_ref(kept), least_s,
                         fc_causes_beyond(of_whole, kept_s >= least_s ? &of_kept : &of_least),
                         of_least};
    return g_memdup2(&self, sizeof self);
}

void fc_condensed_free(fc_condensed *self)
{
    g_array_unref(self->flows);
    g_free(self);
}
