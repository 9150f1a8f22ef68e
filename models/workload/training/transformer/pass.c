/* Adds the tasks of a pass through a chunk to a stage's tracks.
 *
 * The host launches kernels ahead of the device, so a pass takes as long as the slower of the two.
 * Two passes that overlap take turns: each computes until it routes its tokens, and the other goes
 * on while those travel. */
#include "models/workload/training/transformer/builder.h"

fc_call_site *fc_builder_site(const fc_step_builder *self, const fc_grouping *grouping,
                              const char *collective, double bytes, const fc_value *choices)
{
    if (!collective || bytes <= 0 || grouping->largest <= 1)
        return NULL;
    return fc_routine_site(self->routine, (fc_site_request){grouping, collective,
                                                            (uint64_t)ceil(bytes), choices, false});
}

void fc_builder_call_replicas(const fc_step_builder *self, fc_track *track, const char *collective,
                              fc_held held, int bytes_each)
{
    fc_track_await(track, self->main, FC_COMMUNICATING);
    int calls = fc_common_calls(self->layout, held);
    fc_call_site *site = fc_builder_site(self, self->groupings[FC_REPLICA_GROUP], collective,
                                         held.common * bytes_each / calls, self->job->choices);
    for (int i = 0; i < calls; i++)
        fc_call_if_any(track, site);
    fc_call_if_any(track,
                   fc_builder_site(self, self->groupings[FC_EXPERT_REPLICA_GROUP], collective,
                                   held.of_experts * bytes_each, self->job->choices));
}

void fc_builder_sum_gradients(const fc_step_builder *self, fc_held held)
{
    fc_builder_call_replicas(self, self->gradients,
                             self->layout->zero ? "reduce-scatter" : "allreduce", held,
                             self->job->gradient_bytes);
}

/* How far a pass has got. */
typedef struct {
    fc_chunk_pass pass;
    int part, interval; /* the next; parts count in the order of the pass */
    int gathered;       /* the tasks of the gradients' track that bring the next part's weights */
    int routed;         /* the tasks of the routing track that its next interval waits for */
} progress;

static fc_part_kind part_at(const fc_step_builder *self, const fc_chunk_pass *pass, int index)
{
    return fc_chunk_part(&self->job->model.shape, pass->chunk,
                         pass->kind == FC_FORWARD ? index : pass->chunk->parts - 1 - index);
}

/* ZeRO-3 gathers each part's weights while the part before it computes. */
static void gather_weights(const fc_step_builder *self, progress *own, int index)
{
    fc_track_await_number(self->main, self->gradients->number, own->gathered, FC_COMMUNICATING);
    own->gathered = 0;
    if (self->layout->zero < 3 || own->pass.kind == FC_WEIGHT_GRADIENTS ||
        index == own->pass.chunk->parts)
        return;
    fc_builder_call_replicas(self, self->gradients, "allgather",
                             self->costs.parts[part_at(self, &own->pass, index)].held,
                             self->job->value_bytes);
    own->gathered = self->job->overlap ? (int)self->gradients->tasks->len : 0;
}

static void call_together(fc_track *track, fc_call_site *const *sites)
{
    fc_call_if_any(track, sites[0]);
    if (sites[1])
        fc_track_add(track, (fc_track_task){.kind = FC_TRACK_CALL,
                                            .site = sites[1],
                                            .beside = sites[0] != NULL,
                                            .activity = FC_COMMUNICATING});
}

/* Returns whether the interval has left its calls under way, for the other pass to hide. */
static bool run_interval(const fc_step_builder *self, const fc_interval *interval,
                         fc_call_site *const *sites, bool is_paired)
{
    bool yields = is_paired && interval->routes_tokens;
    fc_track *track = yields ? self->routing : interval->beside_s > 0 ? self->beside : self->main;
    fc_track_compute(self->main, interval->compute_s, FC_COMPUTING);
    fc_track_pause(self->main, interval->wait_s, FC_AWAITING_EXPERTS);
    fc_track_await(track, self->main, FC_COMMUNICATING);
    call_together(track, sites);
    fc_track_compute(self->main, interval->beside_s, FC_COMPUTING);
    if (!yields)
        fc_track_await(self->main, track, FC_COMMUNICATING);
    return yields;
}

/* Runs a pass until it ends or yields to the other of its pair. Returns whether it has ended. */
static bool proceed(const fc_step_builder *self, progress *own, bool is_paired)
{
    fc_pass_kind kind = own->pass.kind;
    fc_track_await_number(self->main, self->routing->number, own->routed, FC_COMMUNICATING);
    own->routed = 0;
    for (; own->part < own->pass.chunk->parts; own->part++, own->interval = 0) {
        fc_part_kind part = part_at(self, &own->pass, own->part);
        const fc_part_pass *through = &self->part_passes[part][kind];
        if (own->interval == 0)
            gather_weights(self, own, own->part + 1);
        while (own->interval < through->count) {
            int interval = own->interval++;
            if (run_interval(self, &through->intervals[interval], self->sites[part][kind][interval],
                             is_paired)) {
                own->routed = (int)self->routing->tasks->len;
                return false;
            }
        }
        if (own->pass.sums_gradients)
            fc_builder_sum_gradients(self, self->costs.parts[part].held);
    }
    return true;
}

/* The host's time for some passes, or 0 if the device's computation alone takes longer. */
static double limiting_host_s(const fc_step_builder *self, const fc_chunk_pass *passes, int count)
{
    double host_s = 0, device_s = 0;
    for (const fc_chunk_pass *pass = passes; pass < passes + count; pass++)
        for (int part = 0; part < FC_PART_COUNT; part++) {
            host_s += pass->chunk->counts[part] * self->part_passes[part][pass->kind].host_s;
            device_s += pass->chunk->counts[part] * self->part_passes[part][pass->kind].device_s;
        }
    return host_s > device_s ? host_s : 0;
}

void fc_builder_run(const fc_step_builder *self, const fc_chunk_pass *passes, int count)
{
    double host_s = limiting_host_s(self, passes, count);
    if (host_s > 0) {
        fc_track_await(self->host, self->main, FC_SCHEDULING);
        fc_track_pause(self->host, host_s, FC_SCHEDULING);
    }
    progress own[2] = {0};
    for (int i = 0; i < count; i++) {
        own[i].pass = passes[i];
        gather_weights(self, &own[i], 0);
    }
    bool is_paired = count == 2 && self->layout->overlaps_experts;
    for (bool have_ended = false; !have_ended;) {
        have_ended = true;
        for (int i = 0; i < count; i++)
            have_ended &= proceed(self, &own[i], is_paired);
    }
    if (host_s > 0)
        fc_track_await(self->main, self->host, FC_SCHEDULING);
}
