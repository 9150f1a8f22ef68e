/* What a call sends, found by a dry run of its algorithm. */
#include "models/runtime/collective/dry_run.h"

typedef void send_visitor(void *context, const fc_op *send, double times, int peers);

/* The sends of a step or its receives, whichever are more. */
static int count_peers(const fc_step *step)
{
    int sends = 0;
    for (int i = 0; i < step->count; i++)
        sends += step->messages[i].action == FC_SEND;
    return MAX(sends, step->count - sends);
}

/* Steps that are alike are visited once, with their number as `times`. */
static void visit_sends(const fc_plan *plan, send_visitor *visit, void *context)
{
    fc_step step = {0};
    fc_call call = plan->call;
    call.pads_channels = true;
    for (int rank = 0; rank < call.ranks + fc_plan_switches(plan); rank++)
        for (call.lane = 0; call.lane < fc_plan_lanes(plan); call.lane++)
            for (int64_t at = 0; fc_call_step(&call, rank, at, &step);
                 at = step.next + step.alike * (step.next - at))
                for (int i = 0, peers = count_peers(&step); i < step.count; i++)
                    if (step.messages[i].action == FC_SEND) {
                        fc_op send = fc_plan_send(plan, rank, &step, i);
                        visit(context, &send, (double)step.alike + 1, peers);
                    }
    g_free(step.messages);
}

typedef struct {
    const fc_plan *plan;
    fc_tally tally;
} counting;

static void count(void *context, const fc_op *send, double times, int peers G_GNUC_UNUSED)
{
    counting *self = context;
    self->tally.messages += times;
    self->tally.network_bytes +=
        fc_plan_crosses_network(self->plan, send->rank, send->peer) * times * (double)send->bytes;
}

fc_tally fc_plan_tally(const fc_plan *plan)
{
    counting self = {.plan = plan};
    visit_sends(plan, count, &self);
    return self.tally;
}

typedef struct {
    const fc_plan *plan;
    GArray *connections;
    int sender;
    GHashTable *places; /* where that sender's connections stand in the array, from 1 */
} listing;

static void merge(void *context, const fc_op *send, double times, int peers)
{
    listing *self = context;
    if (send->rank != self->sender)
        g_hash_table_remove_all(self->places);
    self->sender = send->rank;
    bool is_eager = send->profile || fc_link_is_eager(self->plan->platform->link, send->bytes);
    void *key = GSIZE_TO_POINTER((size_t)send->peer << 17 | is_eager << 16 | send->nic << 8 |
                                 send->channel);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(self->places, key));
    if (!place) {
        place = g_array_append_vals(self->connections, &(fc_connection){.send = *send}, 1)->len;
        g_hash_table_insert(self->places, key, GUINT_TO_POINTER(place));
    }
    fc_connection *own = &g_array_index(self->connections, fc_connection, place - 1);
    double bytes = (double)own->send.bytes * own->messages + (double)send->bytes * times;
    own->messages += times;
    own->at_once = MAX(own->at_once, peers * fc_plan_lanes(self->plan));
    own->send.bytes = (uint64_t)round(bytes / own->messages);
}

GArray *fc_plan_connections(const fc_plan *plan)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    listing self = {plan, g_array_new(FALSE, FALSE, sizeof(fc_connection)), 0, places};
    visit_sends(plan, merge, &self);
    return self.connections;
}
