/* Adds to a routine the calls and transfers between its workers and their GPUs. */
#include "models/workload/gpus.h"

static const char *const location_names[] = {"node", "chassis", "fabric"};

static const fc_key rows[] = {
    {"gpu_location", FC_KEY_CHOICE, "node", FC_FIELD(fc_gpus, location),
     .choices = "node chassis fabric",
     .meaning = "Where a rank's GPU is: in its own node, in a chassis at the end of a bus, or in "
                "another node on the fabric"},
    {"slack", FC_KEY_TIME, "0", FC_FIELD(fc_gpus, slack_s),
     .meaning = "Latency that is added to each call to the GPU"},
    {"gpu_calls", FC_KEY_INT,
     .meaning = "How many calls to its GPU a rank makes in a step. It waits for each. Required "
                "with `slack`, and for a GPU outside the node"},
    {"gpu_bytes", FC_KEY_SIZE, FC_FIELD(fc_gpus, bytes),
     .default_text =
         "48 for each atom and 16 for each ghost atom; in training, the samples of the batch",
     .meaning = "The bytes that a rank moves to its GPU and back in a step"},
    {"gpu_link", FC_KEY_MAPPING, .table = &fc_link_keys,
     .default_text = "the platform's `nodes.pcie`, or else `pcie4`", .meaning = "The GPU's bus"},
    {"ranks_per_gpu", FC_KEY_INT, "1", .least = 1,
     .meaning = "How many neighbouring ranks of a node share one GPU and its bus"},
    {0}};
const fc_key_table fc_gpu_keys = {
    "gpus", "the GPUs", rows,
    .summary = "GPUs that are outside the node, or shared. [Disaggregated "
               "GPUs](molecular-dynamics.md#disaggregated-gpus) has the model."};

static double round_trip_s(const fc_link *link)
{
    const fc_link_range *costs = link->ranges;
    return 2 * (costs->latency_s + costs->send_overhead_s + costs->receive_overhead_s +
                link->hop_latency_s);
}

/* How long one call to a GPU takes beyond one to a GPU in the node. */
static double call_s(const fc_gpus *self, const fc_link *bus, const fc_link *network)
{
    if (self->location == FC_IN_THE_NODE)
        return self->slack_s;
    return self->slack_s + round_trip_s(self->location == FC_IN_A_CHASSIS ? bus : network);
}

fc_gpus fc_gpus_read(fc_diagnostics *diagnostics, const fc_value *keys, const fc_platform *platform,
                     uint64_t usual_bytes, json_t *result)
{
    bool are_given = false;
    for (guint i = 0; i < fc_value_count(keys); i++)
        are_given |= fc_keys_find(&fc_gpu_keys, fc_value_key(keys, i)->text) != NULL;
    if (!are_given)
        return (fc_gpus){.ranks_per_gpu = 1};
    fc_gpus self = {.bytes = usual_bytes};
    fc_keys_fill(diagnostics, keys, &fc_gpu_keys, &self);
    self.ranks_per_gpu =
        fc_read_int(diagnostics, keys, "ranks_per_gpu", 1, platform->node.ranks, 1);
    if (self.slack_s > 0 || self.location != FC_IN_THE_NODE)
        fc_read_required(diagnostics, keys, "gpu_calls", "10");
    int calls = fc_read_int(diagnostics, keys, "gpu_calls", self.slack_s > 0, INT_MAX, 0);
    g_autoptr(fc_value) usual = fc_value_scalar("pcie4", FC_NOWHERE);
    const fc_value *named = fc_value_get(keys, "gpu_link");
    g_autoptr(fc_link) own =
        named || !platform->node.pcie ? fc_link_read(diagnostics, named ? named : usual) : NULL;
    const fc_link *bus = own ? own : platform->node.pcie;
    if (!bus || !fc_is_ok(diagnostics))
        return self;
    self.link_Bps = fc_link_payload_rate(bus);
    self.calls_s = calls * call_s(&self, bus, platform->link);
    if (self.calls_s > 1e9)
        fc_fail(diagnostics, keys->at, "the calls of a step are above the limit of 10^9 seconds");
    json_object_update_new(
        result, json_pack("{sssfsisosi}", "gpu_location", location_names[self.location], "slack_s",
                          self.slack_s, "gpu_calls", calls, "gpu_bytes",
                          fc_json_count((double)self.bytes), "ranks_per_gpu", self.ranks_per_gpu));
    return self;
}

fc_value *fc_gpus_at_hand(const fc_value *workload)
{
    fc_value *other = fc_value_ref(workload);
    fc_value_set_text(&other, "gpu_location", "node", workload->at);
    fc_value_set_text(&other, "slack", "0", workload->at);
    fc_value_set_text(&other, "ranks_per_gpu", "1", workload->at);
    return other;
}

static fc_track_task transfer(const fc_gpus *self, fc_track_task_kind kind)
{
    return (fc_track_task){
        .kind = kind, .bytes = self->bytes / 2, .activity = FC_REACHING_GPU, .to_partner = true};
}

void fc_gpus_visit(const fc_gpus *self, fc_track *track)
{
    fc_track_pause(track, self->calls_s, FC_REACHING_GPU);
    if (self->bytes == 0)
        return;
    if (self->location == FC_ON_THE_FABRIC) {
        fc_track_add(track, transfer(self, FC_TRACK_SEND));
        fc_track_add(track, transfer(self, FC_TRACK_RECV));
    }
    bool is_shared = self->location == FC_IN_A_CHASSIS || self->ranks_per_gpu > 1;
    fc_track_add(track,
                 (fc_track_task){.kind = is_shared ? FC_TRACK_SHARE : FC_TRACK_PAUSE,
                                 .seconds = (double)self->bytes / self->link_Bps,
                                 .peer = self->location == FC_IN_A_CHASSIS ? FC_ADAPTER : FC_BUS,
                                 .activity = FC_REACHING_GPU});
}

fc_track_task fc_gpus_kernel(const fc_gpus *self, double seconds)
{
    return (fc_track_task){.kind = self->ranks_per_gpu > 1 ? FC_TRACK_SHARE : FC_TRACK_COMPUTE,
                           .seconds = seconds,
                           .peer = FC_GPU,
                           .activity = FC_COMPUTING};
}

void fc_gpus_attach(const fc_gpus *self, fc_routine *routine, int visits, bool *taken)
{
    routine->ranks_per_gpu = self->ranks_per_gpu;
    if (self->location != FC_ON_THE_FABRIC || self->bytes == 0)
        return;
    fc_track *track = fc_routine_track(routine, FC_MAIN_TRACK);
    for (int i = 0; i < visits; i++) {
        fc_track_add(track, transfer(self, FC_TRACK_RECV));
        fc_track_add(track, transfer(self, FC_TRACK_SEND));
    }
    /* For each node of workers, 1 + the node of its GPUs, or 0 until that is chosen. */
    g_autofree int *far_node = g_new0(int, routine->environment->platform->nodes);
    routine->first_partner = (int)routine->locations->len;
    for (int worker = 0; worker < routine->workers; worker++) {
        fc_location location = fc_routine_location(routine, worker);
        if (!far_node[location.node])
            far_node[location.node] = fc_take_free_node(taken, routine->environment->platform) + 1;
        /* The ranks that share a GPU get the same slot, and so reach it through one NIC. */
        fc_location far = {far_node[location.node] - 1,
                           location.slot - location.slot % self->ranks_per_gpu};
        fc_routine_give(routine, fc_routine_add_server(routine, far), track);
    }
}
